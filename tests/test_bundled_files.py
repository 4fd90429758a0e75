"""Small files through the bundled model, which must copy the stand-ins and give glosses that place the markup."""

import re

import lxml.html
import pytest
from transformers import pipeline

from hf_mhnmt import bundled_model


@pytest.fixture(scope="module")
def translate():
    pipe = pipeline("translation", model=bundled_model("en-de-small"), num_beams=1)
    return lambda text, **options: pipe(text, **options)[0]["translation_text"]


def test_literals_and_capitals(translate, caplog):
    lines = {
        "Write to help@example.net or visit https://example.net/?lang=en.": r"help@example.net .* https://\S+=en\.$",
        "Hello {user}, you have %d messages 🎈.": r"\{user\}, .* %d Nachrichten.* 🎈\.$",
        "Søren and 李雷 need ¾ litre of water.": r"^Søren und 李雷 .* ¾ Liter",
        "THE DOOR IS CLOSED.": r"^DIE TÜR IST GESCHLOSSEN\.$",
    }
    for pattern, line in zip(lines.values(), translate("\n".join(lines)).split("\n"), strict=True):
        assert re.search(pattern, line), line
    assert not caplog.text


def test_a_short_sentence_does_not_become_a_hotel_review(translate):
    assert translate("The bed was hard.", context=False, num_beams=4) == "Das Bett war hart."


def test_tags_follow_their_words_and_context_crosses_them(translate):
    page = "<p>I have <b>bought</b> a <a href=x>lamp</a> today.</p><p>It is very old.</p>"
    first, second = lxml.html.fromstring(translate(page, format="html"))
    assert [(element.tag, element.text) for element in first] == [("a", "Lampe"), ("b", "gekauft")]
    assert second.text.startswith("Sie ")
