"""JSON Lines, CSV and TSV. Each row is copied as it was written, with one more field, so no value can change."""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...corpora.readers.lines import MAX_LINE_LENGTH, TextFile, line_error, open_bytes
from ...documents.encodings import Decoded, marked_encoding
from ...documents.tables import SEPARATORS, TOP_ROWS
from ...errors import InputError
from .cells import Cell, Fields

MOST_NAMES = 1000  # that are remembered of a file whose rows all have other keys

# A spreadsheet looks past spaces and quotation marks. A signed number is no formula.
_FORMULA = re.compile(r"(?![-+]\d+([.,]\d+)?\Z)[\s\"]*[-+=@－＋＝＠]")
_NEEDS_QUOTING = re.compile(f'[{SEPARATORS}"\r\n]')
_ESCAPED_CELL = re.compile(r'"[^"]*(""[^"]*)+"')
# Numbers stay as they are written, and NaN is how pandas marks an empty cell.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)


class _Lines:
    """A file's lines with their own endings."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.file = TextFile(path, encoding)
        deque(self.file.lines(), maxlen=0)  # refuses bad bytes, and what is past a limit
        with open_bytes(path) as stream:
            self.encode = Decoded("", marked_encoding(stream.read(4))).encode

    def __iter__(self) -> Iterator[str]:
        with open_bytes(self.file.path) as stream:
            text = io.TextIOWrapper(stream, self.file.encoding, newline="")
            yield from (line.removeprefix("\ufeff") for line in islice(text, 1))
            yield from text


class JsonLines:
    def __init__(self, path: Path, fields: Fields, encoding: str | None) -> None:
        self.path, self.lines = path, _Lines(path, encoding)
        names: dict[str, None] = {}
        for _, _, row in self._rows():
            names |= {name: None for name in row or () if len(names) < MOST_NAMES or name in fields}
        self.fields = fields.among(names, path)

    def cells(self) -> Iterator[Cell]:
        return (self.fields.cell(row, place) for place, _, row in self._rows() if row)

    def with_translations(self, translations: Iterator[str]) -> Iterator[bytes]:
        def extended(place: str, line: str, row: dict[str, Any]) -> str:
            added = {self.fields.added: self.fields.cell(row, place).translation(translations)}
            end = line.rindex("}")
            return line[:end] + ", " * bool(row) + json.dumps(added, ensure_ascii=False)[1:-1] + line[end:]

        rows = self._rows()
        return self.lines.encode(line if row is None else extended(place, line, row) for place, line, row in rows)

    def _rows(self) -> Iterator[tuple[str, str, dict[str, Any] | None]]:
        """A blank line or a `null` has no fields."""
        for number, line in enumerate(self.lines, 1):
            try:
                row = _JSON.decode(line.strip().removeprefix("\ufeff") or "null")  # joined files have several marks
                row = None if row is None else dict(_flattened(row))
            except (ValueError, AttributeError, RecursionError):
                raise line_error(self.path, number, "expected a JSON object") from None
            yield f"{self.path}, line {number}", line, row


def _flattened(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if value and isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


class _Row(NamedTuple):
    line: int
    written: str
    cells: list[str]  # none on a blank line


class Spreadsheet:
    """The header is the first row that names the text's column. Titles above it are copied."""

    def __init__(self, path: Path, fields: Fields, encoding: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
        self.path, self.lines = path, _Lines(path, encoding)
        self.titles, self.separator = self._find_header(fields.text)
        self.is_quoted = self.separator != "\t" or self._tabs_are_quoted()
        self.header = [name.strip() for row in islice(self._rows(self.is_quoted), 1) for name in row.cells]
        self.fields = fields.among(self.header, path)

    def cells(self) -> Iterator[Cell]:
        return (self._cell(row) for row in islice(self._rows(self.is_quoted), 1, None) if row.cells)

    def with_translations(self, translations: Iterator[str]) -> Iterator[bytes]:
        rows = self._rows(self.is_quoted)
        header = self._extended(next(rows), self.fields.added)
        body = (
            self._extended(row, self._cell(row).translation(translations) or "") if row.cells else row.written
            for row in rows
        )
        return self.lines.encode(chain(islice(self.lines, self.titles), [header], body))

    def _find_header(self, name: str) -> tuple[int, str]:
        """How many lines are above it, and its separator. If no row has `name`, it is the widest."""
        usual = "," if ".csv" in self.path.name.lower() else "\t"
        readings = [
            (index, separator, [cell.strip() for cell in next(_reader([line], separator, strict=False))])
            for index, line in enumerate(islice(self.lines, TOP_ROWS))
            for separator in (usual, *SEPARATORS)
        ]
        if not readings:
            raise InputError(f"{self.path} is empty.")
        first = next((index for index, _, cells in readings if name in cells), None)
        named = [each for each in readings if each[0] == first and name in each[2]]
        by_usual = [each for each in readings if each[1] == usual or not each[0]]
        index, separator, header = max(named or by_usual, key=lambda each: len(each[2]))
        # A title has fewer cells. Under a row that is as full, `name` is only some cell's value.
        as_full = (i for i, own, cells in readings if own == separator and _filled(cells) >= _filled(header))
        return min(index, next(as_full)), separator

    def _tabs_are_quoted(self) -> bool:
        """In TSV a quotation mark is ordinary text, unless the file shows a spreadsheet's quoting."""
        header = next(self._rows(is_quoted=False))
        shows_quoting = '"' in header.written or any(
            len(row.cells) not in (0, len(header.cells)) or any(map(_ESCAPED_CELL.fullmatch, row.cells))
            for row in self._rows(is_quoted=False)
        )
        try:
            deque(self._rows(is_quoted=True), maxlen=0)
        except InputError:
            return False
        return shows_quoting

    def _rows(self, is_quoted: bool) -> Iterator[_Row]:
        """From the header on."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in islice(self.lines, self.titles, None):
                taken.append(line)
                yield line

        number = self.titles + 1
        try:
            for cells in _reader(lines(), self.separator, quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE):
                yield _Row(number, "".join(taken), cells)
                number += len(taken)
                taken.clear()
        except csv.Error:
            cause = "a quoted cell is not closed, or goes on after the end of its quotation"
            raise line_error(self.path, number, cause) from None

    def _cell(self, row: _Row) -> Cell:
        if len(row.cells) > len(self.header):
            cause = f"this row has {len(row.cells)} cells, and the header {len(self.header)}"
            raise line_error(self.path, row.line, cause)
        return self.fields.cell(dict(zip(self.header, row.cells, strict=False)), f"{self.path}, line {row.line}")

    def _extended(self, row: _Row, text: str) -> str:
        text = "'" + text if _FORMULA.match(text) else text
        if not self.is_quoted:
            text = re.sub(r"[\t\r\n]", " ", text)
        elif _NEEDS_QUOTING.search(text):
            text = '"' + text.replace('"', '""') + '"'
        content = row.written.rstrip("\r\n")
        return content + self.separator * (1 + len(self.header) - len(row.cells)) + text + row.written[len(content) :]


def _reader(lines: Iterable[str], separator: str, strict: bool = True, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict, **dialect)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
