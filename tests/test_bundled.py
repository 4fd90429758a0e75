"""The bundled model, with its real backbone."""

import os
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
import torch
from tiny import ROOT
from transformers import AutoModel, AutoModelForSeq2SeqLM, pipeline

import hf_mhnmt
from hf_mhnmt.bundled import assembly
from hf_mhnmt.bundled.context_weights import read_header
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.evaluation.contrastive import accuracy_scores, contrastive_outcomes
from hf_mhnmt.models.two_pass import Observer
from hf_mhnmt.training.recipe_file import load_recipe
from hf_mhnmt.translation import default_models

WEIGHTS = ROOT / "hf_mhnmt/bundled/en-de.safetensors"
BACKBONE = "google-t5/t5-small"


@pytest.fixture(scope="module")
def pipe():
    return pipeline("translation_en_to_de")


def test_the_weights_are_small_and_come_from_the_committed_recipe(corpora, tmp_path, monkeypatch):
    monkeypatch.setenv("MHNMT_DATA", str(corpora.resolve()))
    monkeypatch.chdir(tmp_path)
    subprocess.run(
        [sys.executable, ROOT / "training/recombine_pronouns.py", corpora, "runs/recombined.en-de.jsonl"], check=True
    )
    recipe, header = load_recipe(ROOT / "training/recipes/bundled-en-de.yaml"), read_header(WEIGHTS)
    assert header["backbone"] == recipe.model.backbone and recipe.model.config.items() <= header["config"].items()
    assert all(Corpus(section.path, "en", "de").check() for section in recipe.data.train)
    assert WEIGHTS.stat().st_size < 10_000_000


def test_the_folder_is_an_ordinary_checkpoint_that_is_assembled_once(monkeypatch):
    folder = hf_mhnmt.bundled_model("en-de")
    monkeypatch.delattr(assembly, "assemble")
    assert hf_mhnmt.bundled_model("en-de") == folder
    assert not any(AutoModel.from_pretrained(folder, output_loading_info=True)[1].values())
    assert Path(folder, "README.md").read_text() == (ROOT / "model_cards/multihop-t5-small-en-de.md").read_text()
    with pytest.raises(hf_mhnmt.InputError, match="There is one for: en-de"):
        hf_mhnmt.bundled_model("en-fi")


def test_without_context_it_is_t5_small(pipe):
    sentence = "The ferry leaves the harbour at noon."
    inputs = pipe.tokenizer("translate English to German: " + sentence, return_tensors="pt")
    expected = AutoModelForSeq2SeqLM.from_pretrained(BACKBONE).generate(**inputs, num_beams=4, max_length=60)[0]
    assert torch.equal(pipe(sentence, context=False, return_tensors=True)[0]["translation_token_ids"], expected)


def test_a_pronoun_follows_its_noun(pipe):
    documents = [[f"I bought a {noun}.", "It is very old."] for noun in ("lamp", "table", "house")]
    for context, pronouns in ((False, ["Es", "Es", "Es"]), (True, ["Sie", "Er", "Es"])):
        assert [second.split()[0] for _, second in pipe.translate_documents(documents, context=context)] == pronouns


def test_no_sentence_of_a_long_paragraph_is_lost(pipe):
    numbers = [str(number) for number in range(101, 146)]
    paragraph = " ".join(f"The old train number {number} leaves in the morning." for number in numbers)
    assert len(pipe.tokenizer(paragraph, verbose=False)["input_ids"]) > 400
    assert re.findall(r"\d+", pipe(paragraph, num_beams=1)[0]["translation_text"]) == numbers


def test_true_context_earns_the_contrastive_score(pipe, corpora):
    corpus = Corpus(corpora / "contrapro/contrastive_validation.en-de.jsonl.gz", "en", "de")
    examples = list(islice(corpus.contrastive_examples(), 0, None, 4))
    scores = accuracy_scores(
        contrastive_outcomes(pipe.build_decoder(num_beams=1), examples, True, Observer()), examples
    )
    assert scores["accuracy"] >= 0.75 and scores["wrong_context_accuracy"] < scores["accuracy"] - 0.15


def test_the_bare_task_follows_its_languages(monkeypatch):
    monkeypatch.setattr(default_models, "_is_available", lambda name: name == BACKBONE)
    assert pipeline("translation").model.config.model_type == "mhnmt_multihop"
    assert pipeline("translation", src_lang="en", tgt_lang="fr")("Thank you.")[0]["translation_text"].startswith(
        ("Merci", "Je vous")
    )


def test_offline_with_no_backbone_the_message_is_clear(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "hf_mhnmt", "translate", "--to", "de"]
    done = subprocess.run(command, input="Hello.", env=environment, capture_output=True, text=True)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert f"Cannot get the model {BACKBONE}" in done.stderr and "connection" in done.stderr
