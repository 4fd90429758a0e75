"""Training, scoring and sharing a language model, through the commands."""

import json
import math
import random
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from tiny import ROOT
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

from hf_mhnmt.backbones.loading import is_language_model
from hf_mhnmt.cli import main
from hf_mhnmt.evaluation.language_model import paired_block_p_value
from hf_mhnmt.training.recipe_file import load_recipe
from hf_mhnmt.training.trainer import LanguageModelTrainer

RECIPES, STORED = ROOT / "training/recipes", ROOT / "tests/checkpoints/lm-format-1"
SMOKE, VALIDATION = RECIPES / "smoke/highway-lm.yaml", ROOT / "examples/text/validation.txt"
BACKBONES = ["transformer", "xl", "r_transformer"]

WITHOUT_THE_PACKAGE = """
import json, sys
for name in ("hf_mhnmt", "sentencex", "langcodes", "datasets", "sacrebleu"):
    sys.modules[name] = None
from transformers import AutoModel, pipeline

model, report = AutoModel.from_pretrained("team/lm", trust_remote_code=True, output_loading_info=True)
assert not any(report.values()), report
pipeline("text-generation", model="team/lm", trust_remote_code=True).save_pretrained("again")
pipe = pipeline("text-generation", model="again", trust_remote_code=True)
print(json.dumps(pipe("the ", max_new_tokens=20, do_sample=False, num_beams=2)))
"""


def train(folder, *overrides, recipe=SMOKE):
    return main(["train", str(recipe), f"output_dir={folder}", *overrides])


def scores(capsys, data, model, *options):
    capsys.readouterr()
    assert main(["evaluate", str(data), "--model", str(model), "--json", *map(str, options)]) == 0
    return json.loads(capsys.readouterr().out)


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lm") / "smoke"
    assert train(folder, "card.limits=[<b>Ferries</b> only.]") == 0
    return folder


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lm") / "untrained"
    assert train(folder, "training.max_steps=1", "model.config.highway_form=null") == 0
    return folder


def test_the_smoke_model_beats_a_baseline_and_its_card_has_its_score(smoke, untrained, capsys):
    result = scores(capsys, VALIDATION, smoke, "--baseline", untrained, "--per-sentence")
    tokens, loss = map(sum, zip(*result["per_sentence"]["loss"], strict=True))
    assert tokens == result["tokens"] and loss / tokens == pytest.approx(result["loss"])
    assert result["bits_per_character"] < 2.5 < 4.5 < result["baseline"]["bits_per_character"]
    assert result["p_values"]["bits_per_character"] < 0.01
    assert result["tokens"] == len(VALIDATION.read_text())
    card = ModelCard.load(smoke / "README.md")
    assert card.data.eval_results[0].metric_value == pytest.approx(result["bits_per_character"], abs=1e-4)
    assert r"\<b\>Ferries" in card.text and str(ROOT) not in card.content

    assert main(["evaluate", str(VALIDATION), "--model", str(smoke), "--baseline", str(smoke)]) == 0
    row = capsys.readouterr().out.splitlines()[1].split()
    assert row == ["bits_per_character", *[f"{result['bits_per_character']:.4f}"] * 2, "1.000"]


@pytest.mark.parametrize("backbone", BACKBONES)
def test_the_score_is_that_of_predicting_one_token_at_a_time(backbone, capsys):
    folder = STORED / backbone
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    ids, total, length = tokenizer("\n" + VALIDATION.read_text())["input_ids"], 0.0, model.config.segment_length
    memory = next_memory = None
    for position, target in enumerate(ids[1:]):
        if position % length == 0:
            start, memory = position, next_memory
        output = model(torch.tensor([ids[start : position + 1]]), memory=memory, use_memory=True)
        total, next_memory = total - output.logits[0, -1].log_softmax(-1)[target].item(), output.memory
    mean = total / (len(ids) - 1)
    metric, value = (
        ("perplexity", math.exp(mean)) if backbone == "r_transformer" else ("bits_per_character", mean / math.log(2))
    )
    for batch_size in (1, 3):
        assert scores(capsys, VALIDATION, folder, "--batch-size", batch_size)[metric] == pytest.approx(value, rel=1e-5)
    for precision in ("bf16", "int8"):
        assert scores(capsys, VALIDATION, folder, "--precision", precision)[metric] == pytest.approx(value, rel=0.05)


def test_the_bootstrap_tells_a_shift_from_noise():
    rng = np.random.default_rng(0)
    losses = rng.random(8000)
    noise = [paired_block_p_value(losses, losses + rng.normal(size=8000)) for _ in range(20)]
    assert 0.3 < np.mean(noise) < 0.7
    assert paired_block_p_value(losses, losses + rng.normal(0.1, size=8000)) < 0.01


def test_only_a_memory_can_learn_what_an_earlier_segment_said(tmp_path, capsys):
    """Each line repeats a random letter, and a segment of one token sees only the letter or the dot after it."""
    rng = random.Random(0)
    (tmp_path / "text").write_text("".join("{0}.{0}\n".format(rng.choice("abcd")) for _ in range(2000)))
    settings = [
        f"data={{unit: character, train: '{tmp_path}/text:train'}}",
        "model.config={backbone: xl, layers: 1, d_model: 32, ffn_dim: 64, attention_heads: 2, segment_length: 1}",
        "model.config.dropout=0",
        "model.config.initializer_range=0.15",
        "training={max_steps: 150, learning_rate: 1e-2, per_device_train_batch_size: 31, save_strategy: no}",
    ]
    bits = {}
    for memory in (0, 2):
        assert train(tmp_path / str(memory), *settings, f"model.config.memory_length={memory}") == 0
        bits[memory] = scores(capsys, f"{tmp_path}/text:test", tmp_path / str(memory))["bits_per_character"]
    # Of a line's four tokens only the first is a free choice, of 2 bits. With no memory the others cost 1, 2 and 1.
    assert bits == pytest.approx({0: 6 / 4, 2: 2 / 4}, abs=0.1)


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch, capsys):
    """With dropout and a memory, in the middle of the second epoch."""
    settings = ["training.max_steps=10", "training.gradient_accumulation_steps=2"]
    settings += ["training.save_strategy=steps", "training.save_steps=3", "training.eval_steps=5"]
    assert train(tmp_path / "whole", *settings) == 0
    step = LanguageModelTrainer.training_step

    def stop(trainer, *args):
        if trainer.state.global_step == 7:
            raise KeyboardInterrupt
        return step(trainer, *args)

    with monkeypatch.context() as patch:
        patch.setattr(LanguageModelTrainer, "training_step", stop)
        assert train(tmp_path / "stopped", *settings) == 1
    for change, message in [
        (["seed=1"], "another recipe"),
        (["resume=true", "model.config.highway_layers=[0]"], "does not fit"),
        (["resume=true", "data.unit=word"], "character-level model"),
    ]:
        assert train(tmp_path / "stopped", *settings, *change) == 2
        assert message in capsys.readouterr().err
    assert train(tmp_path / "stopped", *settings) == 0
    assert "checkpoint-6" in capsys.readouterr().err
    torch.testing.assert_close(weights(tmp_path / "stopped"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_early_stopping_keeps_the_best_weights(tmp_path, capsys):
    (tmp_path / "other").write_text("yyvvyyvv\n")  # the more is learnt, the less likely this is
    settings = [f"data.validation={tmp_path / 'other'}", "training.eval_steps=4", "training.save_strategy=steps"]
    assert train(tmp_path / "run", *settings, "training.early_stopping_patience=2") == 0
    state = json.loads((tmp_path / "run/trainer_state.json").read_text())
    losses = [entry["eval_loss"] for entry in state["log_history"] if "eval_loss" in entry]
    assert state["global_step"] < 150 and min(losses) < losses[-1]
    assert scores(capsys, tmp_path / "other", tmp_path / "run")["loss"] == pytest.approx(min(losses))


def test_a_folder_with_anything_in_it_is_left_alone(smoke, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = (smoke / "model.safetensors").read_bytes()
    assert train(tmp_path, "overwrite=true") == train(smoke) == train(smoke, "overwrite=true", "data.train=.") == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    assert (smoke / "model.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("target_lang=de", "unknown key 'target_lang'"),
        ("data.unit=letter", "data.unit"),
        ("data.train=absent.txt:train", "there is no file absent.txt"),
        ("model.config.backbone=gpt", "backbone"),
        ("model.config.layer=2", "Did you mean 'layers'"),
        ("model.config.vocab_size=9", "model.vocab_size decides it"),
        ("model.config.highway_layers=[2]", "no layer 2"),
        ("model.inference_config.d_model=2", "may set only"),
        ("model.inference_config.segment_length=0", "model.inference_config: segment_length"),
        ("training.batch_tokens=400", "does not apply to a language model"),
        ("training.learning_rat=1", "Did you mean 'learning_rate'"),
        ("training.per_device_train_batch_size=0", "1 or more"),
    ],
)
def test_a_bad_recipe_is_refused_before_any_work(override, message, tmp_path, capsys):
    assert train(tmp_path / "run", override) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_what_cannot_be_scored_is_refused(smoke, tmp_path, capsys):
    (tmp_path / "short").write_text("the\n")
    assert train(tmp_path / "few", "model.vocab_size=5", "training.max_steps=1") == 0
    damaged = shutil.copytree(smoke, tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"cut short")
    for arguments, message in [
        ([VALIDATION, "--beams", 2], "--beams is for translation"),
        ([VALIDATION, "--device", "abacus"], "Cannot use the device"),
        ([VALIDATION, "--baseline", STORED / "r_transformer"], "word-level baseline"),
        ([VALIDATION, "--baseline", tmp_path / "few"], "know different tokens"),
        ([VALIDATION, "--baseline", ROOT / "tests/checkpoints/format-1/transformer"], "with a language model"),
        ([VALIDATION, "--baseline", damaged], "damaged ("),
        ([tmp_path / "short", "--baseline", smoke], "needs 20 or more"),
        ([tmp_path / "absent"], "Cannot read"),
    ]:
        assert main(["evaluate", *map(str, arguments), "--model", str(smoke)]) == 2
        assert message in capsys.readouterr().err
    assert is_language_model(str(smoke)) and not is_language_model(str(tmp_path))


@pytest.mark.parametrize(("name", "width"), [("ptb-characters", 512), ("ptb-words", 128), ("enwik8", 512)])
def test_paper_sized_recipes_run_for_two_steps(name, width, tmp_path):
    """At the recipe's own width, with one layer, on a few example lines."""
    data = [f"data.train={VALIDATION}", f"data.validation={VALIDATION}:train", "model.config.layers=1"]
    steps = ["training.max_steps=2", "training.save_only_model=true", "training.per_device_train_batch_size=2"]
    assert train(tmp_path / "run", *data, *steps, recipe=RECIPES / f"highway-{name}.yaml") == 0
    config = AutoModelForCausalLM.from_pretrained(tmp_path / "run").config
    assert config.d_model == width and (config.max_distance == 820) == (name == "enwik8")


def test_the_pipeline_continues_a_batch_as_it_does_each_prompt(smoke):
    pipe, prompts = pipeline("text-generation", model=str(smoke)), ["the keeper ", "a"]
    options = {"max_new_tokens": 60, "do_sample": False}
    alone = [pipe(prompt, **options) for prompt in prompts]
    assert pipe(prompts, batch_size=2, **options) == alone
    assert [len(result["generated_text"]) for (result,) in alone] == [len(prompt) + 60 for prompt in prompts]
    assert "the " in pipe("", **options)[0]["generated_text"]


def test_a_pushed_model_runs_without_the_package(smoke, hub, tmp_path, monkeypatch):
    def upload(folder, name, **options):
        hub.repositories[name] = {path.name: path.read_bytes() for path in folder.iterdir()}
        return SimpleNamespace(commit_url=name)

    monkeypatch.setattr("hf_mhnmt.hub.push.upload_checkpoint", upload)
    assert main(["push", str(smoke), "team/lm"]) == 0
    environment = hub.environment(tmp_path / "home")
    options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", WITHOUT_THE_PACKAGE], **options)
    assert done.returncode == 0, done.stderr[-4000:]
    pipe = pipeline("text-generation", model=str(smoke))
    assert json.loads(done.stdout) == pipe("the ", max_new_tokens=20, do_sample=False, num_beams=2)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_stored_checkpoint_gives_its_stored_outputs(backbone):
    """Files that a release wrote must open in all later ones. Never change what is stored."""
    folder = STORED / backbone
    stored = json.loads((folder / "outputs.json").read_text())
    model, report = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    logits = model(torch.tensor(stored["input_ids"])).logits[..., :8]
    torch.testing.assert_close(logits, torch.tensor(stored["first_logits"]), atol=1e-3, rtol=1e-3)
    written = pipeline("text-generation", model=str(folder))(stored["prompt"], max_new_tokens=12, do_sample=False)
    assert written == [{"generated_text": stored["generated_text"]}]
    assert load_recipe(folder / "recipe.yaml").model.config["backbone"] == model.config.backbone == backbone
