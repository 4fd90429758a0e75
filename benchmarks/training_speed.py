"""Target tokens a second in training, ours against the plain way, in turn in one run.

    python benchmarks/training_speed.py [transformer] [context]

It reads Multi30k and BConTrasT from $MHNMT_DATA.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from transformers import (
    DataCollatorForSeq2Seq,
    MarianConfig,
    MarianMTModel,
    PrinterCallback,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
)

import hf_mhnmt
from hf_mhnmt.backbones.loading import load_into_stack
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.vocabulary import train_tokenizer
from hf_mhnmt.training.arguments import RecipeArguments
from hf_mhnmt.training.trainer import TranslationTrainer

DATA = Path(os.environ["MHNMT_DATA"])
QUIET = {"use_cpu": True, "save_strategy": "no", "disable_tqdm": True, "logging_strategy": "no"}


def rate(trainer_class, model, arguments, collate, dataset):
    """Over the whole of `train()`."""
    tokens = []

    class Counting(trainer_class):
        def training_step(self, model, inputs, *args, **kwargs):
            tokens.append(int((inputs["labels"] != -100).sum()))
            return super().training_step(model, inputs, *args, **kwargs)

    trainer = Counting(model, arguments, collate, dataset)
    trainer.remove_callback(PrinterCallback)
    start = time.perf_counter()
    trainer.train()
    return sum(tokens) / (time.perf_counter() - start)


def transformer(folder):
    """The tiny preset against a MarianMTModel of its size, both with about 2,000 target tokens a batch."""
    path = DATA / "multi30k/train.en-de.jsonl.gz"
    tokenizer = train_tokenizer(Corpus(path, "en", "de").sentences(), 8000)
    config = hf_mhnmt.TransformerConfig.from_preset("tiny", vocab_size=len(tokenizer))
    ours = hf_mhnmt.TransformerForConditionalGeneration(config)
    shared = [name for name in config.to_dict() if name.startswith(("encoder_", "decoder_"))]
    settings = {name: getattr(config, name) for name in [*shared, "vocab_size", "d_model", "pad_token_id", "dropout"]}
    marian = MarianMTModel(MarianConfig(**settings, eos_token_id=1, activation_function="relu", scale_embedding=True))
    dataset = hf_mhnmt.prepare_dataset(path, ours, tokenizer, "en", "de", cache_dir=folder)
    columns = dataset.select_columns(["input_ids", "labels", "length"])

    stock = Seq2SeqTrainingArguments(
        folder, max_steps=15, per_device_train_batch_size=128, train_sampling_strategy="group_by_length", **QUIET
    )
    tuned = RecipeArguments(folder, max_steps=15, batch_tokens=2048, remove_unused_columns=False, **QUIET)
    return (
        lambda: rate(Seq2SeqTrainer, marian, stock, DataCollatorForSeq2Seq(tokenizer, marian), columns),
        lambda: rate(TranslationTrainer, ours, tuned, hf_mhnmt.DocumentCollator(tokenizer), dataset),
    )


def context(folder):
    """One epoch of context weights on t5-small, against plain forward and backward passes over the same batches."""
    backbone, tokenizer = load_into_stack("google-t5/t5-small")
    hf_mhnmt.set_direction(backbone, tokenizer, "en", "de")
    model = hf_mhnmt.MultiHopForConditionalGeneration.from_backbone(
        backbone, dropout=0.0, attention_dropout=0.0, activation_dropout=0.0
    )
    corpus = Path(folder, "dialogues.tsv")
    documents = zip(range(10), Corpus(DATA / "bcontrast/train.en-de.jsonl.gz", "en", "de").documents(), strict=False)
    corpus.write_text("doc\ten\tde\n" + "".join(f"{n}\t{s}\t{t}\n" for n, pairs in documents for s, t in pairs))
    dataset = hf_mhnmt.prepare_dataset(corpus, model, tokenizer, cache_dir=folder)
    collate = hf_mhnmt.DocumentCollator(tokenizer)
    tuned = RecipeArguments(folder, num_train_epochs=1, batch_tokens=600, remove_unused_columns=False, **QUIET)
    batches = list(TranslationTrainer(model, tuned, collate, dataset).get_train_dataloader())

    def plain():
        start = time.perf_counter()
        for batch in batches:
            model.train()(**batch).loss.backward()
        return sum(int((batch["labels"] != -100).sum()) for batch in batches) / (time.perf_counter() - start)

    return plain, lambda: rate(TranslationTrainer, model, tuned, collate, dataset)


def main():
    for name in sys.argv[1:] or ["transformer", "context"]:
        with tempfile.TemporaryDirectory() as folder:
            runs = {"transformer": transformer, "context": context}[name](folder)
            plain, ours = map(median, zip(*([run() for run in runs] for _ in range(2)), strict=True))
        print(f"{name}: {ours:.0f} against {plain:.0f} tokens/s, {ours / plain:.2f} times")


if __name__ == "__main__":
    main()
