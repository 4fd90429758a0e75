"""Keep each finished batch on disk, so that a job that was stopped goes on from there when it is run again."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel

from .. import __version__
from ..backbones.pages import one_at_a_time
from ..portable.batching import Example
from ..portable.sentence_decoder import Hypothesis, Memo
from ..user_cache import cache_folder

logger = logging.getLogger(__name__)

KEPT_SECONDS = 14 * 24 * 3600  # a job that is never run again does not leave its text behind for good
SAMPLED_VALUES = 256  # of each weight matrix: training moves all of them


class Journal:
    """The searches of the files in hand. Only the user can read it, and it goes when the job is done."""

    def __init__(self, model: PreTrainedModel, target: str | None) -> None:
        self._job = f"{_fingerprint(model)} {target} "
        self._paths: list[Path] = []
        self._earlier: dict[str, list[Hypothesis]] = {}
        self._is_writable = True

    def open(self, name: str, text: str) -> None:
        """Go on to another file, with what an earlier run did of it."""
        folder = cache_folder("unfinished")
        if not self._paths:
            _remove_old_files(folder)
        path = folder / _checksum(self._job + text)
        self._earlier = {} if path in self._paths else _read(path)
        self._paths.append(path)
        if self._earlier:
            logger.info(f"{name}: going on from where the last run stopped.")

    def remove(self) -> None:
        for path in self._paths:
            with suppress(OSError):
                path.unlink()
        self._paths, self._earlier = [], {}

    def memo(self, search: Mapping[str, Any]) -> Memo:
        """For a decoder whose results depend on the model, on `search`, and on the example alone."""
        return _SearchMemo(self, repr(sorted(search.items())))

    def get(self, key: str) -> list[Hypothesis] | None:
        return self._earlier.get(key)

    def add(self, results: Mapping[str, list[Hypothesis]]) -> None:
        if not (self._paths and self._is_writable):
            return
        path = self._paths[-1]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "a", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write("\n" + json.dumps(results))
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


def _read(path: Path) -> dict[str, list[Hypothesis]]:
    results: dict[str, list[Hypothesis]] = {}
    with suppress(OSError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):  # a line that a kill cut short
                results |= {key: [Hypothesis(*each) for each in found] for key, found in json.loads(line).items()}
    return results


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
