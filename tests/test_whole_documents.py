"""What the default model takes from the rest of a document: a repeated noun's word, genders, and a label's sense."""

import pytest
from stand_in import scripted_pipeline
from transformers import pipeline

from hf_mhnmt import bundled_model
from hf_mhnmt.portable.masking import Wording, mask
from hf_mhnmt.portable.options import Options
from hf_mhnmt.portable.sentence_decoder import Hypothesis
from hf_mhnmt.portable.two_pass import Passes
from hf_mhnmt.translation.harmony import Harmoniser
from hf_mhnmt.translation.repeated_terms import Stray, strays
from hf_mhnmt.translation.searches import Searches
from hf_mhnmt.translation.wishes.steering import Request, Steering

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
        (GRANT, "Um einen Zuschuss.|Der Bauzuschuss kam.|Ein Bauzuschuss hilft.", "de", []),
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


@pytest.mark.parametrize(
    ("source", "draft", "expected"),
    [
        ("The invoice number is wrong.", "Die Fakturanummer ist falsch.", "nummer ist falsch."),
        ("The invoice is wrong.", "Die Faktura ist falsch.", "Die Rechnung ist falsch."),
        (
            "I doubt that the boredom percentages rise.",
            "Ich bezweifle, dass die Langweiligkeitsquoten steigen.",
            "quoten",
        ),
    ],
)
def test_a_compound_does_not_shrink_to_the_usual_word(german, source, draft, expected):
    searches = Searches(german.translator.decoder, Options())
    noun, word = ("invoice", "Rechnung") if "invoice" in source else ("boredom", "Langeweile")
    pairs = [
        (f"The {noun} came.", f"Die {word} kam."),
        (f"I hate the {noun}.", f"Ich hasse die {word}."),
        (source, draft),
    ]
    requests = [Request(mask(text, {}, searches.vocabulary, Wording()), [], searches.languages) for text, _ in pairs]
    drafts = [Passes.drafted(text, [Hypothesis(own, [], False)]) for text, own in pairs]
    *_, last = Harmoniser(searches, Steering(searches.decoder, searches.wider))(requests, drafts, ())
    assert expected in last.final[0].text


def test_a_pronoun_agrees_with_a_glossarys_term(german):
    glossary = {"ticket": "Vorgang", "archive": "ablegen"}
    (found,) = german("You can archive a ticket. He archived it yesterday.", glossary=glossary)
    assert found["translation_text"] == "Sie können einen Vorgang ablegen. Er hat ihn gestern abgelegt."


@pytest.mark.parametrize(
    ("source", "draft", "revision", "stands"),
    [
        ("It is old.", "Er ist alt.", "Sie ist alt.", True),
        ("He is old.", "Er ist alt.", "Sie ist alt.", False),
        ("He is a doctor.", "Er ist Arzt.", "Er ist Ärztin.", False),
        ("He saw a doctor.", "Er sah den Arzt.", "Er sah die Ärztin.", True),
    ],
)
def test_context_changes_no_he(tokenizer, source, draft, revision, stands):
    pipe = scripted_pipeline(tokenizer, lambda _, example: revision if example.get("draft_ids") else draft, True)
    assert pipe(source)[0]["translation_text"] == (revision if stands else draft)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The spring was warm. I love the spring. The spring in the mattress is broken.", "Die Feder"),
        ("She is my friend. Anna is a friend. Maria is her best friend. I met a friend named Tom.", "einen Freund"),
    ],
)
def test_a_noun_of_another_sense_or_sex_keeps_its_word(german, text, kept):
    assert kept in german(text, return_sentences=True)[0]["sentences"][-1]["translation"]


def test_a_catalogues_context_decides_the_sense_of_a_word(german):
    entries = (f'msgctxt "{note}"\nmsgid "Open"\nmsgstr ""\n' for note in ("Status of a shop", "A button"))
    (found,) = german("\n".join(entries), format="po", return_sentences=True)
    state, command = (each["translation"] for each in found["sentences"])
    assert state in ("Offen", "Geöffnet") and command == "Öffnen"
