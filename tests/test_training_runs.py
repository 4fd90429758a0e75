"""Long runs in miniature: schedules, validation, averaging, and being killed."""

import json
import signal
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from tiny import CORPUS, ROOT
from transformers import AutoModelForSeq2SeqLM, get_scheduler

from hf_mhnmt import prepare_dataset
from hf_mhnmt.cli import main
from hf_mhnmt.corpora.dataset import DatasetBuilder
from hf_mhnmt.training.arguments import training_arguments
from hf_mhnmt.training.recipe_file import load_recipe
from hf_mhnmt.translation.chunks import ChunkTranslator
from hf_mhnmt.translation.retries import Retrier

RECIPES = ROOT / "training/recipes"
SMOKE = str(RECIPES / "smoke/transformer.yaml")

KILLED_AT_STEP_9 = """
import os, signal, sys
from hf_mhnmt.cli import main
from hf_mhnmt.training.trainer import TranslationTrainer

step = TranslationTrainer.training_step
def training_step(self, *args):
    if self.state.global_step == 9:
        os.kill(os.getpid(), signal.SIGKILL)
    return step(self, *args)
TranslationTrainer.training_step = training_step
main(sys.argv[1:])
"""


def history(folder, name):
    return [
        entry[name] for entry in json.loads((folder / "trainer_state.json").read_text())["log_history"] if name in entry
    ]


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, capsys):
    command = ["train", str(RECIPES / "smoke/multihop.yaml"), "sentence_training.max_steps=4", "training.max_steps=14"]
    command += ["training.save_strategy=steps", "training.save_steps=4", "training.batch_tokens=150"]
    command += [
        "model.config.dropout=0.2",
        "data.validation=[]",
        "training.eval_steps=null",
        "training.eval_strategy=no",
    ]
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    assert main([*command, f"output_dir={whole}"]) == 0

    done = subprocess.run(
        [sys.executable, "-c", KILLED_AT_STEP_9, *command, f"output_dir={killed}"], capture_output=True
    )
    assert done.returncode == -signal.SIGKILL
    (killed / "checkpoints/checkpoint-12").mkdir()  # as if it had died while saving
    assert main([*command, f"output_dir={killed}", "seed=1"]) == 2
    assert main([*command, f"output_dir={killed}"]) == 0
    messages = capsys.readouterr().err
    assert "stopped run of another recipe" in messages and "checkpoint-8" in messages

    first, second = (load_file(folder / "model.safetensors") for folder in (whole, killed))
    assert all(torch.equal(value, second[name]) for name, value in first.items())


def test_a_run_that_was_killed_after_its_last_step_takes_no_more(tmp_path):
    command = ["train", SMOKE, f"output_dir={tmp_path}", "training.max_steps=3", "training.save_strategy=steps"]
    assert main(command) == 0
    expected = (tmp_path / "model.safetensors").read_bytes()
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).unlink()
    assert main(command) == 0
    assert (tmp_path / "model.safetensors").read_bytes() == expected


def test_a_finished_run_is_replaced_only_when_asked(tmp_path):
    command = ["train", SMOKE, f"output_dir={tmp_path}", "training.max_steps=1"]
    assert [main(command), main(command), main([*command, "overwrite=true"])] == [0, 2, 0]
    for backbone in (tmp_path, "./no/such/folder"):
        assert main([*command, "overwrite=true", f"model.backbone={backbone}"]) == 2
        assert (tmp_path / "config.json").exists()


def test_a_folder_of_the_users_own_is_never_replaced(tmp_path):
    (tmp_path / "recipe.yaml").write_text("target_lang: de\n")
    assert main(["train", SMOKE, f"output_dir={tmp_path}", "overwrite=true"]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["target_lang: de\n"]


def test_the_final_model_is_the_mean_of_the_last_checkpoints_and_keeps_its_tie(tmp_path):
    settings = ["max_steps=4", "save_strategy=steps", "save_steps=1", "average_checkpoints=3", "bf16=true"]
    assert main(["train", SMOKE, f"output_dir={tmp_path}", *(f"training.{setting}" for setting in settings)]) == 0
    saved = [load_file(tmp_path / f"checkpoints/checkpoint-{step}/model.safetensors") for step in (2, 3, 4)]
    model = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    for name in saved[0]:
        assert torch.allclose(model.state_dict()[name], sum(each[name] for each in saved) / 3, atol=1e-6)
    assert model.lm_head.weight is model.get_input_embeddings().weight and model.dtype == torch.float32

    checkpoint = tmp_path / "checkpoints/checkpoint-4"
    assert {"README.md", "tokenizer.json", "generation_config.json", "modeling_transformer.py"} <= {
        p.name for p in checkpoint.iterdir()
    }
    assert AutoModelForSeq2SeqLM.from_pretrained(checkpoint).generation_config.max_length > 20


def test_training_stops_when_validation_bleu_does(smoke_transformer, tmp_path):
    settings = ["learning_rate=0", "eval_steps=2", "early_stopping_patience=2", "save_strategy=steps"]
    command = ["train", SMOKE, f"output_dir={tmp_path}", f"model.backbone={smoke_transformer}"]
    assert main([*command, *(f"training.{setting}" for setting in settings)]) == 0
    assert len(history(tmp_path, "eval_bleu")) == 3 and history(tmp_path, "step")[-1] == 6


def test_only_the_final_validation_retries(tmp_path, monkeypatch):
    retried, translate = [], ChunkTranslator.__call__
    monkeypatch.setattr(Retrier, "_retry", lambda *_: retried.__setitem__(-1, True))
    monkeypatch.setattr(ChunkTranslator, "__call__", lambda *args: retried.append(False) or translate(*args))
    assert main(["train", SMOKE, f"output_dir={tmp_path}", "training.max_steps=2", "training.eval_steps=1"]) == 0
    assert retried == [False, False, True]


def test_the_base_recipe_has_the_papers_schedule():
    arguments = training_arguments(load_recipe(RECIPES / "wmt14-base.yaml"), "bleu")
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=arguments.learning_rate)
    factor = get_scheduler(arguments.lr_scheduler_type, optimiser, arguments.warmup_steps, 1).lr_lambdas[0]
    for step in (1, 4000, 16000, 100_000):
        expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert arguments.learning_rate * factor(step) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    "name", ["wmt14-base", "wmt14-big", "multihop-ted", "multihop-opensubtitles", "multihop-europarl"]
)
def test_paper_sized_recipes_run_for_two_steps(name, tmp_path):
    """At the recipe's own width, with one layer a side, on a few example sentences."""
    data = tmp_path / "data.tsv"
    data.write_text("doc\tsource\ttarget\n" + "".join(f"d\tRoom {n}.\tRaum {n}.\n" for n in range(4)))
    overrides = [
        f"output_dir={tmp_path / 'run'}",
        f"data.train={data}",
        f"data.validation={data}",
        "training.max_steps=2",
    ]
    overrides += ["model.config.encoder_layers=1", "model.config.decoder_layers=1", "training.save_only_model=true"]
    overrides += ["sentence_training.max_steps=2"] * name.startswith("multihop")
    assert main(["train", str(RECIPES / f"{name}.yaml"), *overrides]) == 0
    model = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "run")
    assert model.config.d_model == (1024 if "big" in name else 512) and history(tmp_path / "run", "train_loss")[0] > 0


def test_prepared_data_is_memory_mapped_and_cached_until_the_file_changes(
    smoke_transformer, tokenizer, tmp_path, monkeypatch
):
    model, path = AutoModelForSeq2SeqLM.from_pretrained(smoke_transformer), tmp_path / "data.jsonl"
    lines = (CORPUS / "train.en-de.jsonl").read_text().splitlines(keepends=True)
    path.write_text("".join(lines))
    first = prepare_dataset(path, model, tokenizer)
    with monkeypatch.context() as patch:
        patch.delattr(DatasetBuilder, "_batches")
        assert prepare_dataset(path, model, tokenizer).cache_files == first.cache_files != []
    path.write_text("".join(lines[:5]))
    assert (len(first), len(prepare_dataset(path, model, tokenizer))) == (len(lines), 5)


def test_a_multihop_model_warns_of_a_corpus_with_no_documents(smoke_multihop, tokenizer, tmp_path, caplog):
    (tmp_path / "data.tsv").write_text("en\tde\nYes.\tJa.\nNo.\tNein.\n")
    prepare_dataset(tmp_path / "data.tsv", AutoModelForSeq2SeqLM.from_pretrained(smoke_multihop), tokenizer)
    assert "no sentence has any context" in caplog.text
