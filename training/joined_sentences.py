"""Join sentences to those before them, as guidance does, so that the adapters learn what such a reading should yield.

python training/joined_sentences.py runs/written runs/polite runs/joined

A contrastive example becomes one long sentence whose contested words the earlier part decides. Ordinary sentences are
joined in twos, which teaches that the rest of a translation stays as it would be alone.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_mhnmt.atomic import write_file
from hf_mhnmt.corpora.corpus import Corpus

CONTRASTIVE = ("things", "impersonal", "people", "words", "senses", "genders")
ORDINARY = ("concise", "prose", "spoken", "news", "everyday")
MOST_CONTEXT_WORDS = 24
MOST_JOINED_WORDS = 32


def joined_contrasts(corpus: Corpus) -> Iterator[dict[str, Any]]:
    for example in corpus.contrastive_examples():
        sources, targets = " ".join(example.source_context), " ".join(example.target_context)
        if len(sources.split()) <= MOST_CONTEXT_WORDS:
            yield {
                "source_context": [],
                "source": f"{sources} {example.source}",
                "target_context": [],
                "correct": f"{targets} {example.correct}",
                "incorrect": [f"{targets} {rival}" for rival in example.incorrect],
            }


def some_in_twos(corpus: Corpus) -> Iterator[dict[str, Any]]:
    """Every sentence once. Of each four, the first two are joined if they are short."""
    pairs = [pair for document in corpus.documents() for pair in document]
    for start in range(0, len(pairs), 4):
        two, rest = pairs[start : start + 2], pairs[start + 2 : start + 4]
        joined = [" ".join(side) for side in zip(*two, strict=True)]
        for pair in ([joined] if len(joined[0].split()) <= MOST_JOINED_WORDS else two) + rest:
            yield {"translation": dict(zip(corpus.languages, pair, strict=True))}


def main(written: Path, polite: Path, output: Path) -> None:
    for language in ("de", "fr"):
        for folder, names, rows in ((written, CONTRASTIVE, joined_contrasts), (polite, ORDINARY, some_in_twos)):
            for file in (f"{name}.en-{language}.jsonl" for name in names):
                corpus = Corpus(folder / file, "en", language)
                write_file(
                    output / file, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows(corpus)).encode()
                )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
