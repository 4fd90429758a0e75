"""Fine-tune any hf_mhnmt model with the unmodified `Seq2SeqTrainer`, in full or with LoRA.

python training/finetune_with_trainer.py MODEL TRAIN VALIDATION OUTPUT --to de [--lora]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, EvalPrediction, Seq2SeqTrainer, Seq2SeqTrainingArguments

import hf_mhnmt


def main(argv: Sequence[str] | None = None) -> dict[str, float]:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "train", "validation", "output"):
        parser.add_argument(name)
    parser.add_argument("--to", help="target language, if the model does not name its own")
    parser.add_argument("--epochs", type=float, default=3)
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--lora", action="store_true", help="needs peft")
    options = parser.parse_args(argv)
    if any(Path(options.output).glob("*")):
        parser.error(f"{options.output} is not empty")

    model = AutoModelForSeq2SeqLM.from_pretrained(options.model)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    if options.to:
        hf_mhnmt.set_direction(model, tokenizer, None, options.to)
    train = hf_mhnmt.prepare_dataset(options.train, model, tokenizer)
    validation = hf_mhnmt.prepare_dataset(options.validation, model, tokenizer)
    if options.lora:
        from peft import LoraConfig, get_peft_model

        is_lstm = isinstance(model, hf_mhnmt.GraphSeq2SeqForConditionalGeneration)
        targets = "all-linear" if is_lstm else r".*_attn\.[qv]_proj"
        model = get_peft_model(model, LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=targets))
    elif isinstance(model, hf_mhnmt.MultiHopForConditionalGeneration):
        model.config.context_dropout = 0.2  # so that it still knows how to write a draft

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
    metrics = trainer.evaluate()
    model.config.use_cache = True  # the Trainer turned it off
    (model.merge_and_unload() if options.lora else model).save_pretrained(options.output)
    tokenizer.save_pretrained(options.output)
    return metrics


if __name__ == "__main__":
    main()
