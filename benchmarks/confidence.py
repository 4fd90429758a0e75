"""How many of the sentences that are wrong in meaning stand among the least confident fifth.

    python benchmarks/confidence.py translate SHEET --to de [--model M] [--most 300]
    python benchmarks/confidence.py score SHEET NUMBER...

The first translates validation sentences of five kinds from $MHNMT_DATA. It prints them numbered and without their
scores, which go to the file SHEET. Read them, and give the second the numbers of those that are wrong in meaning.
"""

import argparse
import json
import os
from pathlib import Path

from quality import sample

from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.corpora.corpus import Corpus

KINDS = {"news": "wmt_news", "talks": "ted", "chat": "wmt_chat", "everyday": "tatoeba", "labels": "godot"}
PASSAGE = 3  # segments, so that most have context


def passages(name: str, target: str, segments: int) -> list[list[str]]:
    corpus = Corpus(Path(os.environ["MHNMT_DATA"], name, f"validation.en-{target}.jsonl.gz"), "en", target)
    documents = [[pair.source for pair in pairs] for pairs in corpus.documents()]
    size = min(PASSAGE, max(map(len, documents)))
    found = [own[start : start + size] for own in documents for start in range(0, len(own) - size + 1, size)]
    return sample(found, segments // size)


def translate(arguments: argparse.Namespace) -> None:
    translator, options, rows = open_translator(arguments), options_of(arguments), []
    each_kind = arguments.most // len(KINDS)
    for kind, name in KINDS.items():
        documents = translator.translate(passages(name, arguments.target, each_kind), options)
        sentences = [each for document in documents for segment in document for each in segment.sentences]
        rows += [{"kind": kind, **each._asdict()} for each in sample(sentences, each_kind)]
    arguments.sheet.write_text(json.dumps(rows))
    for number, row in enumerate(rows):
        print(f"{number} {row['source']} => {row['translation']}")


def score(arguments: argparse.Namespace) -> None:
    rows, wrong = json.loads(arguments.sheet.read_text()), set(arguments.numbers)
    order = sorted(range(len(rows)), key=lambda number: rows[number]["confidence"])
    for fifth in range(5):
        own = order[fifth * len(rows) // 5 : (fifth + 1) * len(rows) // 5]
        found, least, most = len(wrong & {*own}), rows[own[0]]["confidence"], rows[own[-1]]["confidence"]
        print(f"{least:.2f} to {most:.2f}: {found} of {len(own)} wrong, {found / len(wrong):.0%} of all {len(wrong)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("translate"), commands.add_parser("score")
    for command, run in ((first, translate), (second, score)):
        command.add_argument("sheet", type=Path)
        command.set_defaults(run=run)
    add_model_options(first)
    first.add_argument("--most", type=int, default=300, help="sentences")
    second.add_argument("numbers", type=int, nargs="+")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
