"""Target tokens a second in training on a CPU: with the CPU engine, against the stock path.

    THP_MEM_ALLOC_ENABLE=1 python benchmarks/training_speed.py [full] [frozen]

Both sides train the same model on the same batches, in turn in one run. The stock path is the model's own forward and
backward pass. The variable is one that `mhnmt train` sets. The corpora are Multi30k and BConTrasT, from $MHNMT_DATA.
"""

import os
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median

from transformers import PrinterCallback

import hf_mhnmt
from hf_mhnmt.backbones.loading import load_into_stack
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.vocabulary import train_tokenizer
from hf_mhnmt.training.arguments import RecipeArguments
from hf_mhnmt.training.cpu import Engine
from hf_mhnmt.training.trainer import TranslationTrainer

DATA = Path(os.environ["MHNMT_DATA"])
QUIET = {"use_cpu": True, "save_strategy": "no", "disable_tqdm": True, "logging_strategy": "no"}
STEPS, DIALOGUES, ROUNDS = 8, 3, 2


def full(folder):
    """Every weight of the tiny preset, with about 2,000 target tokens a batch."""
    path = DATA / "multi30k/train.en-de.jsonl.gz"
    tokenizer = train_tokenizer(Corpus(path, "en", "de").sentences(), 8000)
    config = hf_mhnmt.TransformerConfig.from_preset("tiny", vocab_size=len(tokenizer))
    model = hf_mhnmt.TransformerForConditionalGeneration(config)
    return model, tokenizer, path, {"max_steps": STEPS, "batch_tokens": 2048}


def frozen(folder):
    """One epoch of context weights on a frozen t5-small."""
    backbone, tokenizer = load_into_stack("google-t5/t5-small")
    hf_mhnmt.set_direction(backbone, tokenizer, "en", "de")
    no_dropout = dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), 0.0)
    model = hf_mhnmt.MultiHopForConditionalGeneration.from_backbone(backbone, **no_dropout)
    documents = enumerate(islice(Corpus(DATA / "bcontrast/train.en-de.jsonl.gz", "en", "de").documents(), DIALOGUES))
    path = Path(folder, "dialogues.tsv")
    path.write_text("doc\ten\tde\n" + "".join(f"{n}\t{s}\t{t}\n" for n, pairs in documents for s, t in pairs))
    return model, tokenizer, path, {"num_train_epochs": 1, "batch_tokens": 600}


class CountingTrainer(TranslationTrainer):
    tokens = 0

    def training_step(self, model, inputs, *args, **kwargs):
        self.tokens += int((inputs["labels"] != -100).sum())
        return super().training_step(model, inputs, *args, **kwargs)

    def rate(self):
        """Over the whole of `train()`."""
        self.remove_callback(PrinterCallback)
        start = time.perf_counter()
        self.train()
        return self.tokens / (time.perf_counter() - start)


def compare(name, folder):
    model, tokenizer, path, settings = {"full": full, "frozen": frozen}[name](folder)
    dataset = hf_mhnmt.prepare_dataset(path, model, tokenizer, "en", "de", cache_dir=folder)
    arguments = RecipeArguments(folder, remove_unused_columns=False, **settings, **QUIET)
    given = model, arguments, hf_mhnmt.DocumentCollator(tokenizer), dataset
    rounds = [(CountingTrainer(*given, engine=Engine()).rate(), CountingTrainer(*given).rate()) for _ in range(ROUNDS)]
    stock, quick = map(median, zip(*rounds, strict=True))
    ratios = ", ".join(f"{with_engine / without:.2f}" for without, with_engine in rounds)
    engine = type(CountingTrainer(*given).engine).__name__
    print(f"{name} ({engine}): {quick:.0f} against {stock:.0f} tokens/s, {quick / stock:.2f} times (rounds: {ratios})")


def main():
    for name in sys.argv[1:] or ["full", "frozen"]:
        with tempfile.TemporaryDirectory() as folder:
            compare(name, folder)


if __name__ == "__main__":
    main()
