"""`mhnmt evaluate` against sacreBLEU and against scores summed by hand."""

import json

import datasets
import evaluate as evaluate_library
import pytest
import sacrebleu
import torch
from families import original
from sacrebleu.significance import PairedTest
from scipy.stats import norm
from stand_in import decoder_of
from tiny import CORPUS, LIGHT, batch, multihop
from transformers import pipeline

from hf_mhnmt import load_metric
from hf_mhnmt.cli import main
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.records import Pair
from hf_mhnmt.corpora.windows import Window
from hf_mhnmt.evaluation.contrastive import accuracy_scores, contrastive_outcomes, paired_p_value, swap_contexts
from hf_mhnmt.evaluation.parallel import paired_p_values, parallel_scores
from hf_mhnmt.portable.two_pass import Observer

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


def test_the_scores_of_sentences_add_up_to_the_corpus(evaluate):
    result = json.loads(evaluate(CORPUS / "validation.en-de.jsonl", "--per-sentence"))
    rows = result["per_sentence"]["bleu"]
    length, reference_length, *matches = map(sum, zip(*rows, strict=True))
    totals = [sum(max(0, row[0] - order) for row in rows) for order in range(4)]
    score = sacrebleu.BLEU.compute_bleu(matches, totals, length, reference_length, smooth_method="exp").score
    assert len(rows) == result["segments"] and score == pytest.approx(result["bleu"])

    result = json.loads(evaluate(CONTRASTIVE, "--per-sentence", "--exact"))
    assert sum(result["per_sentence"]["accuracy"]) == pytest.approx(result["accuracy"] * result["examples"])
    assert "per_sentence" not in json.loads(evaluate(CONTRASTIVE, "--json"))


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
    decoder = decoder_of(pipeline("translation", model=model, tokenizer=tokenizer, max_new_tokens=5))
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
    result = accuracy_scores(
        contrastive_outcomes(decoder, examples, kind != "multihop without context", Observer()), examples
    )
    assert {name: part["accuracy"] for name, part in result["categories"].items()} == expected
    assert ("wrong_context_accuracy" in result) == (kind == "multihop")


def test_the_control_gives_every_example_the_context_of_another():
    windows = [Window(str(n), "", [Pair(str(n), "")]) for n in range(20)]
    swapped = swap_contexts(windows)
    assert all(window.context[0].source != window.source for window in swapped)
    assert sorted(window.context for window in swapped) == sorted(window.context for window in windows)


def test_document_scores_forgive_a_word_that_moved_to_the_next_segment():
    scores = parallel_scores([["a b c d e", "f g h"]], [["a b c d", "e f g h"]], "de")
    assert scores["bleu"] < 90 and scores["document_bleu"] == pytest.approx(100) == scores["document_chrf"]


def test_a_baseline_is_scored_and_tested(evaluate, smoke_multihop, smoke_transformer):
    data = CORPUS / "validation.en-de.jsonl"
    itself = json.loads(evaluate(data, "--baseline", smoke_transformer, "--json"))
    assert itself["baseline"]["bleu"] == itself["bleu"] and itself["p_values"] == {"bleu": 1, "chrf": 1}
    other = json.loads(evaluate(CONTRASTIVE, "--baseline", smoke_multihop, "--json"))
    assert "wrong_context_accuracy" in other["baseline"]["categories"]["er"] and 0 < other["p_values"]["accuracy"] <= 1
    assert "baseline" in evaluate(CONTRASTIVE, "--baseline", smoke_multihop)


def test_the_bootstrap_for_bleu_is_sacrebleus(example_sentences):
    references = example_sentences[:40]
    first, second = ([text + " ja" * (n % step == 0) for n, text in enumerate(references)] for step in (4, 3))
    _, table = PairedTest([("a", second), ("b", first)], {"BLEU": sacrebleu.BLEU()}, [references], test_type="bs")()
    assert paired_p_values([first], [second], [references], "de")["bleu"] == table["BLEU"][1].p_value


@pytest.mark.parametrize(("wins", "losses"), [(60, 20), (50, 35), (40, 38)])
def test_the_bootstrap_for_accuracy_agrees_with_the_normal_approximation(wins, losses):
    first, second = [True] * wins + [False] * losses + [True] * 300, [False] * wins + [True] * (losses + 300)
    expected = 2 * norm.sf((wins - losses - 0.5) / (wins + losses) ** 0.5)
    assert paired_p_value(first, second) == pytest.approx(expected, abs=0.04)


def test_the_evaluate_modules():
    predictions, references = ["Das Dach ist heute grün.", "Es ist rot."], ["Das Dach ist heute rot.", "Es ist rot."]
    both = evaluate_library.combine([load_metric("bleu"), load_metric("chrf")])
    both.add_batch(predictions=predictions, references=references)
    scores = both.compute()
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(predictions, [references]).score)
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(predictions, [references]).score)

    several = [[references[0], predictions[0]], [references[1]]]
    assert load_metric("bleu").compute(predictions=predictions, references=several)["bleu"] == pytest.approx(100)
    accuracy = load_metric("contrastive_accuracy")
    assert accuracy.compute(predictions=[[-1, -2], [-1, -1], [-3, -2]], references=[0, 0, 1])["accuracy"] == 2 / 3


@pytest.mark.parametrize("as_pipeline", [True, False])
def test_evaluates_translation_evaluator(smoke_transformer, example_documents, as_pipeline):
    model = pipeline("translation_en_to_de", model=str(smoke_transformer)) if as_pipeline else str(smoke_transformer)
    data = datasets.Dataset.from_list([{"text": source, "label": target} for source, target in example_documents[0]])
    result = evaluate_library.evaluator("translation").compute(model, data, metric=load_metric("bleu"))
    assert result["bleu"] == pytest.approx(100)
