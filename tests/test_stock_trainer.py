"""The unmodified `Seq2SeqTrainer`, and PEFT."""

import runpy

import pytest
import torch
from stand_in import decoder_of
from tiny import CORPUS, ROOT, same
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, Seq2SeqTrainer, Seq2SeqTrainingArguments, pipeline

from hf_mhnmt import DocumentCollator, prepare_dataset

DATA = str(CORPUS / "validation.en-de.jsonl")


@pytest.mark.parametrize("lora", [False, True], ids=["full", "lora"])
def test_the_example_script_learns_new_sentences(smoke_model, lora, tmp_path):
    finetune = runpy.run_path(str(ROOT / "training/finetune_with_trainer.py"))["main"]
    before = finetune([str(smoke_model), DATA, DATA, str(tmp_path / "unchanged"), "--epochs=1", "--learning-rate=0"])
    tuned = tmp_path / "tuned"
    rate = "--learning-rate=2e-2" if lora else "--learning-rate=3e-3"
    settings = ["--to=de", "--epochs=40", "--strength=1", rate, *["--lora"] * lora]
    after = finetune([str(smoke_model), DATA, DATA, str(tuned), *settings])
    assert after["eval_loss"] < before["eval_loss"] / 2 and after["eval_bleu"] > before["eval_bleu"]

    old, new = (AutoModelForSeq2SeqLM.from_pretrained(folder) for folder in (smoke_model, tuned))
    assert torch.equal(old.lm_head.weight, new.lm_head.weight) == lora
    assert new.generation_config.max_length > 20 and new.config.use_cache
    assert decoder_of(pipeline("translation", model=str(tuned))).options["num_beams"] == 4


@pytest.mark.parametrize("trains_context", [False, True])
def test_the_example_script_keeps_context_weights_and_guidance_unless_it_trains_context(
    smoke_multihop, trains_context, tmp_path
):
    old = AutoModelForSeq2SeqLM.from_pretrained(smoke_multihop, guidance=1.0)
    for part in (old, AutoTokenizer.from_pretrained(smoke_multihop)):
        part.save_pretrained(tmp_path / "old")
    finetune = runpy.run_path(str(ROOT / "training/finetune_with_trainer.py"))["main"]
    folders = [str(tmp_path / "old"), DATA, DATA, str(tmp_path / "new")]
    finetune([*folders, "--epochs=1", *["--train-context"] * trains_context])
    new = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "new")
    kept = all(map(torch.equal, old.context_parameters().values(), new.context_parameters().values()))
    assert (kept, new.config.guidance) == ((False, None) if trains_context else (True, 1.0))


def test_the_example_script_keeps_half_of_the_change_to_a_context_model(smoke_multihop, tmp_path):
    finetune = runpy.run_path(str(ROOT / "training/finetune_with_trainer.py"))["main"]
    for name, more in {"whole": ["--strength=1"], "half": []}.items():
        torch.manual_seed(0)
        finetune([str(smoke_multihop), DATA, DATA, str(tmp_path / name), "--epochs=1", "--lora", *more])
    old, whole, half = (
        torch.nn.utils.parameters_to_vector(AutoModelForSeq2SeqLM.from_pretrained(folder).parameters())
        for folder in (smoke_multihop, tmp_path / "whole", tmp_path / "half")
    )
    assert not same(old, whole) and torch.allclose(half, (old + whole) / 2, atol=1e-6)


def test_accumulation_gives_the_step_of_one_large_batch_and_every_column_arrives(smoke_model, tmp_path):
    tokenizer, weights, seen = AutoTokenizer.from_pretrained(smoke_model), [], set()

    def collate(rows):
        seen.update(rows[0])
        return DocumentCollator(tokenizer)(rows)

    for size, steps in ((6, 1), (2, 3)):
        model = AutoModelForSeq2SeqLM.from_pretrained(smoke_model)
        model.config.context_dropout = 0.0
        model.config.routing = None  # CLSR's budget is taken per micro-batch; test_clsr.py checks its weight
        settings = {"per_device_train_batch_size": size, "gradient_accumulation_steps": steps, "max_grad_norm": 0}
        arguments = Seq2SeqTrainingArguments(tmp_path, max_steps=1, optim="sgd", learning_rate=0.1, **settings)
        Seq2SeqTrainer(model, arguments, collate, prepare_dataset(DATA, model, tokenizer)).train()
        weights.append(torch.nn.utils.parameters_to_vector(model.parameters()))
    assert same(*weights)
    assert ({"draft_ids", "source_context_ids", "target_context_ids"} <= seen) == (smoke_model.name == "multihop")
    assert ("edges" in seen) == (smoke_model.name == "graph")
