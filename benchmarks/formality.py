"""How well `--formality` is followed on CoCoA-MT, and what it does to BLEU.

    python benchmarks/formality.py --to de [--model M] [--most N] [--split train] [--changes FILE]

Matched accuracy is that of Nădejde et al. 2022: of the translations that have annotated phrases of just one
reference, the share that have the wanted one's. The baseline is the same translator without any formality.
"""

import argparse
import gzip
import json
import os
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import sacrebleu
from quality import sample

from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.translation.wishes import advisors

FORMS = ("formal", "informal")


def matched(translation: str, row: dict) -> tuple[str, ...]:
    words = set(translation.split())
    return tuple(form for form in FORMS if any(words >= set(phrase.split()) for phrase in row[f"{form}_phrases"]))


def scores(translations: list[str], rows: list[dict], form: str, language: str) -> str:
    counts = Counter(map(matched, translations, rows))
    references = [row["informal"] if form == "informal" else row["translation"][language] for row in rows]
    return (
        f"{counts[(form,)]} of {sum(counts[(each,)] for each in FORMS)} matched ({counts[FORMS]} both, "
        f"{counts[()]} neither), BLEU {sacrebleu.corpus_bleu(translations, [references]).score:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_options(parser)
    parser.add_argument("--most", type=int, help="segments, evenly spread")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--changes", type=Path, help="write the segments that a formality changed to this file")
    arguments = parser.parse_args()
    translator, options, language = open_translator(arguments), options_of(arguments), arguments.target
    with gzip.open(Path(os.environ["MHNMT_DATA"], f"cocoa/{arguments.split}.en-{language}.jsonl.gz")) as lines:
        rows = sample(list(map(json.loads, lines)), arguments.most)

    def translated(formality: str) -> list[str]:
        documents = [[row["translation"]["en"]] for row in rows]
        return [result.texts[0] for (result,) in translator.translate(documents, options.updated(formality=formality))]

    with patch.object(advisors, "formality_advisor", return_value=None):
        baseline = translated("auto")
    changes = []
    for form in FORMS:
        found = translated(form)
        print(f"{form}, {len(rows)} segments: {scores(found, rows, form, language)}")
        print(f"  without formality: {scores(baseline, rows, form, language)}", flush=True)
        changes += [f"{form}\t{old}\t{new}\n" for old, new in zip(baseline, found, strict=True) if old != new]
    if arguments.changes:
        write_file(arguments.changes, "".join(changes).encode())


if __name__ == "__main__":
    main()
