"""Copy the corpora that the bundled models' adapters learn from, without the sentences that say du or tu.

python training/polite_sentences.py runs/written $MHNMT_DATA runs/polite

A sentence alone seldom tells how to address the listener. Adapters that have seen both forms pick one at random for
each sentence, so they see only the polite one, which t5-small prefers too.
"""

import json
import re
import sys
from pathlib import Path

from hf_mhnmt.atomic import write_file
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.records import Pair

WRITTEN = ("concise", "prose", "spoken", "news", "everyday", "sentences")
PUBLIC = {"de": ("msctd", "contrapro", "bcontrast"), "fr": ()}
FAMILIAR = {"de": r"(?i)\b(du|dich|dir|dein\w*|euch|eue?r\w?\w?)\b", "fr": r"(?i)\b(tu|te|toi|ton|ta|tes)\b|\bt['’]"}
POLITE_OR_IMPERSONAL = {"de": r"\b(Sie|Ihnen|Ihre?[mnrs]?|[Mm]an)\b", "fr": r"(?i)\b(vous|votre|vos|on|\w+ez)\b"}
VERB = re.compile(r"\b(?:I|[Ww]e|[Yy]ou|[Tt]hey)(?:'ll| will| can| could| must| should) (\w+)")
OPENING = re.compile(r"(?:^|[.!?] )\W*(\w+)")


def polite(pairs: list[Pair], language: str) -> list[Pair]:
    """An order has no pronoun to tell by. It is known by its first word, which elsewhere follows "we will"."""
    openings = {verb for pair in pairs for verb in VERB.findall(pair.source)} | {"please", "don"}

    def addresses(source: str) -> bool:
        return bool(re.search(r"(?i)\byou", source) or openings & set(OPENING.findall(source.lower())))

    return [
        pair
        for pair in pairs
        if not re.search(FAMILIAR[language], pair.target)
        and (re.search(POLITE_OR_IMPERSONAL[language], pair.target) or not addresses(pair.source))
    ]


def main(written: Path, data: Path, output: Path) -> None:
    for language, public in PUBLIC.items():
        paths = {name: written / f"{name}.en-{language}.jsonl" for name in WRITTEN}
        paths |= {name: data / name / f"train.en-{language}.jsonl.gz" for name in public}
        for name, path in paths.items():
            pairs = [pair for document in Corpus(path, "en", language).documents() for pair in document]
            rows = ({"translation": {"en": pair.source, language: pair.target}} for pair in polite(pairs, language))
            lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            write_file(output / f"{name}.en-{language}.jsonl", lines.encode())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
