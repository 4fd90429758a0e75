"""One self-contained HTML page that shows what context did to a translation."""

from .page import write_report
from .records import SentenceRecord, Versions

__all__ = ["SentenceRecord", "Versions", "write_report"]
