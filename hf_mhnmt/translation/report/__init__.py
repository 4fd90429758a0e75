"""One self-contained HTML page that shows what context did to a translation."""

from .page import report_page
from .records import SentenceRecord, Versions

__all__ = ["SentenceRecord", "Versions", "report_page"]
