"""What the report is told about each sentence."""

from collections.abc import Sequence
from typing import NamedTuple


class Versions(NamedTuple):
    """One sentence in the source, after the first pass, and as delivered. Without a second pass, draft is final."""

    source: str
    draft: str
    final: str


class SentenceRecord(NamedTuple):
    """
    Attributes:
        line: Counted from 1.
        shown: As the user sees them: plain text, with literals in place.
        masked: As the model read and wrote them, if that differs.
    """

    file: str
    line: int
    shown: Versions
    masked: Versions | None = None
    warnings: Sequence[str] = ()

    @property
    def modelled(self) -> Versions:
        return self.masked or self.shown
