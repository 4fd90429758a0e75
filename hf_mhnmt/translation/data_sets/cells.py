"""What is read of a row: its text and its document."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import regex

from ...documents.headers import is_document_heading
from ...errors import InputError

MOST_LISTED = 20
SAMPLE_ROWS = 200

_SURROGATE = regex.compile(r"\p{Cs}")


class Cell(NamedTuple):
    place: str  # for messages, such as "reviews.csv, line 7"
    document: object  # a row with none is a document of its own
    text: str | None

    @property
    def has_text(self) -> bool:
        return bool(self.text and not self.text.isspace())

    def translation(self, translations: Iterator[str]) -> str | None:
        """`translations` has one for each cell with text. A null or blank cell stays as it is."""
        return next(translations) if self.has_text else self.text


class Survey(NamedTuple):
    """Of the cells that have text."""

    rows: int
    checksum: str
    sample: list[Cell]

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Survey":
        """This reads them all, so that a bad row stops a run before any work."""
        rows, digest, sample = 0, hashlib.sha256(), []
        for cell in filter(lambda cell: cell.has_text, cells):
            digest.update(repr((cell.document, cell.text)).encode())
            if (rows := rows + 1) <= SAMPLE_ROWS:
                sample.append(cell)
        return cls(rows, digest.hexdigest(), sample)


class Fields(NamedTuple):
    """The names of the text, of its translation and of the document id. A dot leads into a nested field."""

    text: str
    added: str
    document: str | None

    @classmethod
    def of(cls, text: str, language: str, document: str | None) -> "Fields":
        return cls(text, f"{text}_{language}", document)

    def among(self, names: Iterable[str], where: object) -> "Fields":
        """Checked against a data set's `names`, and with its document id if it has one of the usual name."""
        names = list(names)
        for name in [self.text, self.document] if self.document else [self.text]:
            if name not in names:
                listed = ", ".join(map(repr, names[:MOST_LISTED])) + ", ..." * (len(names) > MOST_LISTED)
                raise InputError(f"{where} has no field {name!r}. It has {listed or 'none'}.")
            if names.count(name) > 1:
                raise InputError(f"{where} has two fields called {name!r}.")
        if self.added in names:
            raise InputError(f"{where} already has a field {self.added!r}. Rename or remove it first.")
        usual = (name for name in names if name != self.text and is_document_heading(name))
        return self._replace(document=self.document or next(usual, None))

    def cell(self, row: Mapping[str, Any], place: str) -> Cell:
        text, document = row.get(self.text), row.get(self.document) if self.document else None
        if not isinstance(text, str | None):
            raise InputError(f"{place}: {self.text!r} is of type {type(text).__name__}, and only text is translated.")
        if text and _SURROGATE.search(text):
            raise InputError(f"{place}: {self.text!r} holds a lone surrogate, which is only half of a character.")
        return Cell(place, None if document == "" else document, text)
