"""Several processes, on the CPU over loopback, and GPUs where there are any."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import torch
from accelerate.commands.config.config_args import load_config_from_file
from safetensors.torch import load_file
from tiny import CORPUS, LIGHT, ROOT, examples, logits, multihop, same
from transformers import AutoModelForSeq2SeqLM, pipeline

from hf_mhnmt.cli import main

SMOKE = str(ROOT / "training/recipes/smoke/multihop.yaml")
CONFIGS = ROOT / "training/accelerate"


def launch(launcher, *command, gpus=False):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    if launcher == "torchrun":
        start = ["torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={port}"]
    else:
        start = ["accelerate.commands.launch", f"--config_file={CONFIGS / launcher}.yaml", "--num_processes=2"]
        start += ["--main_process_ip=127.0.0.1", f"--main_process_port={port}", "--mixed_precision=no"]
    environment = os.environ | {
        "OMP_NUM_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    environment |= {} if gpus else {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-m", *start, *command], capture_output=True, text=True, timeout=240, env=environment
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def drafts_in(folder):
    (path,) = folder.glob("*.sqlite")
    with closing(sqlite3.connect(path)) as database:
        return dict(database.execute("SELECT * FROM drafts"))


def test_replicas_and_shards_give_the_loss_and_gradients_of_one_process():
    assert launch("torchrun", str(ROOT / "tests/distributed_worker.py")).count("agreed") == 2


def test_two_processes_draft_and_train_as_one_does(smoke_transformer, tmp_path):
    def command(name):
        settings = [
            "max_steps=3",
            "batch_tokens=100",
            "optim=sgd",
            "learning_rate=0.5",
            "warmup_steps=0",
            "distillation=1",
        ]
        places = [f"output_dir={tmp_path / name}", f"data.cache_dir={tmp_path / name}-cache", "drafts.batch_size=7"]
        model = [
            f"model.backbone={smoke_transformer}",
            "sentence_training=null",
            f"data.train={CORPUS}/train.en-de.jsonl",
        ]
        return ["train", SMOKE, *places, *model, *(f"training.{setting}" for setting in settings)]

    assert main([*command("one"), "training.gradient_accumulation_steps=2", "training.use_cpu=true"]) == 0
    launch("torchrun", "-m", "hf_mhnmt", *command("two"))
    assert drafts_in(tmp_path / "one-cache") == drafts_in(tmp_path / "two-cache")
    one, two = (load_file(tmp_path / name / "context.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(one, two, atol=1e-5, rtol=1e-3)
    scales = [value for name, value in one.items() if "scale" in name]
    assert scales and all(value.any() for value in scales)


def test_two_processes_resume_within_a_later_epoch(tmp_path):
    settings = ["max_steps=9", "batch_tokens=150", "save_strategy=steps", "save_steps=1", "save_total_limit=9"]
    command = [
        "-m",
        "hf_mhnmt",
        "train",
        str(ROOT / "training/recipes/smoke/transformer.yaml"),
        f"output_dir={tmp_path}",
    ]
    command += ["model.config.dropout=0.2", *(f"training.{setting}" for setting in settings)]
    launch("torchrun", *command)
    expected = {name: value.clone() for name, value in load_file(tmp_path / "model.safetensors").items()}

    (tmp_path / "config.json").unlink()
    for state in (tmp_path / f"checkpoints/checkpoint-{step}/trainer_state.json" for step in range(9, 0, -1)):
        epoch = json.loads(state.read_text())["epoch"]
        if "checkpoint-9" not in str(state) and epoch % 1:
            break
        shutil.rmtree(state.parent)
    assert epoch > 1
    launch("torchrun", *command)
    torch.testing.assert_close(load_file(tmp_path / "model.safetensors"), expected, atol=0, rtol=0)


def test_accelerate_runs_the_whole_procedure_when_the_batches_do_not_divide(tmp_path):
    one_batch_an_epoch = ["training.batch_tokens=5000", "training.max_steps=3", "sentence_training.max_steps=3"]
    launch("multi_gpu", "-m", "hf_mhnmt", "train", SMOKE, f"output_dir={tmp_path}", *one_batch_an_epoch)
    assert AutoModelForSeq2SeqLM.from_pretrained(tmp_path).config.model_type == "mhnmt_multihop"


@pytest.mark.parametrize("data", ["validation", "contrastive"])
def test_two_processes_evaluate_as_one_does(smoke_multihop, data, capsys):
    command = [
        "evaluate",
        f"{CORPUS}/{data}.en-de.jsonl",
        "--to=de",
        f"--model={smoke_multihop}",
        "--json",
        "--batch-size=2",
    ]
    assert main([*command, "--device=cpu"]) == 0
    assert json.loads(launch("torchrun", "-m", "hf_mhnmt", *command)) == json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(("name", "kind"), [("multi_gpu", "MULTI_GPU"), ("fsdp", "FSDP"), ("multi_node", "MULTI_GPU")])
def test_accelerate_accepts_the_configs(name, kind):
    assert load_config_from_file(str(CONFIGS / f"{name}.yaml")).distributed_type == kind


@pytest.mark.parametrize("offloaded", [False, True])
def test_a_device_map(offloaded, tmp_path):
    model = multihop(**LIGHT)
    model.save_pretrained(tmp_path / "model")
    split = {"model.encoder": "cpu", "model.decoder": "disk", "model.context": "cpu", "lm_head": "cpu"}
    options = {"device_map": split if offloaded else "auto", "offload_folder": tmp_path / "offload"}
    mapped = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "model", **options)
    if offloaded or not torch.accelerator.is_available():
        assert same(logits(mapped, examples()), logits(model, examples()))
    assert mapped.generate(torch.tensor([[5, 6, 1]], device=mapped.device), max_new_tokens=3).shape == (1, 4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_translates_as_the_cpu_does(smoke_multihop):
    document = "I bought a lamp. It is very bright."
    on_cpu, on_gpu = (
        pipeline("translation", model=str(smoke_multihop), device=name)(document) for name in ("cpu", "cuda")
    )
    assert on_cpu == on_gpu


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
@pytest.mark.parametrize("config", ["multi_gpu", "fsdp"])
def test_training_on_two_gpus(config, tmp_path):
    launch(config, "-m", "hf_mhnmt", "train", SMOKE, f"output_dir={tmp_path}", gpus=True)
    assert "Lampe" in pipeline("translation", model=str(tmp_path))("I bought a lamp.")[0]["translation_text"]
