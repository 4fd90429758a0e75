"""How many of a glossary's terms are used, and what that does to chrF.

    python benchmarks/terms.py --to de [--model M] [--most N] [--changes FILE]

Each row of terminology/validation under $MHNMT_DATA has its own glossary, and is translated with and without it.
"""

import argparse
import gzip
import json
import os
from pathlib import Path

from quality import sample
from sacrebleu import corpus_chrf

from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.translation.wishes.terms_in_text import count_uses


def batches(rows: list[dict]) -> list[list[dict]]:
    """Rows can share a glossary if none seems to have a term that is only another's."""

    def disturbs(row: dict, other: dict) -> bool:
        source = other["translation"]["en"].lower()
        return any(term[:4].lower() in source and [term, given] not in other["terms"] for term, given in row["terms"])

    found: list[list[dict]] = []
    for row in rows:
        fitting = (each for each in found if not any(disturbs(row, other) or disturbs(other, row) for other in each))
        if (batch := next(fitting, None)) is None:
            found.append(batch := [])
        batch.append(row)
    return found


def summary(rows: list[dict], name: str, language: str) -> str:
    terms = [(term, row[name]) for row in rows for _, term in row["terms"]]
    exact = sum(term.lower() in text.lower() for term, text in terms)
    used = sum(count_uses(term, text, language) > 0 for term, text in terms)
    chrf = corpus_chrf([row[name] for row in rows], [[row["translation"][language] for row in rows]]).score
    return f"{name}: of {len(terms)} terms, {used} in some form and {exact} letter for letter; chrF {chrf:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_options(parser)
    parser.add_argument("--most", type=int, help="rows, evenly spread")
    parser.add_argument("--changes", type=Path, help="write the rows that the glossary changed to this file")
    arguments = parser.parse_args()
    translator, options = open_translator(arguments), options_of(arguments)
    with gzip.open(Path(os.environ["MHNMT_DATA"], f"terminology/validation.en-{arguments.target}.jsonl.gz")) as file:
        rows = sample(list(map(json.loads, file)), arguments.most)

    def translate(rows: list[dict], name: str, glossary: dict | None) -> None:
        results = translator.translate([[row["translation"]["en"]] for row in rows], options.updated(glossary=glossary))
        for row, (result,) in zip(rows, results, strict=True):
            row[name] = result.texts[0]
            row["warnings"] = [
                each for sentence in result.sentences for each in sentence.warnings if "glossary" in each
            ]

    translate(rows, "without", None)
    for batch in batches(rows):
        translate(batch, "with", dict(pair for row in batch for pair in row["terms"]))
    print(*(summary(rows, name, arguments.target) for name in ("without", "with")), sep="\n")
    changed = [row for row in rows if row["with"] != row["without"] or row["warnings"]]
    print(f"{len(rows)} rows, {len(changed)} changed, {sum(bool(row['warnings']) for row in rows)} with a warning")
    if arguments.changes:
        write_file(arguments.changes, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in changed).encode())


if __name__ == "__main__":
    main()
