"""What the default model takes from the rest of a document: a repeated noun's word, genders, and a label's sense."""

import pytest
from stand_in import scripted_pipeline
from transformers import pipeline

from hf_mhnmt import bundled_model
from hf_mhnmt.translation.repeated_terms import Stray, strays

GRANT = ["We asked for a grant.", "The grant was paid.", "A small grant helps."]
DEADLINE = ["The deadline is near.", "We missed a deadline.", "I hate that deadline."]


@pytest.fixture(scope="module")
def german():
    return pipeline("translation", model=bundled_model("en-de"))


@pytest.mark.parametrize(
    ("sources", "texts", "language", "expected"),
    [
        (GRANT, "Um eine Hilfe.|Der Zuschuss kam.|Ein Zuschuss hilft.", "de", [(0, "grant", "Zuschuss", [1, 2])]),
        (GRANT, "Um einen Bauzuschuss.|Der Zuschuss kam.|Ein Zuschuss hilft.", "de", []),
        (GRANT, "Um eine Hilfe.|Der Zuschuss kam.|Eine Zuwendung hilft.", "de", []),
        (["We grant it.", *GRANT[1:]], "Wir gewähren es.|Der Zuschuss kam.|Ein Zuschuss hilft.", "de", []),
        (DEADLINE, "La date limite vient.|Une date limite.|Ce délai.", "fr", [(2, "deadline", "date limite", [0, 1])]),
    ],
)
def test_a_sentence_strays_if_most_others_agree_on_a_noun(sources, texts, language, expected):
    assert list(strays(sources, texts.split("|"), language)) == [Stray(*each) for each in expected]


def test_a_repeated_noun_has_one_word_and_one_gender(german):
    text = "The request has a timeout. You can change the timeout. A short timeout saves money. It is shown at the top."
    (found,) = german(text, return_sentences=True)
    first, _, third, fourth = found["sentences"]
    assert "einen Timeout" in first["translation"] and "Timeout" not in third["draft"]
    assert third["translation"].startswith("Ein kurzer Timeout") and fourth["translation"].startswith("Er ")


def test_a_pronoun_agrees_with_a_glossarys_term(german):
    glossary = {"ticket": "Vorgang", "archive": "ablegen"}
    (found,) = german("You can archive a ticket. He archived it yesterday.", glossary=glossary)
    assert found["translation_text"] == "Sie können einen Vorgang ablegen. Er hat ihn gestern abgelegt."


@pytest.mark.parametrize(("source", "expected"), [("He is old.", "Er ist alt."), ("It is old.", "Sie ist alt.")])
def test_context_changes_an_it_but_no_he(tokenizer, source, expected):
    def answer(text, example):
        return "Sie ist alt." if example.get("draft_ids") else "Er ist alt."

    assert scripted_pipeline(tokenizer, answer, context=True)(source)[0]["translation_text"] == expected


def test_a_catalogues_context_decides_the_sense_of_a_word(german):
    entries = (f'msgctxt "{note}"\nmsgid "Open"\nmsgstr ""\n' for note in ("Status of a shop", "A button"))
    (found,) = german("\n".join(entries), format="po", return_sentences=True)
    state, command = (each["translation"] for each in found["sentences"])
    assert state in ("Offen", "Geöffnet") and command == "Öffnen"
