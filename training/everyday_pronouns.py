"""Make contrastive examples of the pronouns in ordinary documents.

python training/everyday_pronouns.py $MHNMT_DATA runs/everyday

Published contrastive sets hold only pronouns that refer to a noun, with as many of each gender. A model that sees no
others turns "es", "il" and "ils" into whatever agrees with a noun nearby. These have the shares of real text.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_mhnmt.atomic import write_file
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.records import Document
from hf_mhnmt.corpora.windows import document_windows

CORPORA = {"de": ("bcontrast", "msctd", "europarl"), "fr": ("diabla", "scat", "europarl")}
# By the English pronoun: its translations, each with a rival. "Sie" is left out, as it is also "you" and "they".
RIVALS = {
    "de": {"it": {"es": "er", "er": "es", "ihn": "es"}},
    "fr": {"it": {"il": "elle", "elle": "il"}, "they": {"ils": "elles", "elles": "ils"}},
}
PERSON = re.compile(r"\b(he|him|she|her)\b", re.I)
MOST_WORDS, MOST_CONTEXT_WORDS, WINDOW = 20, 70, 3


def with_rival_pronouns(source: str, target: str, language: str) -> str:
    """The `target` as it is, if no pronoun of it is sure to stand for "it" or "they"."""
    words = set() if PERSON.search(source) else set(re.findall(r"\w+", source.lower()))
    rivals = {k: v for english, forms in RIVALS[language].items() if english in words for k, v in forms.items()}
    rivals |= {form.capitalize(): rival.capitalize() for form, rival in rivals.items()}
    return re.sub(r"\w+", lambda word: rivals.get(word[0], word[0]), target)


def examples(document: Document, language: str) -> Iterator[dict[str, Any]]:
    for source, target, context, _ in document_windows(document, WINDOW):
        sources, rival = [pair.source for pair in context], with_rival_pronouns(source, target, language)
        if (
            rival != target
            and len(source.split()) <= MOST_WORDS
            and 0 < len(" ".join(sources).split()) <= MOST_CONTEXT_WORDS
        ):
            yield {
                "source_context": sources,
                "source": source,
                "target_context": [pair.target for pair in context],
                "correct": target,
                "incorrect": [rival],
            }


def main(data: Path, output: Path) -> None:
    for language, names in CORPORA.items():
        for name in names:
            corpus = Corpus(data / name / f"train.en-{language}.jsonl.gz", "en", language)
            # The last line of a SCAT document is the balanced example itself.
            documents = (document[:-1] if name == "scat" else document for document in corpus.documents())
            rows = (row for document in documents for row in examples(document, language))
            lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            write_file(output / f"{name}.en-{language}.jsonl", lines.encode())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
