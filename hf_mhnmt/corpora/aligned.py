"""A source file and a target file with one segment a line."""

from collections.abc import Iterator
from itertools import repeat

from ..errors import InputError
from .lines import TextFile
from .records import Pair, Row


def aligned_rows(source: TextFile, target: TextFile, document_ids: TextFile | None) -> Iterator[Row]:
    """A line that is blank on both sides ends a document, unless a third file gives each line's document."""
    for other in filter(None, (target, document_ids)):
        _require_same_length(source, other)
    ids = (text.strip() for _, text in document_ids.lines()) if document_ids else repeat(None)
    blank_lines = 0
    for (line, first), (_, second), document in zip(source.lines(), target.lines(), ids, strict=False):
        if first.strip() or second.strip():
            yield Row(line, str(blank_lines) if document is None else document, Pair(first.strip(), second.strip()))
        else:
            blank_lines += 1


def _require_same_length(first: TextFile, second: TextFile) -> None:
    (first_all, first_used), (second_all, second_used) = _length(first), _length(second)
    if first_all != second_all and first_used != second_used:
        raise InputError(
            f"{first.path} has {first_used} lines, but {second.path} has {second_used}. They must be aligned."
        )


def _length(file: TextFile) -> tuple[int, int]:
    """The number of lines, with and without the blank ones at the end."""
    count = used = 0
    for count, text in file.lines():
        used = count if text.strip() else used
    return count, used
