"""Corpora made of objects with named fields: JSON Lines, Parquet and data sets on the Hub."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...documents.headers import find_columns, is_document_heading
from ...errors import InputError
from ..records import ContrastiveExample, Pair, Row
from .lines import TextFile, line_error

HUB_PREFIX = "hf:"
_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass
class Record:
    """One object. The `line` of Parquet or of a Hub data set is its row."""

    corpus: object
    line: int
    fields: dict[str, Any]

    def row(self, languages: tuple[str, str]) -> Row:
        nested = self.fields.get("translation")
        texts = Record(self.corpus, self.line, nested) if isinstance(nested, dict) else self
        names = tuple(texts.fields)
        columns, key = _find_fields(names, tuple(self.fields), languages)
        if columns is None:
            raise self._error(f"expected the fields {' and '.join(languages)}, and found {', '.join(names) or 'none'}")
        document = None if key is None or self.fields[key] is None else str(self.fields[key])
        return Row(self.line, document, Pair(texts._text(names[columns.source]), texts._text(names[columns.target])))

    def contrastive_example(self) -> ContrastiveExample:
        source_context, target_context, incorrect = map(self._texts, ("source_context", "target_context", "incorrect"))
        source, correct = self._text("source"), self._text("correct")
        for name, value in {"source": source, "correct": correct, "incorrect": incorrect}.items():
            if not value:
                raise self._error(f'"{name}" is missing or empty')
        if target_context and len(target_context) != len(source_context):
            raise self._error('"target_context" must be empty or as long as "source_context"')
        category = self.fields.get("category")
        category = None if category is None else self._whole(str(category), "category")
        return ContrastiveExample(source_context, source, target_context, correct, incorrect, category)

    def _text(self, name: str) -> str:
        if not isinstance(text := self.fields.get(name), str | None):
            raise self._error(f'"{name}" must be a string')
        return self._whole(text or "", name).strip()

    def _texts(self, name: str) -> list[str]:
        texts = self.fields.get(name) or []
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise self._error(f'"{name}" must be a list of strings')
        return [self._whole(text, name) for text in texts]

    def _whole(self, text: str, name: str) -> str:
        if half := _SURROGATE.search(text):
            raise self._error(
                f'"{name}" holds \\u{ord(half[0]):x}, a lone surrogate, which is only half of a character'
            )
        return text

    def _error(self, cause: str) -> InputError:
        return line_error(self.corpus, self.line, cause)


@lru_cache(maxsize=64)
def _find_fields(texts: tuple[str, ...], every: tuple[str, ...], languages: tuple[str, str]) -> tuple[Any, str | None]:
    return find_columns(texts, *languages), next(filter(is_document_heading, every), None)


def json_records(file: TextFile) -> Iterator[Record]:
    filled = ((line, text) for line, text in file.lines() if text.strip())
    for index, (line, text) in enumerate(filled):
        try:
            fields = json.loads(text)
        except (json.JSONDecodeError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            hint = "" if index else " (plain text needs a reference file)"
            raise line_error(file.path, line, f"expected a JSON object{hint}")
        yield Record(file.path, line, fields)


def parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = (fields for batch in file.iter_batches(4096) for fields in batch.to_pylist())
            yield from (Record(path, *row) for row in enumerate(rows, 1))
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}") from None


def hub_records(address: str) -> Iterator[Record]:
    """`hf:NAME`, `hf:NAME:SPLIT` or `hf:NAME:SUBSET:SPLIT`. The default split is `train`."""
    return (Record(address, *row) for row in enumerate(_hub_dataset(address), 1))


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
