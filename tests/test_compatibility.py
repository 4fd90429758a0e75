"""Files that a release wrote must open in all later ones. Add to tests/checkpoints; never change what is there."""

import json

import pytest
import torch
from graphs import require_parser
from tiny import ROOT
from transformers import AutoModelForSeq2SeqLM, pipeline

from hf_mhnmt.bundled.context_weights import assemble
from hf_mhnmt.training.recipe_file import load_recipe

STORED = ROOT / "tests/checkpoints"


def assert_stored_outputs(model, folder):
    stored = json.loads((folder / "outputs.json").read_text())
    logits = model.eval()(**{name: torch.tensor(value) for name, value in stored["inputs"].items()}).logits
    torch.testing.assert_close(logits[..., :8], torch.tensor(stored["first_logits"]), atol=1e-3, rtol=1e-3)
    return stored


@pytest.mark.parametrize(
    "folder", sorted(path.parent for path in STORED.glob("format-*/*/config.json")), ids=lambda p: p.name
)
def test_a_stored_checkpoint_gives_its_stored_outputs(folder):
    model, report = AutoModelForSeq2SeqLM.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    stored = assert_stored_outputs(model, folder)
    if parser := getattr(model.config, "parser", None):
        require_parser(parser)
    assert pipeline("translation", model=str(folder)).translate_documents([stored["document"]]) == [
        stored["translation"]
    ]


@pytest.mark.parametrize("path", sorted(STORED.glob("format-*/*/context.safetensors")), ids=lambda p: p.parent.name)
def test_stored_context_weights_rebuild_their_model(path, monkeypatch):
    monkeypatch.chdir(path.parent.parent)  # the backbone is named by a relative path
    assert_stored_outputs(assemble(path)[0], path.parent)


@pytest.mark.parametrize("path", sorted(STORED.glob("format-*/*/recipe.yaml")), ids=lambda p: p.parent.name)
def test_a_stored_recipe_opens(path):
    stored = json.loads((path.parent / "config.json").read_text())
    assert f"mhnmt_{load_recipe(path).model.architecture}" == stored["model_type"]
