"""The scripts behind docs/results.md: the judges of real output, the joined rival, and a study from end to end."""

import json
import sys

import numpy as np
import plots
import pytest
import run
import sacrebleu
import study
import yaml
from bootstrap import gain_interval, metric_of, score
from joined import Joining
from real_output import address_is_kept, pronoun_is_right, term_is_kept
from tables import steps_to_reach, tables
from tiny import CORPUS, ROOT
from tokenised import tokenised_scores

from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.evaluation.parallel import bleu_counts

NOUNS = {"noun_in": 0, "de": {"Lampe": "f", "Licht": "n", "Strahler": "m"}, "fr": {"lampe": "f", "phare": "m"}}


@pytest.mark.parametrize(
    ("language", "role", "translation", "verdict"),
    [
        ("de", "subject", ["Da ist eine Tischlampe.", "Sie flackert."], True),
        ("de", "subject", ["Da ist ein Licht.", "Sie flackert."], False),
        ("de", "subject", ["Da ist eine Lampe.", "Das flackert."], False),
        ("de", "subject", ["Da ist eine Funzel.", "Sie flackert."], None),
        ("de", "object", ["Da ist ein Strahler.", "Holen Sie ihn."], True),
        ("de", "object", ["Da ist eine Lampe.", "Holen Sie es."], False),
        ("de", "object", ["Da ist ein Strahler.", "Er kann ich holen."], False),
        ("fr", "subject", ["Voici la lampe.", "Marche-t-elle, s'il vous plaît ?"], True),
        ("fr", "subject", ["Voici le phare.", "C'est vieux."], False),
        ("fr", "object", ["Voici la lampe.", "Prends-le."], False),
        ("fr", "object", ["Voici la lampe.", "Je l'allume."], None),
    ],
)
def test_a_pronoun_is_judged_by_the_noun_that_the_model_wrote(language, role, translation, verdict):
    assert pronoun_is_right(NOUNS | {"role": role}, translation, language) is verdict


def test_address_and_terms_are_judged_over_the_document():
    assert address_is_kept({}, ["Kommst du?", "Dein Tee wartet."], "de")
    assert address_is_kept({}, ["Je t'attends.", "Votre thé est prêt."], "fr") is False
    assert address_is_kept({}, ["Kommen Sie?", "Gut."], "de") is None
    item = {"de": ["Auto", "Wagen"]}
    assert term_is_kept(item, ["Ein Auto.", "Die Tür des Autos."], "de")
    assert term_is_kept(item, ["Ein Auto.", "Der Wagen."], "de") is False


def test_joining_puts_the_context_before_every_candidate(tmp_path):
    corpus = Corpus(CORPUS / "contrastive.en-de.jsonl", "en", "de")
    joined = Corpus(Joining(1, " | ").write(corpus, tmp_path / "joined.jsonl"), "en", "de")
    for before, after in zip(corpus.contrastive_examples(), joined.contrastive_examples(), strict=True):
        assert after.source == f"{before.source_context[-1]} | {before.source}" and not after.source_context
        assert after.incorrect == [f"{before.target_context[-1]} | {text}" for text in before.incorrect]


@pytest.mark.parametrize(
    "translation",
    ["The red lamp stands by a door", "The red lamp is by a door", "door by lamp The", "The red", "No word fits here"],
)
def test_bleu_from_counts_is_sacrebleu_even_where_an_order_has_no_match(translation):
    reference = "The red lamp stands by the door"
    result = {"per_sentence": {"bleu": bleu_counts([[translation]], [[reference]], "en")}}
    assert score(result) == pytest.approx(sacrebleu.corpus_bleu([translation], [[reference]]).score)


def test_the_interval_is_that_of_a_paired_difference():
    baseline = np.random.default_rng(0).integers(0, 2, 2000)
    better = np.maximum(baseline, np.arange(2000) < 400)
    gains = 100 * (better - baseline)
    error = 1.96 * gains.std() / len(gains) ** 0.5
    results = [{"per_sentence": {"accuracy": items}} for items in (better, baseline)]
    assert gain_interval(*results) == pytest.approx((gains.mean() - error, gains.mean() + error), abs=0.2)


@pytest.mark.parametrize("path", sorted(study.HERE.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_committed_scores_give_the_figures_in_the_manual(path):
    found = study.load_study(path)
    expected_tests = {name: set(settings.tests or found.tests) for name, settings in found.runs.items()}
    assert {name: set(found.results(name)["tests"]) for name in found.runs} == expected_tests != {}
    results = [result for name in found.runs for result in found.results(name)["tests"].values()]
    for result in (result for result in results if "usage" not in result):
        name, factor = {"accuracy": ("accuracy", 100), "loss": ("bits_per_character", 1)}.get(
            metric_of(result), ("bleu", 1)
        )
        assert score(result) == pytest.approx(factor * result[name])
    manual = (ROOT / "docs/results.md").read_text()
    for table in tables(found):
        assert table.count("\n") == len(found.runs) + 1
        assert f"\n\n{table}\n\n" in manual  # the whole table, so that no stale row can follow it


def test_the_step_at_which_a_curve_reaches_a_loss():
    curve = [[100, 3.0], [200, 2.0], [300, 2.2], [400, 1.0]]
    assert [steps_to_reach(curve, loss) for loss in (3.5, 2.1, 1.6, 0.9)] == [100, 190, 350, None]


def test_a_study_of_several_languages_has_tables_before_its_baseline_is_run(monkeypatch):
    found = study.load_study(study.HERE / "clsr.yaml")
    results = found.results("budget-0.3")
    monkeypatch.setattr(study.Study, "finished", lambda _: {"budget-0.3": results, "specific": {"tests": {}}})
    assert " of " not in tables(found)[1] and tables(found)[1].count("\n") == 2


@pytest.fixture
def run_study(tmp_path, monkeypatch, capsys):
    """Runs a study of the smoke Transformer's recipe in a folder of its own, and returns its tables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(study, "HERE", tmp_path)
    monkeypatch.setattr(plots, "IMAGES", tmp_path)
    monkeypatch.setattr(sys, "argv", ["run.py", "tiny.yaml"])

    def start(**settings):
        settings |= {"target_lang": "de", "recipe": str(ROOT / "training/recipes/smoke/transformer.yaml")}
        (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
        run.main()
        return capsys.readouterr().out

    return start


def saved(name):
    return json.loads((study.HERE / f"results/tiny/{name}.json").read_text())


def test_a_study_trains_scores_and_does_not_repeat_itself(smoke_transformer, run_study, monkeypatch):
    training = [f"model.backbone={smoke_transformer}", "model.config={adapter_rank: 2}", "training.max_steps=2"]
    settings = {
        "tests": {"text": str(CORPUS / "train.en-de.jsonl"), "pronouns": str(CORPUS / "contrastive.en-de.jsonl")},
        "runs": {
            "plain": {"model": str(smoke_transformer)},
            "joined": {"train": training, "joined": {"window": 1, "separator": " | "}},
        },
    }
    first, joined = run_study(**settings), saved("joined")
    assert joined["training"]["steps"] == 2 and 0 < joined["training"]["added_weights"] < joined["training"]["weights"]
    assert joined["tests"]["text"]["segments"] == 48 and first.count(" to ") == 2
    monkeypatch.delattr(run, "mhnmt")
    assert run_study(**settings) == first


def test_a_study_from_scratch_has_a_peer_of_the_same_size_and_a_second_stage(run_study, tmp_path):
    steps = ["training.max_steps=4", "training.eval_steps=2", "training.warmup_steps=0"]
    run_study(
        options=["--beams=1"],
        tests={"text": str(CORPUS / "validation.en-de.jsonl")},
        runs={
            "first": {"train": steps},
            "marian": {"train": steps, "stock_marian": True},
            "second": {"train": [*steps, "model.config={}"], "starts_from": "first"},
        },
    )
    first, marian, second = (saved(name)["training"] for name in ("first", "marian", "second"))
    assert json.loads((tmp_path / "runs/tiny/marian/model/config.json").read_text())["model_type"] == "marian"
    assert marian["weights"] == pytest.approx(first["weights"], rel=0.01)
    assert second["validation_curve"][0][1] < first["validation_curve"][-1][1] < first["validation_curve"][0][1]
    assert (tmp_path / "tiny-curves.png").read_bytes().startswith(b"\x89PNG")


def test_tokenised_bleu_ignores_case_and_the_shape_of_quotation_marks():
    found = tokenised_scores(["ein Mann ruft „Halt“ und winkt."], ['Ein Mann ruft "Halt" und winkt.'], "de")
    assert found["bleu"] == pytest.approx(100) == score(found)
    assert found["per_sentence"]["bleu"] == [[9, 9, 9, 8, 7, 6]]
