"""Keep each finished batch on disk, so that a job that was stopped goes on from there when it is run again."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel

from .. import __version__
from ..backbones.pages import one_at_a_time
from ..documents.files import SourceFile
from ..portable.batching import Example
from ..portable.sentence_decoder import Hypothesis, Memo
from ..user_cache import cache_folder

logger = logging.getLogger(__name__)

KEPT_SECONDS = 14 * 24 * 3600  # a job that is never run again does not leave its text behind for good
SAMPLED_VALUES = 256  # of each weight matrix: training moves all of them


class Journal:
    """The searches of the files in hand. Only the user can read it, and it goes when the job is done.

    Each file has a page, named after its text. Files that share batches keep their results on the first one's page,
    and the pages of the others name it. So a file finds its results again whatever its neighbours are by then.
    """

    def __init__(self, model: PreTrainedModel, target: str | None) -> None:
        self._job, self._folder = f"{_fingerprint(model)} {target} ", cache_folder("unfinished")
        self._page: str | None = None
        self._opened: set[str] = set()
        self._named: set[str] = set()  # by an earlier run
        self._earlier: dict[str, list[Hypothesis]] = {}
        self._is_writable = True

    def open(self, files: Sequence[SourceFile]) -> None:
        """Go on to other files, with what an earlier run did of them."""
        if not self._opened:
            _remove_old_files(self._folder)
        pages = dict.fromkeys(_checksum(self._job + file.content.text) for file in files)
        self._earlier, new = {}, pages.keys() - self._opened
        named = {other for page in new for other in self._read(page)}
        for page in named - new:
            self._read(page)
        self._opened |= pages.keys()
        self._named |= named
        self._page, *others = pages
        for page in others:
            self._write(page, self._page)
        if self._earlier:
            logger.info(f"{files[0].name}: going on from where the last run stopped.")

    def remove(self) -> None:
        for page in self._opened | self._named:
            with suppress(OSError):
                (self._folder / page).unlink()
        self._page, self._opened, self._named, self._earlier = None, set(), set(), {}

    def memo(self, search: Mapping[str, Any]) -> Memo:
        """For a decoder whose results depend on the model, on `search`, and on the example alone."""
        return _SearchMemo(self, repr(sorted(search.items())))

    def get(self, key: str) -> list[Hypothesis] | None:
        return self._earlier.get(key)

    def add(self, results: Mapping[str, list[Hypothesis]]) -> None:
        if self._page:
            self._write(self._page, results)

    def _read(self, page: str) -> set[str]:
        """Take in its results, and return the pages that it names."""
        named = set()
        for entry in _entries(self._folder / page):
            if isinstance(entry, str):
                named.add(entry)
            else:
                self._earlier |= {key: [Hypothesis(*each) for each in found] for key, found in entry.items()}
        return named

    def _write(self, page: str, entry: str | Mapping[str, list[Hypothesis]]) -> None:
        if not self._is_writable:
            return
        path = self._folder / page
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with open(path, "a", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write("\n" + json.dumps(entry))
        except OSError as error:
            self._is_writable = False
            logger.warning(f"Cannot write to the cache ({error.strerror}). If this run is stopped, it will start anew.")


class _SearchMemo(Memo):
    def __init__(self, journal: Journal, search: str) -> None:
        self.journal, self.search = journal, search

    def recall(self, example: Example) -> list[Hypothesis] | None:
        return self.journal.get(self._key(example))

    def keep(self, results: Iterable[tuple[Example, list[Hypothesis]]]) -> None:
        self.journal.add({self._key(example): hypotheses for example, hypotheses in results})

    def _key(self, example: Example) -> str:
        return _checksum(f"{self.search}{example}")


def _entries(path: Path) -> Iterator[Any]:
    with suppress(OSError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):  # a line that a kill cut short
                yield json.loads(line)


def _remove_old_files(folder: Path) -> None:
    for path in folder.glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                path.unlink()


def _fingerprint(model: PreTrainedModel) -> str:
    weights = (weight.detach().flatten() for weight in model.parameters() if not weight.is_meta)  # not offloaded
    samples = [weight[:: max(1, len(weight) // SAMPLED_VALUES)].tolist() for weight in one_at_a_time(weights)]
    return _checksum(f"{__version__}{model.config.to_json_string()}{model.generation_config}{samples}")


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
