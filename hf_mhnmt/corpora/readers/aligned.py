"""A source file and a target file with one segment a line."""

from collections.abc import Iterator
from itertools import repeat

from ...errors import InputError
from ..records import Pair, Row
from .lines import TextFile


def aligned_rows(source: TextFile, target: TextFile, document_ids: TextFile | None = None) -> Iterator[Row]:
    """A line that is blank on both sides ends a document, unless a third file gives each line's document."""
    length = _length(source)
    for other in filter(None, (target, document_ids)):
        if (found := _length(other)) != length:
            raise InputError(f"{source.path} has {length} lines, but {other.path} has {found}. They must be aligned.")
    ids = (text.strip() for _, text in document_ids.lines()) if document_ids else repeat(None)
    blank_lines = 0
    for (line, first), (_, second), document in zip(source.lines(), target.lines(), ids, strict=False):
        if first.strip() or second.strip():
            yield Row(line, str(blank_lines) if document is None else document, Pair(first.strip(), second.strip()))
        else:
            blank_lines += 1


def _length(file: TextFile) -> int:
    """Blank lines at the end do not count, so they cannot hide a line that is missing."""
    return max((number for number, text in file.lines() if text.strip()), default=0)
