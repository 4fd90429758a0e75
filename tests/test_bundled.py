"""The bundled model, with its real backbone."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from itertools import islice
from pathlib import Path

import everyday_pronouns
import joined_sentences
import polite_sentences
import pytest
import torch
import written_documents
from real_output import SETS, pronoun_is_right
from safetensors.torch import load_file
from stand_in import decoder_of
from tiny import CORPUS, ROOT
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, pipeline

import hf_mhnmt
from hf_mhnmt.bundled.context_weights import read_header
from hf_mhnmt.cli import main
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.evaluation.contrastive import accuracy_scores, contrastive_outcomes
from hf_mhnmt.portable.two_pass import Observer
from hf_mhnmt.training.initial_model import initial_model
from hf_mhnmt.training.recipe_file import load_recipe
from hf_mhnmt.translation import default_models

SMALL, BASE = "google-t5/t5-small", "google-t5/t5-base"
BACKBONES = {"en-de": BASE, "en-fr": BASE, "en-de-small": SMALL, "en-fr-small": SMALL}
MAY_SHIP = {"bcontrast", "cocoa", "contrapro", "diabla", "europarl", "godot", "msctd", "mt_geneval", "scat", "tatoeba"}
MAY_SHIP |= {"ui_labels", "written"}
SMOKE = ROOT / "training/recipes/smoke/multihop.yaml"


@cache
def small(language):
    return pipeline("translation", model=hf_mhnmt.bundled_model(f"en-{language}-small"))


@pytest.fixture
def pipe():
    return small("de")


@pytest.mark.parametrize("pair", BACKBONES)
def test_the_weights_are_small_and_have_the_settings_and_shapes_of_their_recipe(pair):
    path = ROOT / f"hf_mhnmt/bundled/{pair}.safetensors"
    other_data = [f"data={{train: {CORPUS / 'train.en-de.jsonl'}}}"]  # its own corpora need not be here
    recipe, header = load_recipe(ROOT / f"training/recipes/bundled-{pair}.yaml", other_data), read_header(path)
    assert header["backbone"] == recipe.model.backbone == BACKBONES[pair] and path.stat().st_size < 10_000_000

    with torch.device("meta"):
        backbone = hf_mhnmt.import_model(AutoModelForSeq2SeqLM.from_config(AutoConfig.from_pretrained(BACKBONES[pair])))
        untrained = hf_mhnmt.MultiHopForConditionalGeneration.from_backbone(backbone, **recipe.model.config)
    settings = json.loads(untrained.config.to_json_string(use_diff=False))
    settings |= {"source_lang": recipe.source_lang, "target_lang": recipe.target_lang}
    settings["prefix"] = settings["task_specific_params"][f"translation_en_to_{recipe.target_lang}"]["prefix"]
    assert recipe.model.config.keys() <= header["config"].keys()
    assert header["config"] == {name: settings[name] for name in header["config"]}

    added = {name: value.shape for name, value in untrained.state_dict().items() if name not in backbone.state_dict()}
    stored = load_file(path)
    assert {name: value.shape for name, value in stored.items()} == added
    assert all(value.any() for value in stored.values())  # many of them start at zero


def test_the_recipes_read_only_corpora_that_exist_and_may_be_shipped(corpora, tmp_path, monkeypatch):
    monkeypatch.setenv("MHNMT_DATA", str(corpora.resolve()))
    monkeypatch.chdir(tmp_path)
    written_documents.main(Path("runs/written"))
    polite_sentences.main(Path("runs/written"), corpora.resolve(), Path("runs/polite"))
    everyday_pronouns.main(corpora.resolve(), Path("runs/everyday"))
    joined_sentences.main(Path("runs/written"), Path("runs/polite"), Path("runs/joined"))
    for pair in BACKBONES:
        recipe = load_recipe(ROOT / f"training/recipes/bundled-{pair}.yaml")
        paths = [Path(section.path) for section in recipe.data.train + recipe.data.sentence_train]
        prepared = [path for path in paths if path.parent.parent.name == "runs"]
        for_adapters = "polite" if pair == "en-de-small" else "joined"
        assert {path.parent.name for path in prepared} == {"written", "everyday", for_adapters}
        assert all(Corpus(path, "en", recipe.target_lang).check() for path in prepared)
        origins = {path.name.split(".")[0] if path.parent.name == "everyday" else path.parent.name for path in paths}
        origins = origins - {"polite", "joined"} | {*polite_sentences.PUBLIC[recipe.target_lang]}
        assert origins <= MAY_SHIP and not any("test" in path.name for path in paths)


def test_the_folder_is_an_ordinary_checkpoint_that_is_assembled_once(monkeypatch):
    folder = hf_mhnmt.bundled_model("en-de-small")
    monkeypatch.delattr("hf_mhnmt.bundled.context_weights.assemble")
    assert hf_mhnmt.bundled_model("en-de-small") == folder
    assert not any(AutoModel.from_pretrained(folder, output_loading_info=True)[1].values())
    assert Path(folder, "README.md").read_text() == (ROOT / "model_cards/multihop-t5-small-en-de.md").read_text()
    with pytest.raises(hf_mhnmt.InputError, match="There is one for: en-de, en-de-small, en-fr, en-fr-small"):
        hf_mhnmt.bundled_model("en-fi")


@pytest.mark.parametrize("pair", ["en-de", "en-fr-small"])
def test_the_backbone_is_unchanged(pair):
    weights = AutoModelForSeq2SeqLM.from_pretrained(hf_mhnmt.bundled_model(pair)).state_dict()
    backbone = hf_mhnmt.import_model(AutoModelForSeq2SeqLM.from_pretrained(BACKBONES[pair])).state_dict()
    assert all(torch.equal(weights[name], value) for name, value in backbone.items())


def test_a_pronoun_follows_its_noun(pipe):
    documents = [[f"I bought a {noun}.", "It is very old."] for noun in ("lamp", "table", "house")]
    alone, in_context = (
        [second.split()[0] for _, second in pipe.translate_documents(documents, context=context)]
        for context in (False, True)
    )
    assert len(set(alone)) == 1 and in_context == ["Sie", "Er", "Es"]


@pytest.mark.parametrize("language", ["de", "fr"])
def test_pronouns_agree_in_real_output(language):
    items = list(map(json.loads, (SETS / "pronouns.validation.jsonl").read_text().splitlines()))[::2]
    translations = small(language).translate_documents([item["sentences"] for item in items])
    verdicts = [pronoun_is_right(*each, language) for each in zip(items, translations, strict=True)]
    assert verdicts.count(True) >= 30 and verdicts.count(False) <= 8


@pytest.mark.parametrize("language", ["de", "fr"])
def test_the_second_pass_leaves_sentences_that_need_no_context(language):
    documents = [
        ["Are you cold?", "You can have my coat.", "Did you forget your scarf?"],
        ["How long will you stay?", "Where do you live?", "Have you booked a room?"],
        ["Do you like the soup?", "You have hardly eaten.", "I can bring you something else."],
        ["My mother kept bees.", "My grandfather built the hives.", "He was a patient man."],
    ]
    translate = small(language).translate_documents
    assert translate(documents) == translate(documents, context=False)


@pytest.mark.parametrize(
    "document",
    ["I bought a house. It stands between the river and the park.", (ROOT / "examples/moving_day.txt").read_text()],
    ids=["sentence", "example"],
)
def test_an_article_is_not_mistaken_for_a_pronoun(document):
    pipe = small("fr")
    draft, revised = (pipe(document, context=context)[0]["translation_text"] for context in (False, True))
    articles = r"\bl[ea] \w+"
    assert draft != revised and re.findall(articles, draft) == re.findall(articles, revised) != []


def test_a_recipe_that_trains_it_further_frees_its_second_pass(pipe):
    recipe = load_recipe(SMOKE, ["model.backbone=bundled:en-de-small", "model.config={}", "sentence_training=null"])
    model, _ = initial_model(recipe, recipe.model.backbone, [])
    assert pipe.model.config.guidance and model.config.guidance is None


def test_the_commands_take_a_bundled_name(tmp_path, capsys):
    (tmp_path / "in.txt").write_text("Good morning.")
    assert main(["translate", str(tmp_path / "in.txt"), "--to=de", "--model=bundled:en-de-small"]) == 0
    assert capsys.readouterr().out == "Guten Morgen."
    assert main(["convert", "bundled:en-de-small", "-o", str(tmp_path / "new")]) == 2
    assert main(["push", "bundled:en-xx", "someone/model"]) == 2
    errors = capsys.readouterr().err
    assert "already a multi-hop model" in errors and "no bundled model for 'en-xx'" in errors


def test_no_sentence_of_a_long_paragraph_is_lost(pipe):
    numbers = [str(number) for number in range(101, 146)]
    paragraph = " ".join(f"The old train number {number} leaves in the morning." for number in numbers)
    assert len(pipe.tokenizer(paragraph, verbose=False)["input_ids"]) > 400
    assert re.findall(r"\d+", pipe(paragraph, num_beams=1)[0]["translation_text"]) == numbers


def test_true_context_earns_the_contrastive_score(pipe, corpora):
    corpus = Corpus(corpora / "contrapro/contrastive_validation.en-de.jsonl.gz", "en", "de")
    examples = list(islice(corpus.contrastive_examples(), 0, None, 4))
    scores = accuracy_scores(contrastive_outcomes(decoder_of(pipe, num_beams=1), examples, True, Observer()), examples)
    assert scores["accuracy"] >= 0.75 and scores["wrong_context_accuracy"] < scores["accuracy"] - 0.15


def test_the_bare_task_follows_its_languages(monkeypatch):
    monkeypatch.setattr(default_models, "_is_available", lambda name: name == BASE)
    assert pipeline("translation").model.name_or_path == hf_mhnmt.bundled_model("en-de")
    for language, model_type, thanks in (("fr", "mhnmt_multihop", "merci"), ("ro", "mhnmt_transformer", "umesc")):
        pipe = pipeline("translation", src_lang="en", tgt_lang=language)
        assert pipe.model.config.model_type == model_type
        assert thanks in pipe("Thank you.")[0]["translation_text"].lower()


def test_offline_with_no_backbone_the_message_is_clear(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "hf_mhnmt", "translate", "--to", "de"]
    done = subprocess.run(command, input="Hello.", env=environment, capture_output=True, text=True)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert f"Cannot get the model {BASE}" in done.stderr and "connection" in done.stderr
    assert f"{BASE} (892 MB) is downloaded" in done.stderr
