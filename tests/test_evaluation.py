"""`mhnmt evaluate` against sacreBLEU and against scores summed by hand."""

import json

import pytest
import sacrebleu
import torch
from families import original
from tiny import CORPUS, LIGHT, batch, multihop
from transformers import pipeline

from hf_mhnmt.cli import main
from hf_mhnmt.corpora.readers import Corpus, Pair
from hf_mhnmt.corpora.windows import Window
from hf_mhnmt.evaluation.contrastive import evaluate_contrastive, swap_contexts
from hf_mhnmt.models.two_pass import Observer

CONTRASTIVE = CORPUS / "contrastive.en-de.jsonl"


@pytest.fixture
def evaluate(smoke_transformer, capsys):
    def run(*arguments):
        assert main(["evaluate", *map(str, arguments), "--to", "de", "--model", str(smoke_transformer)]) == 0
        return capsys.readouterr().out

    return run


def test_bleu_and_chrf_are_sacrebleus_for_both_kinds_of_file(evaluate, smoke_transformer, tmp_path):
    path = CORPUS / "validation.en-de.jsonl"
    documents = list(Corpus(path, "en", "de").documents())
    sources, references = zip(*(pair for document in documents for pair in document), strict=True)
    translations = [r["translation_text"] for r in pipeline("translation", model=str(smoke_transformer))(sources)]

    result = json.loads(evaluate(path, "--json"))
    assert result["bleu"] == pytest.approx(sacrebleu.corpus_bleu(translations, [references]).score)
    assert result["chrf"] == pytest.approx(sacrebleu.corpus_chrf(translations, [references]).score)
    assert 0 < result["bleu"] < 100 and "tok:13a" in result["signatures"]["bleu"]

    for side, name in enumerate(("text.en", "text.de")):
        (tmp_path / name).write_text("\n\n".join("\n".join(pair[side] for pair in document) for document in documents))
    assert json.loads(evaluate(tmp_path / "text.en", tmp_path / "text.de", "--json")) == result
    assert f"{result['bleu']:.2f}" in evaluate(path)


def test_contrastive_data_is_told_by_its_fields_and_a_tie_is_wrong(evaluate, tmp_path):
    learnt, other = "Das Dach ist grün.", "Der Dach ist grün."
    cases = {"right": (learnt, [other]), "wrong": (other, ["Nein nein.", learnt]), "tie": (learnt, [other, learnt])}
    rows = [
        {"source": "The roof is green.", "correct": c, "incorrect": i, "category": k} for k, (c, i) in cases.items()
    ]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = json.loads(evaluate(tmp_path / "set.jsonl", "--json"))
    assert result["accuracy"] == pytest.approx(1 / 3)
    assert {name: part["accuracy"] for name, part in result["categories"].items()} == {"right": 1, "wrong": 0, "tie": 0}
    assert "33.3%" in evaluate(tmp_path / "set.jsonl")


@pytest.mark.parametrize("kind", ["multihop", "multihop without context", "another family"])
def test_a_candidates_score_is_its_summed_log_probability_given_the_models_own_draft(kind, tokenizer):
    size = {"vocab_size": len(tokenizer)}
    model = original("pegasus", **size) if kind == "another family" else multihop(**size, **LIGHT)
    decoder = pipeline("translation", model=model, tokenizer=tokenizer, max_new_tokens=5).build_decoder()
    encode = decoder.codec.encode_sources

    @torch.no_grad()
    def score(example, candidate):
        row = {"input_ids": encode([example.source])[0], "labels": encode([candidate])[0]}
        if kind == "multihop":
            row["draft_ids"] = encode(list(decoder.draft([example.source]).values()))[0]
            row |= {
                "source_context_ids": encode(example.source_context),
                "target_context_ids": encode(example.target_context),
            }
        return -model(**batch([row])).loss * len(row["labels"])

    examples = [e._replace(category=e.source) for e in Corpus(CONTRASTIVE, "en", "de").contrastive_examples()]
    expected = {e.source: all(score(e, e.correct) > score(e, other) for other in e.incorrect) for e in examples}
    result = evaluate_contrastive(decoder, examples, kind != "multihop without context", Observer())
    assert {name: part["accuracy"] for name, part in result["categories"].items()} == expected
    assert ("wrong_context_accuracy" in result) == (kind == "multihop")


def test_the_control_gives_every_example_the_context_of_another():
    windows = [Window(str(n), "", [Pair(str(n), "")]) for n in range(20)]
    swapped = swap_contexts(windows)
    assert all(window.context[0].source != window.source for window in swapped)
    assert sorted(window.context for window in swapped) == sorted(window.context for window in windows)
