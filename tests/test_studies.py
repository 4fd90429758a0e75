"""The scripts behind docs/results.md: the judges of real output, the joined rival, and a study from end to end."""

import json
import sys

import numpy as np
import pytest
import run
import study
import yaml
from joined import Joining
from real_output import address_is_kept, pronoun_is_right, term_is_kept
from tables import gain_interval, scores, table
from tiny import CORPUS, ROOT

from hf_mhnmt.corpora.corpus import Corpus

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


def test_the_interval_is_that_of_a_paired_difference():
    baseline = np.random.default_rng(0).integers(0, 2, 2000)
    better = np.maximum(baseline, np.arange(2000) < 400)
    gains = 100 * (better - baseline)
    error = 1.96 * gains.std() / len(gains) ** 0.5
    assert gain_interval(better, baseline) == pytest.approx((gains.mean() - error, gains.mean() + error), abs=0.2)


@pytest.mark.parametrize("path", sorted(study.HERE.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_committed_scores_give_the_figures_in_the_manual(path):
    found = study.load_study(path)
    results = [result for name in found.runs for result in found.results(name)["tests"].values()]
    for result in results:
        metric, factor = ("bleu", 1) if "bleu" in result else ("accuracy", 100)
        items = np.array(result["per_sentence"][metric])
        assert scores(items, np.ones((1, len(items))))[0] == pytest.approx(factor * result[metric])
    assert not results or table(found) in (ROOT / "docs/results.md").read_text()


def test_a_study_trains_scores_and_does_not_repeat_itself(smoke_transformer, tmp_path, monkeypatch, capsys):
    training = [f"model.backbone={smoke_transformer}", "model.config={adapter_rank: 2}", "training.max_steps=2"]
    settings = {
        "target_lang": "de",
        "recipe": str(ROOT / "training/recipes/smoke/transformer.yaml"),
        "tests": {"text": str(CORPUS / "train.en-de.jsonl"), "pronouns": str(CORPUS / "contrastive.en-de.jsonl")},
        "runs": {
            "plain": {"model": str(smoke_transformer)},
            "joined": {"train": training, "joined": {"window": 1, "separator": " | "}},
        },
    }
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(study, "HERE", tmp_path)
    monkeypatch.setattr(sys, "argv", ["run.py", "tiny.yaml"])
    run.main()
    first = capsys.readouterr().out
    saved = json.loads((tmp_path / "results/tiny/joined.json").read_text())
    assert saved["training"]["steps"] == 2 and 0 < saved["training"]["added_weights"] < saved["training"]["weights"]
    assert saved["tests"]["text"]["segments"] == 48 and first.count(" to ") == 2
    monkeypatch.delattr(run, "mhnmt")
    run.main()
    assert capsys.readouterr().out == first
