"""Translate in batches what arrives together. Requests of each size have a thread, so that short ones pass long ones.

Every text is a document of its own, which no context enters or leaves. There is no journal, as that is kept on disk.
"""

import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

from ..documents.files import SourceFile
from ..portable.sentence_translator import SegmentResult
from ..portable.two_pass import Observer
from ..translation.job import Job
from .directions import Direction

LANE_CHARACTERS = (2_000, 50_000, math.inf)  # the longest request of each lane
BATCH_CHARACTERS = 8_000
GATHERING_SECONDS = 0.005


@dataclass(eq=False)
class Task:
    direction: Direction
    file: SourceFile
    # An error is a value here, because asyncio would log the message of one that nobody asks for.
    outcome: Future[SegmentResult | Exception] = field(default_factory=Future)
    progress: float = 0
    is_abandoned: bool = False

    @property
    def size(self) -> int:
        return len(self.file.content.text) + 1

    def result(self) -> SegmentResult:
        if isinstance(outcome := self.outcome.result(), Exception):
            raise outcome
        return outcome

    def goes_with(self, other: "Task") -> bool:
        own, theirs = self.direction, other.direction
        return own.translator is theirs.translator and own.options == theirs.options


class Lane:
    def __init__(self, longest: float, max_requests: int) -> None:
        self.longest, self.max_requests = longest, max_requests
        self.requests = 0
        self._waiting: list[Task] = []
        self._changed = threading.Condition()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, tasks: Sequence[Task]) -> None:
        with self._changed:
            self._waiting += tasks
            self._changed.notify()

    def drop(self, tasks: Sequence[Task]) -> None:
        """Nobody waits for these any more."""
        for task in tasks:
            task.is_abandoned = True
        with self._changed:
            self._waiting = [task for task in self._waiting if not task.is_abandoned]

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while not self._is_closed:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
            time.sleep(GATHERING_SECONDS)
            _translate(self._next_batch())

    def _next_batch(self) -> list[Task]:
        """The oldest task, and those with its options that fit beside it."""
        batch: list[Task] = []
        room, left = BATCH_CHARACTERS, []
        with self._changed:
            for task in self._waiting:
                if not batch or (task.size <= room and task.goes_with(batch[0])):
                    batch.append(task)
                    room -= task.size
                else:
                    left.append(task)
            self._waiting = left
        return batch


def open_lanes(max_requests: int) -> list[Lane]:
    """Long requests cannot take all the places."""
    short, *longer = LANE_CHARACTERS
    return [Lane(short, max_requests), *(Lane(longest, max(1, max_requests // 4)) for longest in longer)]


class _Abandoned(Exception):
    pass


class _Progress(Observer):
    def __init__(self, batch: Sequence[Task]) -> None:
        self.batch, self.done, self.total = batch, 0, 1

    def begin(self, stage: str, sentences: int) -> None:
        self.total = max(1, sentences)

    def advance(self, sentences: int) -> None:
        if all(task.is_abandoned for task in self.batch):
            raise _Abandoned
        self.done += sentences
        for task in self.batch:
            task.progress = self.done / self.total


def _translate(batch: Sequence[Task]) -> None:
    if not batch:
        return
    direction = batch[0].direction
    try:
        with suppress(_Abandoned):
            job = Job(direction.translator.decoder, direction.options, _Progress(batch))
            for task, (result,) in zip(batch, job.results([[task.file] for task in batch]), strict=True):
                task.progress = 1
                task.outcome.set_result(result)
    except Exception as error:
        if len(batch) == 1:
            batch[0].outcome.set_result(error)
        else:  # one text must not fail the others, nor may they see its message
            _translate(batch[: len(batch) // 2])
            _translate(batch[len(batch) // 2 :])
