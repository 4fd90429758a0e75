"""Turn the model-written documents in training/written/ into corpora for a recipe.

python training/written_documents.py runs/written

A line is one sentence: `English | German | French`. A blank line ends a document. `{a/b/c}` is a choice, and a document
has as many versions as its choices have parts: the first version takes the first part of each, and so on.
`[Es]` marks a pronoun that refers to no noun, and so stays the same after any context.
"""

import json
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from hf_mhnmt.atomic import write_file
from hf_mhnmt.corpora.records import Document, Pair
from hf_mhnmt.errors import InputError

FOLDER = Path(__file__).parent / "written"
LANGUAGES = ("en", "de", "fr")
CHOICE = re.compile(r"\{([^{}]*)\}")
MARK = re.compile(r"\[(\w+)\]")
RIVALS = {"Es": "Er", "es": "sie", "Il": "Elle", "il": "elle", "Ils": "Elles", "ils": "elles", "le": "la"}
CONTEXTS_A_SENTENCE = 10


def versions_of_documents(path: Path, language: str) -> Iterator[list[Document]]:
    numbered = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
    for has_text, group in groupby(numbered, lambda item: bool(item[1].strip())):
        if has_text:
            yield _versions(path, list(group), LANGUAGES.index(language))


def _versions(path: Path, lines: list[tuple[int, str]], column: int) -> list[Document]:
    count = 1
    for number, line in lines:
        if len(line.split(" | ")) != len(LANGUAGES) or re.search("[{}]", CHOICE.sub("", line)):
            raise InputError(f"{path}, line {number}: expected `English | German | French`, with braces in pairs.")
        for choice in CHOICE.findall(line):
            parts = choice.count("/") + 1
            if parts == 1 or count not in (1, parts):
                raise InputError(f"{path}, line {number}: {{{choice}}} does not have one part for each version.")
            count = parts
    rows = [line.split(" | ") for _, line in lines]
    return [[Pair(_chosen(row[0], index), _chosen(row[column], index)) for row in rows] for index in range(count)]


def _chosen(text: str, version: int) -> str:
    return " ".join(CHOICE.sub(lambda choice: choice[1].split("/")[version], text).split())


def contrasts(versions: list[Document]) -> Iterator[dict[str, Any]]:
    """An example for each sentence whose translation differs between versions though its English does not."""
    for document in versions:
        for index, pair in enumerate(document):
            rivals = [
                other for other in versions if other[index].source == pair.source and other[:index] != document[:index]
            ]
            if incorrect := sorted({other[index].target for other in rivals} - {pair.target}):
                yield {
                    "source_context": [earlier.source for earlier in document[:index]],
                    "source": pair.source,
                    "target_context": [earlier.target for earlier in document[:index]],
                    "correct": pair.target,
                    "incorrect": incorrect,
                }


def after_unrelated_nouns(sentences: Document, examples: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each sentence with a marked pronoun, after the contexts of several `examples`."""
    rng = random.Random(0)
    for source, target in sentences:
        for example in rng.sample(examples, CONTEXTS_A_SENTENCE) if MARK.search(target) else ():
            rival = MARK.sub(lambda mark: RIVALS[mark[1]], target)
            yield example | {"source": source, "correct": MARK.sub(r"\1", target), "incorrect": [rival]}


def plain_sentences(versions: list[Document]) -> Iterator[Pair]:
    """One version of each sentence that can be translated alone."""
    for pairs in zip(*versions, strict=True):
        if len({pair.source for pair in pairs}) >= len({pair.target for pair in pairs}):
            yield pairs[0]


def corpora(language: str) -> dict[str, list[dict[str, Any]]]:
    """By the first word of a file's name: contrastive examples if it has choices, and otherwise its documents.

    `sentences` has the plain sentences of the files with choices, and `impersonal` borrows the contexts of `things`.
    """

    def row(pair: Pair) -> dict[str, Any]:
        return {"translation": {"en": pair.source, language: pair.target}}

    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for path in sorted(FOLDER.glob("*.txt")):
        name, documents = path.stem.partition("-")[0], list(versions_of_documents(path, language))
        if name == "impersonal":
            impersonal = [pair for (only,) in documents for pair in only]
        elif any(len(versions) > 1 for versions in documents):
            rows[name] += [example for versions in documents for example in contrasts(versions)]
            rows["sentences"] += [row(pair) for versions in documents for pair in plain_sentences(versions)]
        else:
            numbered = enumerate(documents)
            rows[name] += [{"doc_id": f"{path.stem}-{i}", **row(pair)} for i, (only,) in numbered for pair in only]
    return rows | {"impersonal": list(after_unrelated_nouns(impersonal, rows["things"]))}


def main(output: Path) -> None:
    for language in LANGUAGES[1:]:
        for name, rows in corpora(language).items():
            lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            write_file(output / f"{name}.en-{language}.jsonl", lines.encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
