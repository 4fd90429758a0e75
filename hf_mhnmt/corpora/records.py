"""What the readers give: rows of parallel text and contrastive examples."""

from typing import NamedTuple


class Pair(NamedTuple):
    source: str
    target: str


Document = list[Pair]


class Row(NamedTuple):
    line: int
    document: str | None  # a row with none is a document of its own
    pair: Pair


class ContrastiveExample(NamedTuple):
    source_context: list[str]  # oldest first
    source: str
    target_context: list[str]  # as long as the source context, or empty
    correct: str
    incorrect: list[str]
    category: str | None
