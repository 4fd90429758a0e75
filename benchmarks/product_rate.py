"""How fast this machine multiplies matrices, which bounds any decoder, and how near to that the first pass runs.

    python benchmarks/product_rate.py [--small] [--sentences N]

The sentences are read from $MHNMT_DATA.
"""

import argparse
import os
import time
from collections import Counter
from functools import partial
from itertools import chain, islice
from pathlib import Path
from timeit import repeat

import torch
from transformers import pipeline

from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.decoding.kernels import product, quantised

ROWS, INPUTS, OUTPUTS = 256, 512, 2048


def rate(multiply, rows):
    return 2 * ROWS * INPUTS * OUTPUTS * 20 / min(repeat(partial(multiply, rows), number=20, repeat=20))


def weights_per_row(model):
    """How many weights a row of each stack is multiplied by. A source's keys and values are projected once."""
    counts = Counter(decoder=model.lm_head.weight.numel())
    for side in ("encoder", "decoder"):
        for name, module in getattr(model.model, side).layers.named_modules():
            if isinstance(module, torch.nn.Linear):
                is_of_source = name.endswith(("cross_attn.k_proj", "cross_attn.v_proj"))
                counts["encoder" if is_of_source else side] += module.weight.numel()
    return counts


def first_pass(backbone, sentences):
    """Its operations a second, and the decoder's rows for each token that it writes."""
    pipe = pipeline("translation_en_to_de", model=backbone, device="cpu", precision="int8", context=False)
    decoder, model, rows = pipe.translator.decoder(pipe.options), pipe.translator.model, Counter()
    decoder.draft(["This warms the system up."])
    for side in ("encoder", "decoder"):
        norm = getattr(model.model, side).final_norm
        norm.register_forward_hook(lambda module, inputs, output, side=side: rows.update({side: len(output)}))
    start = time.perf_counter()
    found = decoder(decoder.codec.source_inputs(sentences))
    seconds, tokens = time.perf_counter() - start, sum(len(best.ids) - 1 for (best,) in found)
    operations = sum(2 * rows[side] * count for side, count in weights_per_row(model).items())
    return operations / seconds, rows["decoder"] / tokens


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="t5-small in place of t5-base")
    parser.add_argument("--sentences", type=int, default=150)
    arguments = parser.parse_args()
    weight, states = torch.randn(OUTPUTS, INPUTS), torch.randn(ROWS, INPUTS)
    rates = {
        "torch.nn.functional.linear": rate(partial(torch.nn.functional.linear, weight=weight), states),
        "our fp32": rate(product(weight), states),
        "our int8": rate(product(weight, int8=True), quantised(states)),
    }
    corpus = Corpus(Path(os.environ["MHNMT_DATA"], "ted/validation.en-de.jsonl.gz"), "en", "de")
    sentences = [pair.source for pair in islice(chain.from_iterable(corpus.documents()), arguments.sentences)]
    rates["the first pass"], rows = first_pass(f"google-t5/t5-{'small' if arguments.small else 'base'}", sentences)
    for name, operations in rates.items():
        print(f"{name:28}{operations / 1e9:6.0f} billion operations a second")
    print(f"The first pass runs at {rates['the first pass'] / rates['our int8']:.0%} of the int8 limit,", end=" ")
    print(f"and computes {rows:.2f} rows for each token.")


if __name__ == "__main__":
    main()
