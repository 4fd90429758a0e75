"""Parallel documents and contrastive examples, from JSON Lines or from a pair of line-aligned files."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..languages import find_language
from .lines import read_lines

logger = logging.getLogger(__name__)


class Pair(NamedTuple):
    source: str
    target: str


Document = list[Pair]


class ContrastiveExample(NamedTuple):
    source_context: list[str]  # oldest first
    source: str
    target_context: list[str]  # as long as the source context, or empty
    correct: str
    incorrect: list[str]
    category: str | None


class _Row(NamedTuple):
    line: int
    document: object
    pair: Pair


@dataclass(frozen=True)
class Corpus:
    """JSON Lines at `path` or, with a `reference`, source lines at `path` and their translations there."""

    path: Path
    source_lang: str
    target_lang: str
    reference: Path | None = None

    def is_contrastive(self) -> bool:
        return self.reference is None and "correct" in next(self._records())[1]

    def check(self) -> None:
        """Read it all, so that a bad line stops a run before any work, and report rows that will be skipped."""
        if self.is_contrastive():
            sum(1 for _ in self.contrastive_examples())
            return
        total, skipped = 0, []
        for total, row in enumerate(self._rows(), 1):  # noqa: B007
            if not all(row.pair):
                skipped.append(row.line)
        if len(skipped) == total:
            raise InputError(f"{self.path} has no sentence pairs.")
        if skipped:
            logger.warning(
                f"{self.path}: skipping {len(skipped)} pairs with an empty side, the first on line {skipped[0]}."
            )

    def documents(self) -> Iterator[Document]:
        for _, rows in groupby(self._rows(), key=lambda row: row.document):
            if document := [row.pair for row in rows if all(row.pair)]:
                yield document

    def contrastive_examples(self) -> Iterator[ContrastiveExample]:
        for line, record in self._records():
            source_context, target_context, incorrect = (
                self._texts(record, name, line) for name in ("source_context", "target_context", "incorrect")
            )
            if not incorrect:
                raise self._error(line, '"incorrect" has no translations')
            if target_context and len(target_context) != len(source_context):
                raise self._error(line, '"target_context" must be empty or as long as "source_context"')
            source, correct = (self._text(record, name, line) for name in ("source", "correct"))
            category = None if record.get("category") is None else str(record["category"])
            yield ContrastiveExample(source_context, source, target_context, correct, incorrect, category)

    def _rows(self) -> Iterator[_Row]:
        return self._json_rows() if self.reference is None else self._aligned_rows(self.reference)

    def _json_rows(self) -> Iterator[_Row]:
        for line, record in self._records():
            translation = record.get("translation")
            if not isinstance(translation, dict):
                raise self._error(line, 'expected {"translation": {language: text, ...}} or a contrastive example')
            fields = (_field_for(lang, translation) for lang in (self.source_lang, self.target_lang))
            pair = Pair(*(self._text(translation, field, line) for field in fields))
            # A row with no id is a document of its own.
            yield _Row(line, object() if record.get("doc_id") is None else str(record["doc_id"]), pair)

    def _aligned_rows(self, reference: Path) -> Iterator[_Row]:
        # Blank lines at the end of a file are no part of it.
        counts = [
            max((n for n, text in read_lines(path) if text.strip()), default=0) for path in (self.path, reference)
        ]
        if counts[0] != counts[1]:
            raise InputError(
                f"{self.path} has {counts[0]} lines, but {reference} has {counts[1]}. They must be aligned."
            )
        document = 0
        for (line, source), (_, target) in zip(read_lines(self.path), read_lines(reference), strict=False):
            if source.strip() or target.strip():
                yield _Row(line, document, Pair(source.strip(), target.strip()))
            else:
                document += 1

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        empty = True
        for line, text in read_lines(self.path):
            if not text.strip():
                continue
            try:
                record = json.loads(text)
            except (json.JSONDecodeError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise self._error(
                    line, "expected a JSON object" + " (plain text needs a reference file beside it)" * empty
                )
            empty = False
            yield line, record
        if empty:
            raise InputError(f"{self.path} is empty.")

    def _text(self, record: dict[str, Any], name: str, line: int) -> str:
        if name not in record:
            raise self._error(line, f'there is no "{name}", only {", ".join(record) or "an empty object"}')
        if not isinstance(record[name], str | None):
            raise self._error(line, f'"{name}" must be a string')
        return (record[name] or "").strip()

    def _texts(self, record: dict[str, Any], name: str, line: int) -> list[str]:
        texts = record.get(name) or []
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise self._error(line, f'"{name}" must be a list of strings')
        return texts

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}.")


def _field_for(language: str, translation: dict[str, Any]) -> str:
    return find_language(language, translation) or language
