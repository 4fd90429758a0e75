"""Corpora made of objects with named fields: JSON Lines, Parquet and data sets on the Hub."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from ...documents.headers import Columns, find_columns, is_document_heading
from ...errors import InputError
from ..records import ContrastiveExample, Pair, Row
from .lines import TextFile, line_error

HUB_PREFIX = "hf:"
_SURROGATE = re.compile(r"[\ud800-\udfff]")

Objects = Iterator[tuple[int, dict[str, Any]]]


def json_objects(file: TextFile) -> Objects:
    first = True
    for line, text in file.lines():
        if not text.strip():
            continue
        try:
            record = json.loads(text)
        except (json.JSONDecodeError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise line_error(file.path, line, "expected a JSON object" + " (plain text needs a reference file)" * first)
        first = False
        yield line, record


def parquet_objects(path: Path) -> Objects:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield from enumerate((record for batch in file.iter_batches(4096) for record in batch.to_pylist()), 1)
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}") from None


def hub_objects(address: str) -> Objects:
    """`hf:NAME`, `hf:NAME:SPLIT` or `hf:NAME:SUBSET:SPLIT`. The default split is `train`."""
    return enumerate(_hub_dataset(address), 1)


def hub_fingerprint(address: str) -> list[object]:
    dataset = _hub_dataset(address)
    return [len(dataset), dataset.cache_files]  # the cache's paths hold the revision


@lru_cache(maxsize=8)
def _hub_dataset(address: str) -> Any:
    import datasets

    name, *rest = address.removeprefix(HUB_PREFIX).split(":", 2)
    try:
        return datasets.load_dataset(name, rest[0] if len(rest) == 2 else None, split=rest[-1] if rest else "train")
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        raise InputError(f"Cannot load the data set {address}: {' '.join(str(error).split())}") from None


class ObjectReader:
    """`name` is for messages. A `line` of Parquet or of a Hub data set is its row."""

    def __init__(self, name: str, objects: Callable[[], Objects], languages: tuple[str, str]) -> None:
        self.name = name
        self.objects = objects
        self.languages = languages

    def is_contrastive(self) -> bool:
        return any("correct" in record for _, record in islice(self.objects(), 1))

    def rows(self) -> Iterator[Row]:
        for line, record in self.objects():
            texts = record["translation"] if isinstance(record.get("translation"), dict) else record
            names = tuple(texts)
            columns, document = _fields(names, tuple(record), self.languages)
            if columns is None:
                wanted = " and ".join(self.languages)
                raise line_error(
                    self.name, line, f"expected the fields {wanted}, and found {', '.join(texts) or 'none'}"
                )
            pair = Pair(self._text(texts, names[columns.source], line), self._text(texts, names[columns.target], line))
            yield Row(line, None if document is None or record[document] is None else str(record[document]), pair)

    def contrastive_examples(self) -> Iterator[ContrastiveExample]:
        for line, record in self.objects():
            source_context, target_context, incorrect = (
                self._texts(record, name, line) for name in ("source_context", "target_context", "incorrect")
            )
            source, correct = (self._text(record, name, line) for name in ("source", "correct"))
            for name, value in {"source": source, "correct": correct, "incorrect": incorrect}.items():
                if not value:
                    raise line_error(self.name, line, f'"{name}" is missing or empty')
            if target_context and len(target_context) != len(source_context):
                raise line_error(self.name, line, '"target_context" must be empty or as long as "source_context"')
            category = record.get("category")
            category = None if category is None else self._whole(str(category), "category", line)
            yield ContrastiveExample(source_context, source, target_context, correct, incorrect, category)

    def _text(self, record: dict[str, Any], name: str, line: int) -> str:
        if not isinstance(record.get(name), str | None):
            raise line_error(self.name, line, f'"{name}" must be a string')
        return self._whole(record.get(name) or "", name, line).strip()

    def _texts(self, record: dict[str, Any], name: str, line: int) -> list[str]:
        texts = record.get(name) or []
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise line_error(self.name, line, f'"{name}" must be a list of strings')
        return [self._whole(text, name, line) for text in texts]

    def _whole(self, text: str, name: str, line: int) -> str:
        if half := _SURROGATE.search(text):
            cause = f'"{name}" holds \\u{ord(half[0]):x}, a lone surrogate, which is only half of a character'
            raise line_error(self.name, line, cause)
        return text


@lru_cache(maxsize=64)
def _fields(
    texts: tuple[str, ...], record: tuple[str, ...], languages: tuple[str, str]
) -> tuple[Columns | None, str | None]:
    return find_columns(texts, *languages), next(filter(is_document_heading, record), None)
