"""Target tokens a second in training on a CPU: with the CPU engine, against the stock path.

    THP_MEM_ALLOC_ENABLE=1 python benchmarks/training_speed.py

Both sides train the same model on the same batches, in turn in one run. The stock path is the model's own forward and
backward pass. The variable is one that `mhnmt train` sets. The corpus is BConTrasT, from $MHNMT_DATA.
"""

import os
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median

from transformers import PrinterCallback

import hf_mhnmt
from hf_mhnmt.backbones.loading import load_into_stack
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.training.arguments import RecipeArguments
from hf_mhnmt.training.trainer import TranslationTrainer

DATA = Path(os.environ["MHNMT_DATA"])
QUIET = {"use_cpu": True, "save_strategy": "no", "disable_tqdm": True, "logging_strategy": "no"}
DIALOGUES, ROUNDS = 3, 2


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

    def rate(self, with_engine):
        """Over the whole of `train()`."""
        if not with_engine:
            self.remove_callback(self.engine)
            self.engine = None
        self.remove_callback(PrinterCallback)
        start = time.perf_counter()
        self.train()
        return self.tokens / (time.perf_counter() - start)


def main():
    with tempfile.TemporaryDirectory() as folder:
        model, tokenizer, path, settings = frozen(folder)
        dataset = hf_mhnmt.prepare_dataset(path, model, tokenizer, "en", "de", cache_dir=folder)
        arguments = RecipeArguments(folder, remove_unused_columns=False, **settings, **QUIET)
        given = model, arguments, hf_mhnmt.DocumentCollator(tokenizer), dataset
        rounds = [[CountingTrainer(*given).rate(with_engine) for with_engine in (False, True)] for _ in range(ROUNDS)]
    stock, quick = map(median, zip(*rounds, strict=True))
    print(f"{quick:.0f} against {stock:.0f} tokens/s, {quick / stock:.2f} times")


if __name__ == "__main__":
    main()
