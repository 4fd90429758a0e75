"""TSV and CSV of a source and a target, as programs write them and as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .headers import Columns, find_columns, is_document_heading, is_header

SEPARATORS = "\t;|,"  # the rarest in text comes first
_ANY_SEPARATOR = re.compile(f"[{SEPARATORS}]")
TOP_ROWS = 50  # where a header may be
MAX_CELL_LENGTH = 1_000_000

Line = tuple[int, str]


class TableRow(NamedTuple):
    line: int
    source: str
    target: str
    document: str  # empty if the row names none


class Table:
    """The header says which columns to read. Without one, two columns are source and target.

    Args:
        lines: Gives the numbered lines afresh on each call.
        holds_sentences: Whether quotation marks around a cell may be part of its text.
    """

    def __init__(
        self, path: Path, lines: Callable[[], Iterator[Line]], languages: tuple[str, str | None], holds_sentences: bool
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
        self.path = path
        self.lines = lines
        self.languages = languages
        self.header: list[str] = []
        self.header_line = 0
        top = list(islice(((number, text) for number, text in lines() if text.strip()), TOP_ROWS))
        self.separator = self._likeliest_separator()
        self.columns = self._read_header(top) or self._first_two_columns(top)
        self.width = len(self.header) or self.columns.target + 1
        self.quoted = '"' in dict(top).get(self.header_line, "") or self._uses_quoting(holds_sentences)

    def rows(self) -> Iterator[TableRow]:
        document = next((column for column, name in enumerate(self.header) if is_document_heading(name)), None)
        for line, cells in self._cells(self.quoted):
            cells = [" ".join(filter(None, map(str.strip, cell.split("\n")))) for cell in cells]
            if not self.header and any(cells[: self.columns.source] + cells[self.width :]):
                raise self._unclear(line, cells)
            if any(cells[self.width :]):
                raise self._error(line, f"this row has {len(cells)} cells, and the table {self.width}")
            cells = (cells + [""] * self.width)[: self.width]
            if any(cells) and cells != self.header:  # joined files repeat their header
                name = "" if document is None else cells[document]
                yield TableRow(line, cells[self.columns.source], cells[self.columns.target], name)

    def _likeliest_separator(self) -> str:
        # csv.Sniffer needs as many separators on every line, which titles and rows with no target break.
        separated = list(islice((text for _, text in self.lines() if _ANY_SEPARATOR.search(text)), TOP_ROWS))
        with_tabs = sum("\t" in text for text in separated)
        if with_tabs > (0 if ".tsv" in self.path.name.lower() else len(separated) / 2):
            return "\t"
        unquoted = [re.sub(r'"[^"]*"', "", text) for text in separated]
        return max(SEPARATORS, key=lambda separator: sum(separator in text for text in unquoted))

    def _read_header(self, top: list[Line]) -> Columns | None:
        for number, text in top:
            for separator in SEPARATORS:
                if separator not in text or len(cells := _split(text, separator)) < 2:
                    continue
                if (columns := find_columns(cells, *self.languages)) and self._heads_the_table(top, number, separator):
                    self.header, self.header_line, self.separator = cells, number, separator
                    return columns
        rows = [(number, _split(text, self.separator)) for number, text in top]
        for index, (number, cells) in enumerate(row for row in rows if _filled(row[1]) > 1):
            if is_header(cells, *self.languages, is_first=index == 0):
                raise self._unclear(number, cells)
        return None

    def _heads_the_table(self, top: list[Line], line: int, separator: str) -> bool:
        """Whether a row that reads as a header is one, rather than a title or a row of the table."""
        cells = _split(dict(top)[line], separator)
        above = [_split(text, separator) for number, text in top if number < line]
        full = [row for row in above if _filled(row) >= _filled(cells)]
        if full and is_header(full[0], *self.languages, is_first=False):
            return False  # an unusable header is not a title
        below = [text for number, text in top if number > line]
        separates_rows = separator == self.separator or not below or any(separator in text for text in below)
        return separates_rows and (not full or is_header(cells, *self.languages, is_first=False))

    def _first_two_columns(self, top: list[Line]) -> Columns:
        rows = (_split(text, self.separator) for _, text in top)
        margin = min((column for cells in rows for column, cell in enumerate(cells) if cell), default=0)
        return Columns(margin, margin + 1)

    def _uses_quoting(self, holds_sentences: bool) -> bool:
        """Whether quotation marks enclose cells or are plain text. CSV is usually quoted and TSV usually is not."""
        is_csv = self.separator != "\t"
        if is_csv and not holds_sentences:
            return True
        plain_misfits, escapes = 0, False
        for _, cells in self._cells(quoted=False):
            plain_misfits += self._misfits(cells)
            escapes |= any(re.fullmatch(r'"[^"]*(""[^"]*)+"', cell) for cell in cells)
        quoted_misfits, swallows_tabs = 0, False
        try:
            for _, cells in self._cells(quoted=True):
                quoted_misfits += self._misfits(cells)
                swallows_tabs |= any("\t" in cell for cell in cells)
        except InputError:
            return plain_misfits > 0 and is_csv  # then reading reports the broken quotation
        return is_csv or (not swallows_tabs and (escapes or quoted_misfits < plain_misfits or not holds_sentences))

    def _misfits(self, cells: list[str]) -> bool:
        return len(cells) != self.width and bool("".join(cells).strip())

    def _cells(self, quoted: bool) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, each with the line that it starts on."""
        lines = islice(self.lines(), self.header_line, None)
        if not quoted:
            yield from ((number, text.split(self.separator)) for number, text in lines)
            return
        reader = csv.reader(
            (text.rstrip(" ") + "\n" for _, text in lines), delimiter=self.separator, strict=True, skipinitialspace=True
        )
        line = self.header_line + 1
        try:
            for cells in reader:
                yield line, cells
                line = self.header_line + reader.line_num + 1
        except csv.Error:
            raise self._error(line, "a quoted cell is not closed, or goes on after the end of its quotation") from None

    def _unclear(self, line: int, cells: list[str]) -> InputError:
        source, target = self.languages
        found = ", ".join(repr(cell[:40]) for cell in cells[:20] if cell)
        wanted = f"{source} and {target or 'the target language'}"
        return self._error(line, f"expected a header with the columns {wanted}, once each, and found {found}")

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}.")


def _split(text: str, separator: str) -> list[str]:
    cells = next(csv.reader([text[:MAX_CELL_LENGTH]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
