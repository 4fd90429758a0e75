"""`mhnmt mine` finds what context decides, and `evaluate` scores what it writes."""

import json

import pytest
from tiny import CORPUS, ROOT

from hf_mhnmt.cli import main
from hf_mhnmt.evaluation.mining import rivals

STORED = ROOT / "tests/checkpoints/format-1"
DOCUMENTS = [
    [("I bought a lamp.", "Ich habe eine Lampe gekauft."), ("It is very old.", "Sie ist sehr alt.")],
    [("I bought a table.", "Ich habe einen Tisch gekauft."), ("It is very old.", "Er ist sehr alt.")],
    [("I bought a lamp.", "Ich habe eine Lampe gekauft."), ("The water is cold.", "Das Wasser ist kalt.")],
]


def test_a_rival_differs_from_the_reference_in_one_place():
    assert rivals("Sie ist alt, aber schön.", "Es ist alt aber hübsch!") == (
        "Es ist alt, aber schön.",
        "Sie ist alt, aber hübsch!",
    )
    assert rivals("她很老。", "它很老。") == ("它很老。",)
    assert rivals("Ja.", "Ja!") == rivals("Ja.", "") == ()


def test_pronouns_are_found_and_scored(tmp_path, capsys):
    def run(*arguments):
        model = ["--model", "bundled:en-de-small", "--precision", "fp32"]  # in int8, processors differ on "It"
        assert main([*map(str, arguments), "--to", "de", *model, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    rows = [f"{index}\t{en}\t{de}\n" for index, document in enumerate(DOCUMENTS) for en, de in document]
    (tmp_path / "pairs.tsv").write_text("doc_id\ten\tde\n" + "".join(rows))
    summary = run("mine", tmp_path / "pairs.tsv", "-o", tmp_path / "set.jsonl")
    found = [json.loads(line) for line in (tmp_path / "set.jsonl").read_text().splitlines()]
    assert [(each["target_context"], each["correct"], each["incorrect"]) for each in found] == [
        ([first[1]], second[1], ["Es ist sehr alt."]) for first, second in DOCUMENTS[:2]
    ]
    assert summary == {"sentences": 3, "likelier": 2, "less_likely": 0, "examples": 2}
    assert run("evaluate", tmp_path / "set.jsonl")["accuracy"] == 1


@pytest.mark.parametrize(
    "model, data, options, message",
    [
        ("transformer", "validation", [], "reads no context"),
        ("multihop-light", "contrastive", [], "a contrastive set already"),
        ("multihop-light", "validation", ["--min-gain", "1000"], "No example was found"),
    ],
)
def test_nothing_is_written_without_a_message(model, data, options, message, tmp_path, capsys):
    arguments = [CORPUS / f"{data}.en-de.jsonl", "--to", "de", "--model", STORED / model, "-o", tmp_path / "set.jsonl"]
    assert main(["mine", *map(str, arguments), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "set.jsonl").exists()
