"""Several languages in one model: recipes, the pipeline, scores by language, and `mhnmt inspect`."""

import json

import numpy as np
import pytest
import yaml
from tiny import CORPUS, ROOT
from transformers import AutoConfig, AutoTokenizer, pipeline

from hf_mhnmt import InputError
from hf_mhnmt.cli import main
from hf_mhnmt.corpora.sampler import balanced_rows
from hf_mhnmt.evaluation.corpus import across_languages

PAIRS = {
    "en": ["The old door is green.", "We bought a small table.", "My sister reads a book."],
    "de": ["Die alte Tür ist grün.", "Wir kauften einen kleinen Tisch.", "Meine Schwester liest ein Buch."],
    "fr": ["La vieille porte est verte.", "Nous avons acheté une petite table.", "Ma sœur lit un livre."],
}


def printed(capsys, *command):
    capsys.readouterr()
    assert main(list(map(str, command))) == 0
    return capsys.readouterr().out


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a corpus for each language, and a `model` from English to both."""
    folder = tmp_path_factory.mktemp("multilingual")
    for code in ("de", "fr"):
        rows = zip(["en", *PAIRS["en"]], [code, *PAIRS[code]], strict=True)
        (folder / f"{code}.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in rows))
    recipe = yaml.safe_load((ROOT / "training/recipes/smoke/clsr.yaml").read_text())
    del recipe["target_lang"], recipe["training"]["eval_steps"]
    german, french = ({"path": f"{code}.tsv", "target_lang": code} for code in ("de", "fr"))
    recipe["data"] = {"train": [german | {"repeat": 4}, french], "validation": [french], "sampling_temperature": 2}
    recipe["training"] |= {"learning_rate": 6e-3, "eval_strategy": "no"}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    assert main(["train", str(folder / "recipe.yaml"), f"output_dir={folder / 'model'}"]) == 0
    return folder


@pytest.mark.parametrize("name", ["highway", "clsr"])
def test_the_smoke_recipes_translate_through_the_pipeline(name, smoke, example_documents):
    source, target = example_documents[0][0]
    assert pipeline("translation", model=str(smoke(name)))(source) == [{"translation_text": target}]


def test_the_target_language_chooses_the_translation(folder):
    pipe = pipeline("translation", model=str(folder / "model"))
    for code in ("de", "fr"):
        assert pipe.translate_documents([PAIRS["en"]], tgt_lang=code) == [PAIRS[code]]
    for options in ({"tgt_lang": "es"}, {}):
        with pytest.raises(InputError, match="It knows: de, fr"):
            pipe("The old door is green.", **options)
    assert "from en to de, fr" in (folder / "model/README.md").read_text()


def test_context_is_added_to_a_multilingual_model_in_all_its_languages(folder, tmp_path):
    model = [f"model.backbone={folder / 'model'}", "model.architecture=multihop", "model.config={}"]
    steps = ["training.max_steps=2", "training.distillation=1.0"]
    assert main(["train", str(folder / "recipe.yaml"), f"output_dir={tmp_path}", *model, *steps]) == 0
    assert pipeline("translation_en_to_fr", model=str(tmp_path)).translate_documents([PAIRS["en"]]) == [PAIRS["fr"]]


def test_scores_by_language(folder, capsys):
    command = ["evaluate", folder / "{to}.tsv", "--to", "de,fr", "--model", folder / "model"]
    result = json.loads(printed(capsys, *command, "--json", "--baseline", folder / "model"))
    assert {name: round(scores["bleu"]) for name, scores in result["languages"].items()} == {"en-de": 100, "en-fr": 100}
    assert result["win_ratio"] == 0
    assert [line.split()[0] for line in printed(capsys, *command).splitlines()[1:4]] == ["en-de", "en-fr", "mean"]


def test_a_tie_is_no_win():
    scores = {"a": (20, 10), "b": (10, 10), "c": (5, 10), "d": (11, 10)}
    result = across_languages({name: {"bleu": ours, "baseline": {"bleu": its}} for name, (ours, its) in scores.items()})
    assert (result["win_ratio"], result["bleu"], result["baseline"]["bleu"]) == (50, 11.5, 10)


def test_inspect_gives_usage_that_adds_up_and_a_plot(folder, tmp_path, capsys):
    model, plot = str(folder / "model"), tmp_path / "gates.svg"
    result = json.loads(printed(capsys, "inspect", folder / "{to}.tsv", "--model", model, "--json", "--plot", plot))
    usage, tokenizer = result["models"][model], AutoTokenizer.from_pretrained(model)
    tokens = {code: sum(map(len, tokenizer(texts)["input_ids"])) for code, texts in PAIRS.items()}
    counted = [
        (share, tokens["en" if name.startswith("encoder") else direction[3:]])
        for direction, shares in usage["languages"].items()
        for name, share in shares.items()
    ]
    shares, weights = zip(*counted, strict=True)
    assert np.average(shares, weights=weights) == pytest.approx(usage["usage"])
    assert result["ls_score"] == pytest.approx({name: share - 0.3 for name, share in usage["sublayers"].items()})
    assert "LSScore" in plot.read_text()
    line = printed(capsys, "inspect", folder / "{to}.tsv", "--model", model).splitlines()[-1]
    assert yaml.safe_load(line) == {"dedicated_sublayers": [n for n, s in result["ls_score"].items() if s > 0]}


def test_inspect_refuses_a_model_without_routing(smoke_transformer, capsys):
    assert main(["inspect", str(CORPUS / "validation.en-de.jsonl"), "--model", str(smoke_transformer)]) == 2
    assert "no language-specific routing" in capsys.readouterr().err


@pytest.mark.parametrize(("temperature", "small"), [(1, 10), (2, 100), (1e9, 1000)])
def test_temperature_sampling_repeats_small_languages_and_drops_nothing(temperature, small):
    counts = np.bincount(balanced_rows([np.arange(1000), np.arange(1000, 1010)], temperature, seed=0))
    assert set(counts[:1000]) == {1} and set(counts[1000:]) == {small // 10}


@pytest.mark.parametrize("name", ["clsr-opus100", "highway-wmt14"])
def test_paper_sized_recipes_run_for_two_steps(name, folder, tmp_path):
    """At the recipe's own width, with one layer a side."""
    corpora = [{"path": str(folder / f"{code}.tsv"), "target_lang": code} for code in ("de", "fr")]
    overrides = [f"data.train={json.dumps(corpora)}", f"data.validation={json.dumps(corpora[:1])}"]
    overrides += ["model.config.encoder_layers=1", "model.config.decoder_layers=1", "training.save_only_model=true"]
    recipe = str(ROOT / f"training/recipes/{name}.yaml")
    assert main(["train", recipe, f"output_dir={tmp_path}", "training.max_steps=2", *overrides]) == 0
    assert AutoConfig.from_pretrained(tmp_path).d_model == 512


def test_one_reference_is_not_taken_for_every_language(folder, tmp_path, capsys):
    for code in ("en", "de"):
        (tmp_path / code).write_text("\n".join(PAIRS[code]))
    assert main(["inspect", str(tmp_path / "en"), str(tmp_path / "de"), "--model", str(folder / "model")]) == 2
    assert "the same text for en-de and en-fr" in capsys.readouterr().err
