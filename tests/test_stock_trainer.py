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
    after = finetune([str(smoke_model), DATA, DATA, str(tuned), "--to=de", "--epochs=40", rate, *["--lora"] * lora])
    assert after["eval_loss"] < before["eval_loss"] / 2 and after["eval_bleu"] > before["eval_bleu"]

    old, new = (AutoModelForSeq2SeqLM.from_pretrained(folder) for folder in (smoke_model, tuned))
    assert torch.equal(old.lm_head.weight, new.lm_head.weight) == lora
    assert new.generation_config.max_length > 20 and new.config.use_cache
    assert decoder_of(pipeline("translation", model=str(tuned))).options["num_beams"] == 4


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
