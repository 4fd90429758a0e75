"""The model-written training text, and the corpora that are made of it."""

import itertools
import json
import re

import pytest
import written_documents
from everyday_pronouns import examples
from joined_sentences import joined_contrasts, some_in_twos
from polite_sentences import polite
from tiny import ROOT
from written_documents import after_unrelated_nouns, contrasts, plain_sentences, versions_of_documents

from hf_mhnmt import InputError
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.records import Pair

DOCUMENT = """\
Take the {cup/plate}. | Nimm {die Tasse/den Teller}. | Prends {la tasse/l'assiette}.
Quick! | Schnell! | Vite !
It is hot. | {Sie/Er} ist heiß. | Elle est chaude.
"""


def read(text, language, folder):
    (folder / "text.txt").write_text(text, encoding="utf-8")
    return list(versions_of_documents(folder / "text.txt", language))


def test_only_a_sentence_that_context_decides_is_a_contrast(tmp_path):
    german, other = read(f"{DOCUMENT}\n\nYes. | Ja. | Oui.\n", "de", tmp_path)
    assert [(e["target_context"], e["correct"], e["incorrect"]) for e in contrasts(german)] == [
        (["Nimm die Tasse.", "Schnell!"], "Sie ist heiß.", ["Er ist heiß."]),
        (["Nimm den Teller.", "Schnell!"], "Er ist heiß.", ["Sie ist heiß."]),
    ]
    assert [pair.target for pair in plain_sentences(german)] == ["Nimm die Tasse.", "Schnell!"]
    assert other == [[("Yes.", "Ja.")]]
    assert not list(contrasts(read(DOCUMENT, "fr", tmp_path)[0]))


def test_a_free_choice_is_no_contrast_but_keeping_to_it_is(tmp_path):
    text = "A car! | Ein {Auto/Wagen}! | Une voiture !\nWhat car? | {Welches Auto/Welcher Wagen}? | Quelle voiture ?"
    assert [example["source"] for example in contrasts(read(text, "de", tmp_path)[0])] == ["What car?"] * 2


def test_a_marked_pronoun_is_the_same_after_every_context(tmp_path):
    examples = list(contrasts(read(DOCUMENT, "de", tmp_path)[0])) * 5
    found = list(after_unrelated_nouns([Pair("It snows.", "[Es] schneit."), Pair("Yes.", "Ja.")], examples))
    assert {(e["target_context"][0], e["source"], e["correct"], *e["incorrect"]) for e in found} == {
        (context, "It snows.", "Es schneit.", "Er schneit.") for context in ("Nimm die Tasse.", "Nimm den Teller.")
    }


@pytest.mark.parametrize("line", ["Yes. | Ja.", "{Yes/No. | Ja. | Oui.", "{A/B/C} | Ja. | Oui.", "{A} | Ja. | Oui."])
def test_a_damaged_line_is_named(line, tmp_path):
    with pytest.raises(InputError, match=r"text\.txt, line 4"):
        read(DOCUMENT + line, "de", tmp_path)


def test_no_document_of_the_real_output_sets_is_trained_on():
    def plain(sentence):
        return " ".join(re.findall(r"\w+", sentence.lower()))

    trained = {
        (plain(first.source), plain(second.source))
        for path in written_documents.FOLDER.glob("*.txt")
        for versions in versions_of_documents(path, "de")
        for document in versions
        for first, second in itertools.combinations(document, 2)
    }
    paths = (ROOT / "benchmarks/context_sets").glob("*.jsonl")
    items = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    tested = {(plain(item["sentences"][item.get("noun_in", 0)]), plain(item["sentences"][-1])) for item in items}
    assert len(trained) > 10_000 and len(tested) > 300 and not tested & trained


def test_a_joined_contrast_has_its_context_on_every_side(tmp_path):
    example = next(contrasts(read(DOCUMENT, "de", tmp_path)[0]))
    too_long = example | {"source_context": ["Take it. " * 20, "Quick!"]}
    (tmp_path / "set.jsonl").write_text(f"{json.dumps(example)}\n{json.dumps(too_long)}\n")
    (joined,) = joined_contrasts(Corpus(tmp_path / "set.jsonl", "en", "de"))
    assert (joined["source"], joined["correct"], *joined["incorrect"]) == (
        "Take the cup. Quick! It is hot.",
        "Nimm die Tasse. Schnell! Sie ist heiß.",
        "Nimm die Tasse. Schnell! Er ist heiß.",
    )


def test_joining_in_twos_keeps_every_sentence_once(tmp_path):
    (tmp_path / "pairs.tsv").write_text("en\tde\nA.\ta.\nB.\tb.\nC.\tc.\nD.\td.\nE.\te.\n")
    rows = [tuple(row["translation"].values()) for row in some_in_twos(Corpus(tmp_path / "pairs.tsv", "en", "de"))]
    assert rows == [("A. B.", "a. b."), ("C.", "c."), ("D.", "d."), ("E.", "e.")]


def test_only_sentences_that_are_polite_or_address_nobody_are_kept():
    kept = [
        Pair("We will take the bus.", "Wir nehmen den Bus."),
        Pair("Take the bus.", "Nehmen Sie den Bus."),
        Pair("You never know.", "Man weiß nie."),
    ]
    dropped = [
        Pair("Take the bus.", "Nimm den Bus."),
        Pair("It is late. Don't wait.", "Es ist spät. Warte nicht."),
        Pair("Are you ready?", "Seid ihr bereit?"),
        Pair("Thanks for the letter.", "Danke für deinen Brief."),
    ]
    assert polite([*dropped, *kept], "de") == kept


def test_an_everyday_pronoun_gets_a_rival_if_it_has_context_and_stands_for_no_person():
    document = [
        Pair("It is late.", "Il est tard."),
        Pair("They know it is.", "Ils savent qu'il l'est."),
        Pair("He knows it.", "Il le sait."),
        Pair("There is a mile to go.", "Il reste un mille."),
    ]
    (only,) = examples(document, "fr")
    assert (only["target_context"], only["incorrect"]) == (["Il est tard."], ["Elles savent qu'elle l'est."])
