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
    confidence: float = 1.0

    @property
    def modelled(self) -> Versions:
        return self.masked or self.shown

    @property
    def is_copied(self) -> bool:
        """Kept as it was, with a warning: no work of the model's, and no context for later sentences."""
        return bool(self.warnings) and self.masked is None and len(set(self.shown)) == 1
