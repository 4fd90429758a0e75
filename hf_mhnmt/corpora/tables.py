"""TSV and CSV, as programs write them and as spreadsheets save them."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import islice

from ..errors import InputError
from .lines import MAX_LINE_LENGTH, TextFile, line_error
from .records import Pair, Row, document_column, find_columns

logger = logging.getLogger(__name__)

SEPARATORS = "\t,;|"
HEADER_SEARCH_LINES = 50


class Table:
    """The header is the first row that names both languages. Without one, two columns are source and target."""

    def __init__(self, file: TextFile, languages: tuple[str, str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
        self.file = file
        self.header: list[str] = []
        self.header_line = 0
        self.positions: tuple[int, int, int | None] = (0, 1, None)
        self.width = 2
        top = [(number, text) for number, text in islice(file.lines(), HEADER_SEARCH_LINES) if text.strip()]
        if not top:
            raise InputError(f"{file.path} is empty.")
        self.separator = self._find_header(top, languages) or self._two_columns(top, languages)
        self.quoted = self._uses_quoting(top)

    def rows(self) -> Iterator[Row]:
        source, target, document = self.positions
        name = None
        for line, cells in self._cells(self.quoted):
            cells = [re.sub(r"\s*\n\s*", " ", cell).strip() for cell in cells]
            if any(cells[self.width :]):
                raise line_error(self.file.path, line, f"this row has {len(cells)} cells, and the table {self.width}")
            cells = (cells + [""] * self.width)[: self.width]
            if any(cells) and cells != self.header:  # joined files repeat their header
                name = None if document is None else cells[document] or name  # merged cells name it only once
                yield Row(line, name, Pair(cells[source], cells[target]))

    def _find_header(self, top: list[tuple[int, str]], languages: tuple[str, str]) -> str | None:
        for number, text in top:
            for separator in SEPARATORS:
                names = [name.strip() for name in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
                if columns := find_columns(names, languages):
                    self.header, self.header_line, self.width = names, number, len(names)
                    document = names.index(columns.document) if columns.document else None
                    self.positions = (names.index(columns.source), names.index(columns.target), document)
                    return separator
        return None

    def _two_columns(self, top: list[tuple[int, str]], languages: tuple[str, str]) -> str:
        number, text = top[0]
        separator = "\t" if "\t" in text else next((s for s in ";|," if all(s in line for _, line in top[:3])), ",")
        cells = text.split("\t") if separator == "\t" else next(csv.reader([text], delimiter=separator))
        codes = all(re.fullmatch(r"[a-z]{2}([-_]\w+)?", cell.strip(), re.I) for cell in cells)
        if len(cells) != 2 or codes or document_column(cells):
            cause = f"expected a header with the columns {' and '.join(languages)}, and doc_id to mark documents"
            raise line_error(self.file.path, number, cause)
        logger.warning(f"{self.file.path} has no header. Taking its columns as {' and '.join(languages)}.")
        return separator

    def _uses_quoting(self, top: list[tuple[int, str]]) -> bool:
        """Whether quotation marks enclose cells or are plain text. CSV is usually quoted and TSV usually is not."""
        if '"' in dict(top).get(self.header_line, ""):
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
            return plain_misfits > 0 and self.separator != "\t"  # then reading reports the broken quotation
        return self.separator != "\t" or (not swallows_tabs and (escapes or quoted_misfits < plain_misfits))

    def _misfits(self, cells: list[str]) -> bool:
        return len(cells) != self.width and bool("".join(cells).strip())

    def _cells(self, quoted: bool) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, each with the line that it starts on."""
        lines = islice(self.file.lines(), self.header_line, None)
        if not quoted:
            yield from ((number, text.split(self.separator)) for number, text in lines)
            return
        reader = csv.reader(
            (text + "\n" for _, text in lines), delimiter=self.separator, strict=True, skipinitialspace=True
        )
        line = self.header_line + 1
        try:
            for cells in reader:
                yield line, cells
                line = self.header_line + reader.line_num + 1
        except csv.Error:
            raise line_error(self.file.path, line, "a quoted cell is not closed properly") from None
