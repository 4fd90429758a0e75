"""A corpus in TSV or CSV."""

import logging
from collections.abc import Iterator

from ...documents.tables import Table
from ...errors import InputError
from ..records import Pair, Row
from .lines import TextFile

logger = logging.getLogger(__name__)


def is_table(file: TextFile, ending: str) -> bool:
    if ending in (".tsv", ".csv", ".tab"):
        return True
    # A spreadsheet's "Unicode text" ends in .txt.
    first = next((text for _, text in file.lines() if text.strip()), "")
    return "\t" in first and not first.lstrip().startswith("{")


def open_table(file: TextFile, languages: tuple[str, str]) -> Table:
    if not any(text.strip() for _, text in file.lines()):
        raise InputError(f"{file.path} is empty.")
    table = Table(file.path, file.lines, languages, holds_sentences=True)
    if not table.header:
        logger.warning(f"{file.path} has no header. Taking its columns as {' and '.join(languages)}.")
    return table


def table_rows(table: Table) -> Iterator[Row]:
    document = None
    for row in table.rows():
        document = row.document or document  # merged cells name it only once
        yield Row(row.line, document, Pair(row.source, row.target))
