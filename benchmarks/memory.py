"""What a translation memory gains, and what a large one costs.

    python benchmarks/memory.py --to fr [--model M] [--most N] godot python_docs
    python benchmarks/memory.py --to fr --entries 100000 godot python_docs

Each name is a corpus under $MHNMT_DATA. Its validation split is translated with and without its train split as memory.
With --entries, no model is used: the train splits are varied until they fill a memory of that size, which is timed.
"""

import argparse
import json
import random
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from labels import as_strings, corpus_path, scores
from quality import sample

from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.translation.wishes.memory import load_memory, phrases_for


def pairs_of(name: str, language: str) -> list:
    return [pair for document in Corpus(corpus_path(name, language), "en", language).documents() for pair in document]


def gain(arguments: argparse.Namespace) -> None:
    translator, options = open_translator(arguments), options_of(arguments)
    for name in arguments.corpora:
        pairs = sample(pairs_of(f"{name}/validation", arguments.target), arguments.most)
        sources, references = map(list, zip(*pairs, strict=True))
        remembering = options.updated(memory=corpus_path(f"{name}/train", arguments.target))
        before, after = (scores(as_strings(translator, each, sources), references) for each in (options, remembering))
        print(f"{name}: {len(pairs)} segments, without memory {before}, with it {after}", flush=True)


def cost(arguments: argparse.Namespace) -> None:
    def split(name: str) -> list:
        return [pair for corpus in arguments.corpora for pair in pairs_of(f"{corpus}/{name}", arguments.target)]

    def timed(what: str, work, times: int = 1) -> None:
        start = time.process_time()
        work()
        print(f"{what}: {1000 * (time.process_time() - start) / times:.2f} ms", flush=True)

    train, queries = split("train"), [pair.source for pair in sample(split("validation"), arguments.most or 200)]
    choose, words = random.Random(0).choice, [word for pair in train for word in pair.source.split()]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.jsonl")
        rows = (
            {"en": f"{choose(words)} {source} {choose(words)}", arguments.target: target}
            for source, target in islice(cycle(train), arguments.entries)
        )
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        timed("reading", lambda: load_memory(path, "en", arguments.target))
        timed("opening again", lambda: load_memory(path, "en", arguments.target))
        memory = load_memory(path, "en", arguments.target)
    timed("the first search, which makes the index", lambda: phrases_for(queries[0], [memory]))
    timed("a search", lambda: [phrases_for(each, [memory], memory.similar(each, 1)) for each in queries], len(queries))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    add_model_options(parser)
    parser.add_argument("--most", type=int, help="segments of each corpus")
    parser.add_argument("--entries", type=int, help="time a memory of this size")
    arguments = parser.parse_args()
    (cost if arguments.entries else gain)(arguments)


if __name__ == "__main__":
    main()
