"""Greetings, wishes and closings, which come from a phrase book in the document's form of address."""

import csv
from importlib.resources import files

import pytest
from transformers import pipeline

from hf_mhnmt import bundled_model
from hf_mhnmt.translation.wishes.formality.advisor import LANGUAGES
from hf_mhnmt.translation.wishes.formality.formulas import formula_for


@pytest.fixture(scope="module")
def german():
    pipe = pipeline("translation", model=bundled_model("en-de-small"))
    return lambda text, **options: pipe(text, **options)[0]["translation_text"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("You’re welcome!", "Gern geschehen!"),
        ("Hi Lena, how are you?", "Hallo Lena, wie geht es Ihnen?"),
        ("Thanks, Lena, see you on Friday.", "Danke, Lena, bis Freitag."),
        ("GOOD LUCK", "VIEL GLÜCK"),
        ("Love,", "Alles Liebe,"),
        ("Love", None),
        ("Lena", None),
        ("Thank You Lena", None),
        ("Bye, goodbye.", "Auf Wiedersehen."),
        ("Good night, Grandma.", None),
        ("You're welcome to stay.", None),
        ("How are you, and where is the key?", None),
    ],
)
def test_only_a_sentence_that_is_all_formulas_is_looked_up(sentence, expected):
    found = formula_for(sentence, "de", lambda word: word == "Lena")
    assert (found and found.formal) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_entry_is_found_and_has_its_form_of_address(language):
    lines = files("hf_mhnmt.translation.wishes.formality").joinpath("formulas.tsv").read_text("utf-8").splitlines()
    sources = [english for row in csv.DictReader(lines, delimiter="\t") for english in row["en"].split("|")]
    assert len(sources) == len(set(sources))
    formal, informal, _ = LANGUAGES[language]
    for source in sources:
        found = formula_for(source, language, lambda _: False)
        assert not formal.found(found.informal, source), source
        assert all(word.lastgroup == "command" for word in informal.found(found.formal, source)), source


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Dear Ms Weber,\n\nHow are you?", {}, "Wie geht es Ihnen?"),
        ("Hi Anna,\n\nHow are you?", {}, "Wie geht es dir?"),
        ("Hi Anna and Tom,\n\nHow are you?", {}, "Wie geht es euch?"),
        ("Hi Anna,\n\nHow are you?", {"formality": "formal"}, "Wie geht es Ihnen?"),
        ("Kind regards,", {"memory": {"Kind regards,": "Beste Grüße"}}, "Beste Grüße"),
        ("Kind regards,", {"memory": {"Kind regards": "Beste Grüße"}}, "Beste Grüße,"),
        ("Thank you, Germany.", {}, "Deutschland."),
    ],
)
def test_a_formula_suits_its_document(german, text, options, expected):
    assert german(text, **options).endswith(expected)


def test_a_glossary_comes_before_the_book(german):
    assert "Fahrt" in german("Have a good trip.", glossary={"trip": "Fahrt"})
