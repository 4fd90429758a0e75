"""Context weights go on their own backbone alone, and the folder that is assembled from them mends itself."""

import os
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import save
from tiny import ROOT
from transformers import AutoModelForSeq2SeqLM

from hf_mhnmt import InputError
from hf_mhnmt.bundled import assembly
from hf_mhnmt.bundled.context_weights import assemble, read_header, save_context_weights

STORED = ROOT / "tests/checkpoints/format-1"


@pytest.fixture
def weights(tmp_path):
    """A file with its backbone beside it."""
    backbone = shutil.copytree(STORED / "transformer", tmp_path / "backbone")
    model = AutoModelForSeq2SeqLM.from_pretrained(STORED / "multihop-light")
    save_context_weights(model, str(backbone), tmp_path / "en-xx.safetensors")
    return tmp_path / "en-xx.safetensors"


def test_a_backbone_is_known_by_its_weights(weights, tmp_path):
    moved = (tmp_path / "backbone").rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"is a folder, \./backbone"):
        assemble(weights)
    backbone = AutoModelForSeq2SeqLM.from_pretrained(moved)
    backbone.save_pretrained(moved, max_shard_size="20KB")  # other files, with the same weights
    expected = AutoModelForSeq2SeqLM.from_pretrained(STORED / "multihop-light").state_dict()
    assert all(value.equal(expected[name]) for name, value in assemble(weights, str(moved))[0].state_dict().items())

    with torch.no_grad():
        backbone.get_input_embeddings().weight[5, 0] += 0.01
    backbone.save_pretrained(moved)
    with pytest.raises(InputError, match="trained on another backbone"):
        assemble(weights, str(moved))
    with pytest.raises(InputError, match=r"do not fit|another backbone"):
        assemble(weights, str(STORED / "multihop-paper"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:100],
        lambda content: content[:-100],
        lambda content: content.replace(b'\\"config\\":', b'\\"config\\";'),
        lambda content: content.replace(b'\\"backbone\\":', b'\\"backbonf\\":'),
        lambda content: save({"weight": torch.zeros(1)}),
    ],
)
def test_a_damaged_file_gives_a_message_that_names_it(weights, damage):
    weights.write_bytes(damage(weights.read_bytes()))
    with pytest.raises(InputError, match=r"en-xx\.safetensors (is damaged|does not hold)"):
        assemble(weights)


def flip_a_bit(path):
    before, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 9), flip_a_bit])
def test_a_damaged_cache_is_built_again(weights, damage, tmp_path, monkeypatch):
    weights.with_suffix(".md").write_text("A card.\n")
    monkeypatch.setattr(assembly, "_HERE", tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    folder = Path(assembly.bundled_model("en-xx"))
    for name in ("model.safetensors", "config.json", "tokenizer.json", ".checksums.json"):
        whole = (folder / name).read_bytes()
        damage(folder / name)
        assert assembly.bundled_model("en-xx") == str(folder)
        assert (folder / name).read_bytes() == whole


@pytest.mark.parametrize("pair", ["en-de", "en-fr"])
def test_the_bundled_weights_know_their_backbones_checksum(pair):
    assert len(read_header(ROOT / f"hf_mhnmt/bundled/{pair}.safetensors")["backbone_checksum"]) == 64
