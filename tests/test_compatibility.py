"""Files that a release wrote must open in all later ones. Add to tests/checkpoints; never change what is there."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest
import torch
from graphs import require_parser
from tiny import ROOT
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, pipeline

from hf_mhnmt.bundled.context_weights import assemble
from hf_mhnmt.training.recipe_file import load_recipe

STORED = ROOT / "tests/checkpoints"
FOLDERS = {f"{path.parts[-3]}-{path.parts[-2]}": path.parent for path in sorted(STORED.glob("*/*/config.json"))}
RELEASE = "71f9d3c"

SAVE_WITH_THE_RELEASE = """
import os, sys, hf_mhnmt
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

assert hf_mhnmt.__file__.startswith(os.getcwd())
for folder in sys.argv[1:]:
    auto = AutoModelForCausalLM if "lm-format" in folder else AutoModelForSeq2SeqLM
    auto.from_pretrained(folder).save_pretrained(folder)
"""

LOGITS_WITHOUT_THE_PACKAGE = """
import json, pathlib, sys, torch
sys.modules["hf_mhnmt"] = None
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

for folder in map(pathlib.Path, sys.argv[1:]):
    auto = AutoModelForCausalLM if "lm-format" in folder.name else AutoModelForSeq2SeqLM
    model = auto.from_pretrained(folder, trust_remote_code=True)
    model.save_pretrained(folder / "again")
    again = auto.from_pretrained(folder / "again", trust_remote_code=True)
    inputs = torch.load(folder / "inputs.pt")
    torch.save([each(**inputs).logits for each in (model, again)], folder / "logits.pt")
"""


def assert_stored_outputs(model, folder):
    stored = json.loads((folder / "outputs.json").read_text())
    logits = model.eval()(**{name: torch.tensor(value) for name, value in stored["inputs"].items()}).logits
    torch.testing.assert_close(logits[..., :8], torch.tensor(stored["first_logits"]), atol=1e-3, rtol=1e-3)
    return stored


@pytest.mark.parametrize("name", ["config.json", "context.safetensors", "recipe.yaml"])
def test_each_kind_of_file_is_stored(name):
    """With no file of a kind, its test below would be skipped and not fail."""
    assert list(STORED.glob(f"format-1/*/{name}"))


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


def python(code, folders, cwd):
    environment = os.environ | {"HF_MODULES_CACHE": str(cwd / "modules"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", code, *folders], cwd=cwd, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[-4000:]


def load(folder):
    return (AutoModelForCausalLM if "lm-format" in folder.name else AutoModelForSeq2SeqLM).from_pretrained(folder)


def assert_stored_logits_with_and_without_the_package(folders, cwd):
    for folder in folders:
        stored = json.loads((folder / "outputs.json").read_text())
        inputs = stored.get("inputs") or {"input_ids": stored["input_ids"]}
        torch.save({name: torch.tensor(value) for name, value in inputs.items()}, folder / "inputs.pt")
    python(LOGITS_WITHOUT_THE_PACKAGE, folders, cwd)
    for folder in folders:
        ours = load(folder)(**torch.load(folder / "inputs.pt")).logits
        stored = torch.tensor(json.loads((folder / "outputs.json").read_text())["first_logits"])
        torch.testing.assert_close(ours[..., :8], stored, atol=1e-3, rtol=1e-3)
        torch.testing.assert_close(torch.load(folder / "logits.pt"), [ours, ours])
        assert (folder / "again/README.md").read_text() == (folder / "README.md").read_text()


def test_stored_checkpoints_saved_again_run_without_the_package(tmp_path):
    folders = [shutil.copytree(folder, tmp_path / name) for name, folder in FOLDERS.items()]
    for folder in folders:
        load(folder).save_pretrained(folder)
    assert_stored_logits_with_and_without_the_package(folders, tmp_path)


def test_folders_with_the_releases_own_code_run_and_lose_that_code_when_saved_again(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE, "hf_mhnmt", ":!*.safetensors"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("This copy lacks the project's history.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    folders = [shutil.copytree(folder, tmp_path / name) for name, folder in FOLDERS.items()]
    python(SAVE_WITH_THE_RELEASE, folders, tmp_path)
    assert_stored_logits_with_and_without_the_package(folders, tmp_path)
    for folder in folders:
        load(folder).save_pretrained(folder / "fresh")
        load(folder).save_pretrained(folder)
        assert {path.name for path in folder.glob("*.py")} == {path.name for path in folder.glob("fresh/*.py")}
