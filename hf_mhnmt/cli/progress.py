"""Progress and warnings on standard error."""

import logging
import sys
from collections.abc import Callable

from tqdm import tqdm

from ..portable.two_pass import Observer
from ..translation.checks import Reporter

logger = logging.getLogger(__name__)

LOG_FILE_INTERVAL = 10  # seconds between updates when standard error is not a terminal


class ProgressBars(Observer):
    """A bar for each stage."""

    def begin(self, stage: str, sentences: int) -> None:
        interval = 0.1 if sys.stderr.isatty() else LOG_FILE_INTERVAL
        self.bar = tqdm(total=sentences, desc=stage, unit=" sentences", mininterval=interval, disable=not sentences)

    def advance(self, sentences: int) -> None:
        self.bar.update(sentences)
        if self.bar.n == self.bar.total:
            self.bar.close()


class ProgressReporter(ProgressBars, Reporter):
    """`locate` names the place of a fault, given its document, segment and offset."""

    def __init__(self, locate: Callable[[int, int, int], str]) -> None:
        self.locate = locate

    def fault(self, document: int, segment: int, offset: int, message: str) -> None:
        logger.warning(f"warning: {self.locate(document, segment, offset)}: {message}")
