"""Progress on standard error."""

import sys

from tqdm import tqdm

from ..portable.two_pass import Observer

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
