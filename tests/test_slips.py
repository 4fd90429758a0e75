"""Slips of grammar that rules put right."""

import pytest

from hf_mhnmt.translation.slips import without_slips


@pytest.mark.parametrize(
    ("language", "written", "expected"),
    [
        ("fr", "Je en veux, il se appelle.", "J'en veux, il s'appelle."),
        ("fr", "Ai-je eu « tell me about it » ?", None),
        ("de", "Abmelden Sie sich von Ihrem Konto.", "Melden Sie sich von Ihrem Konto ab."),
        ("de", "Antworten Sie mir bald.", None),
        ("de", "Abmelden Sie sich bis zum 3. März.", None),
        ("de", "Anmelden Sie sich jetzt an!", None),
        ("fr", "Se et Te, Windows Me ou Windows Me aussi", None),
        ("nl", "Je eet.", None),
    ],
)
def test_a_slip_is_mended_and_what_is_right_stays(language, written, expected):
    assert without_slips(written, "They sang 'tell me about it'.", language) == (expected or written)
