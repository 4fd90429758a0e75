"""Fine-tune any hf_mhnmt model with the unmodified `Seq2SeqTrainer`, in full or with LoRA.

python training/finetune_with_trainer.py MODEL TRAIN VALIDATION OUTPUT --to de [--lora] [--train-context]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, EvalPrediction, Seq2SeqTrainer, Seq2SeqTrainingArguments

import hf_mhnmt

CONTEXT_COLUMNS = ["source_context_ids", "target_context_ids", "draft_ids"]


def main(argv: Sequence[str] | None = None) -> dict[str, float]:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "train", "validation", "output"):
        parser.add_argument(name)
    parser.add_argument("--to", help="target language, if the model does not name its own")
    parser.add_argument("--epochs", type=float, default=3)
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--lora", action="store_true", help="needs peft")
    parser.add_argument("--train-context", action="store_true", help="teach context anew, instead of keeping it")
    parser.add_argument("--strength", type=float, default=0.5, help="share of the change, when context is kept")
    options = parser.parse_args(argv)
    if any(Path(options.output).glob("*")):
        parser.error(f"{options.output} is not empty")

    model = AutoModelForSeq2SeqLM.from_pretrained(options.model)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    if options.to:
        hf_mhnmt.set_direction(model, tokenizer, None, options.to)
    train = hf_mhnmt.prepare_dataset(options.train, model, tokenizer)
    validation = hf_mhnmt.prepare_dataset(options.validation, model, tokenizer)
    start = {}
    if isinstance(model, hf_mhnmt.MultiHopForConditionalGeneration):
        if options.train_context:
            model.config.context_dropout = 0.2  # so that it still knows how to write a draft
            model.config.guidance = None  # its margin would hide much of what the second pass learns
        else:  # ordinary text seldom needs context, so it would teach the model to ignore it
            train, validation = (rows.remove_columns(CONTEXT_COLUMNS) for rows in (train, validation))
            for weight in model.context_parameters().values():
                weight.requires_grad_(False)
            start = {name: weight.detach().clone() for name, weight in model.named_parameters()}
    if options.lora:
        from peft import LoraConfig, get_peft_model

        model = get_peft_model(model, LoraConfig(task_type="SEQ_2_SEQ_LM"))

    def bleu(output: EvalPrediction) -> dict[str, float]:
        predictions, references = (
            tokenizer.batch_decode(np.where(ids < 0, tokenizer.pad_token_id, ids), skip_special_tokens=True)
            for ids in (output.predictions, output.label_ids)
        )
        return {"bleu": hf_mhnmt.load_metric("bleu").compute(predictions=predictions, references=references)["bleu"]}

    arguments = Seq2SeqTrainingArguments(
        options.output,
        num_train_epochs=options.epochs,
        learning_rate=options.learning_rate,
        gradient_accumulation_steps=2,
        predict_with_generate=True,
        save_strategy="no",
    )
    trainer = Seq2SeqTrainer(
        model,
        arguments,
        data_collator=hf_mhnmt.DocumentCollator(tokenizer),
        train_dataset=train,
        eval_dataset=validation,
        processing_class=tokenizer,
        compute_metrics=bleu,
    )
    trainer.train()
    if options.lora:
        model = model.merge_and_unload()
    with torch.no_grad():  # go part of the way back, to the weights that the context weights were trained on
        for name, weight in start.items():
            trained = model.get_parameter(name)
            trained.lerp_(weight.to(trained.device), 1 - options.strength)
    metrics = trainer.evaluate()
    model.config.use_cache = True  # the Trainer turned it off
    model.save_pretrained(options.output)
    tokenizer.save_pretrained(options.output)
    return metrics


if __name__ == "__main__":
    main()
