"""What the wishes cost on plain prose: formality, facts, short texts, the language check and repeated nouns together.

    python benchmarks/wishes.py --to de [--model M] [--most 240] [--runs 3] ted/validation wmt_news/validation

Each name is a corpus under $MHNMT_DATA. Each passage is translated with and without them in turn, since a shared
machine's speed drifts, and its fastest runs count. BLEU is taken with straight quotation marks on both sides.
"""

import argparse
import time
from contextlib import ExitStack
from unittest import mock

from labels import corpus_path
from quality import sampled_passages, straightened
from sacrebleu import corpus_bleu

from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.corpora.corpus import Corpus

PASSAGE = 30  # segments


def without_wishes() -> ExitStack:
    stack = ExitStack()
    stack.enter_context(mock.patch("hf_mhnmt.translation.job.advisors_for", return_value=[]))
    stack.enter_context(mock.patch("hf_mhnmt.translation.harmony.strays", return_value=[]))
    stack.enter_context(mock.patch("hf_mhnmt.translation.outcomes.typeset", lambda text, *_: text))
    return stack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    add_model_options(parser)
    parser.add_argument("--most", type=int, default=240, help="segments of each corpus")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    translator, options = open_translator(arguments), options_of(arguments)
    translator.translate([["This is to warm up. It has 2 sentences."]], options)
    for name in arguments.corpora:
        documents = Corpus(corpus_path(name, arguments.target), "en", arguments.target).documents()
        passages = sampled_passages(documents, PASSAGE, arguments.most)
        references = [pair.target for pairs in passages for pair in pairs]
        seconds, texts = {"without": 0.0, "with": 0.0}, {"without": [], "with": []}
        for pairs in passages:
            runs = {kind: [] for kind in seconds}
            for kind in [*seconds] * arguments.runs:
                with without_wishes() if kind == "without" else ExitStack():
                    start = time.perf_counter()
                    (results,) = translator.translate([[pair.source for pair in pairs]], options)
                    runs[kind].append((time.perf_counter() - start, [each.texts[0] for each in results]))
            for kind, (least, own) in ((kind, min(own)) for kind, own in runs.items()):
                seconds[kind] += least
                texts[kind] += own
        for kind, own in texts.items():
            bleu = corpus_bleu(*straightened([own]), straightened([references])).score
            print(f"{name}, {kind}: {seconds[kind]:.1f} s, BLEU {bleu:.2f}")
        print(f"{name}: {len(references)} segments, {seconds['with'] / seconds['without'] - 1:+.1%}", flush=True)


if __name__ == "__main__":
    main()
