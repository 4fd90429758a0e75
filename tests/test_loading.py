"""Models that are incomplete, damaged, absent or stored in an awkward form."""

import io
import threading

import pytest
import torch
from families import family_tokenizer, original
from huggingface_hub import constants
from tiny import transformer
from transformers import AutoModelForSeq2SeqLM, pipeline

from hf_mhnmt import InputError, import_model
from hf_mhnmt.backbones.loading import load_pretrained
from hf_mhnmt.cli import main
from hf_mhnmt.translation.default_models import default_model


@pytest.fixture
def own_hub(hub, tmp_path, monkeypatch):
    """This process uses the stand-in Hub, and an empty cache."""
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    settings = {"ENDPOINT": hub.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path / "cache")}
    for name, value in (settings | {"HF_HUB_OFFLINE": False}).items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub.url)
    monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)  # it keeps its first endpoint
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return hub


def model_of(family, **options):
    return transformer(**options) if family == "ours" else original(family, **options)


@pytest.mark.parametrize("family", ["t5", "marian", "m2m100", "bart", "mbart", "pegasus", "ours"])
def test_a_checkpoint_without_tokenizer_files_is_refused(family, tmp_path):
    model_of(family).save_pretrained(tmp_path)
    for load in (load_pretrained, lambda name: pipeline("translation", model=name)):
        with pytest.raises(InputError, match=r"tokenizer files of .* are missing"):
            load(str(tmp_path))


@pytest.mark.parametrize("family", ["t5", "ours"])
@pytest.mark.parametrize("kept", [0, 20, -20])
def test_damaged_weights_are_named(family, kept, tokenizer, tmp_path, capsys):
    model_of(family).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    weights, source = tmp_path / "model.safetensors", tmp_path / "a.txt"
    weights.write_bytes(weights.read_bytes()[:kept])
    source.write_text("Hello.")
    assert main(["translate", str(source), "--to", "de", "--model", str(tmp_path)]) == 2
    assert f"The weights of {tmp_path} are damaged" in capsys.readouterr().err


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs", b"PK\x03\x04 cut off"])
def test_damaged_bin_weights_are_refused(content, tmp_path):
    original("t5").config.save_pretrained(tmp_path)
    (tmp_path / "pytorch_model.bin").write_bytes(content)
    with pytest.raises(InputError, match=str(tmp_path)):
        load_pretrained(str(tmp_path))


def test_a_model_that_does_not_exist_is_not_blamed_on_the_connection(own_hub):
    for attempt in (lambda: default_model("en", "pt"), lambda: load_pretrained("nobody/nothing")):
        with pytest.raises(InputError, match="has no public model") as caught:
            attempt()
        assert "connection" not in str(caught.value)
    own_hub.repositories["Helsinki-NLP/opus-mt-en-zh"] = {"config.json": b"{}"}
    assert default_model("en", "zh-TW") == "Helsinki-NLP/opus-mt-en-zh"


def test_offline_the_connection_is_blamed(own_hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for attempt in (lambda: default_model("en", "pt"), lambda: load_pretrained("somebody/something")):
        with pytest.raises(InputError, match="Check the connection"):
            attempt()


def test_bin_weights_are_fetched_once(own_hub, example_sentences, tmp_path, monkeypatch):
    tokenizer, folder, weights = family_tokenizer("marian", example_sentences, tmp_path), tmp_path / "m", io.BytesIO()
    model = original("marian", vocab_size=len(tokenizer))
    model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    torch.save(model.state_dict(), weights)
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    own_hub.repositories["old/marian"] = files | {"pytorch_model.bin": weights.getvalue()}
    second_copy = threading.Event()
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", lambda *args, **kwargs: second_copy.set())
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)

    load_pretrained("old/marian")
    pipeline("translation", model="old/marian")
    assert not second_copy.wait(0.1)
    AutoModelForSeq2SeqLM.from_pretrained("old/marian")  # the user's own calls are as they were
    assert second_copy.wait(5)


def overflowing_t5(**options):
    """Its weights fit in float16, and its activations do not."""
    model = original("t5", **options)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight *= 1000 if "DenseReluDense" in name else 1
    return model


def test_a_t5_in_float16_does_not_overflow(tokenizer, tmp_path):
    inputs = tokenizer("Good night.", text_target="Gute Nacht.", return_tensors="pt")
    theirs = overflowing_t5(vocab_size=len(tokenizer)).half()
    halved = import_model(theirs).half()
    assert halved(**inputs).loss.isnan()
    assert pipeline("translation", model=halved, tokenizer=tokenizer).model(**inputs).loss.isfinite()

    theirs.save_pretrained(tmp_path / "theirs")
    tokenizer.save_pretrained(tmp_path / "theirs")
    assert main(["convert", str(tmp_path / "theirs"), "-o", str(tmp_path / "ours")]) == 0
    assert load_pretrained(str(tmp_path / "ours"))[0](**inputs).loss.isfinite()
    assert AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "ours", dtype=torch.float16)(**inputs).loss.isfinite()
