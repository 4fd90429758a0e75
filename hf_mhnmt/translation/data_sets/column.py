"""Translate a stream of cells in batches of whole documents, which the processes take in turn.

The batches depend on the data alone, so any number of processes gives the same result, and a run that was stopped finds
them again in the journal.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from ...distributed import from_each_process, process_count, process_index
from ...documents.files import SourceFile, text_segment
from ...documents.identification import require_language
from ...errors import InputError
from ...portable.options import Options
from ...portable.sentence_translator import evaluating
from ...portable.two_pass import Observer
from ..files import FileTranslator
from ..translator import Translator
from .cells import Cell, Survey

logger = logging.getLogger(__name__)

BATCH_ROWS = 256
BATCH_CHARACTERS = 100_000
LONGEST_DOCUMENT = 4  # batches. A longer one is cut, or memory would grow with it.
LEAD_IN_ROWS = 12  # before such a cut, which are translated again as context for the rows after it


class _Piece(NamedTuple):
    """A document, or a stretch of a long one."""

    lead_in: list[Cell]
    cells: list[Cell]


class _Translated(NamedTuple):
    text: str
    warnings: list[str]


class ColumnTranslator:
    """Under several processes each must make the same calls, and each gets all the translations."""

    def __init__(self, translator: Translator, options: Options, name: str) -> None:
        self.name, self.options, self.model = name, options, translator.model
        self._progress = _RowProgress()
        files = FileTranslator(translator, options, self._progress, keeps_records=False, checks_language=False)
        self.job, self.journal = files.job, files.journal
        self.warning_count = 0

    def check(self, survey: Survey, any_language: bool) -> None:
        if len(set(from_each_process(lambda: survey.checksum))) > 1:
            raise InputError(f"{self.name} differs between the processes. Give each the whole, and they will share it.")
        if not any_language and self.job.decoder.codec.knows_source:
            require_language(self._joined(survey.sample), self.job.conversion.source, self.job.conversion.target)

    def translate(self, cells: Iterable[Cell], advance: Callable[[int], object]) -> Iterator[str]:
        """A translation for each cell that has text. `advance` hears how many rows were done."""
        batches = _batches(_pieces(cell for cell in cells if cell.has_text))
        while turn := list(islice(batches, process_count())):
            self._progress.start_turn(sum(len(piece.cells) for batch in turn for piece in batch), advance)
            done = from_each_process(lambda: self._translated(turn[process_index()]) if turn[process_index() :] else [])
            self._progress.end_turn()
            for text, warnings in (row for batch in done for row in batch):
                for warning in warnings:
                    logger.warning(f"warning: {warning}")
                self.warning_count += len(warnings)
                yield text

    def _translated(self, batch: list[_Piece]) -> list[_Translated]:
        self.journal.open([self._joined(cell for piece in batch for cell in piece.cells)])
        documents = [[self._segment(cell) for cell in (*piece.lead_in, *piece.cells)] for piece in batch]
        with evaluating(self.model):
            results = self.job.results(documents)
        return [
            _Translated(result.texts[0], [f"{cell.place}: {w}" for each in result.sentences for w in each.warnings])
            for piece, document in zip(batch, results, strict=True)
            for cell, result in zip(piece.cells, document[len(piece.lead_in) :], strict=True)
        ]

    def _segment(self, cell: Cell) -> SourceFile:
        return text_segment(cell.place, cell.text or "", self.options.format, self.options.split_sentences)

    def _joined(self, cells: Iterable[Cell]) -> SourceFile:
        return text_segment(self.name, "\n\n".join(cell.text or "" for cell in cells), None, split_sentences=True)


def _share(cell: Cell) -> float:
    """Of a batch."""
    return max(1 / BATCH_ROWS, len(cell.text or "") / BATCH_CHARACTERS)


def _pieces(cells: Iterable[Cell]) -> Iterator[_Piece]:
    for _, document in groupby(cells, lambda cell: object() if cell.document is None else cell.document):
        piece, size = _Piece([], []), 0.0
        for cell in document:
            if size >= LONGEST_DOCUMENT:
                yield piece
                lead_in = piece.cells[-LEAD_IN_ROWS:]
                while len(lead_in) > 1 and sum(map(_share, lead_in[1:])) > LEAD_IN_ROWS / BATCH_ROWS:
                    del lead_in[0]  # fewer long rows do as well
                piece, size = _Piece(lead_in, []), 0.0
            piece.cells.append(cell)
            size += _share(cell)
        yield piece


def _batches(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    batch: list[_Piece] = []
    filled = 0.0
    for piece in pieces:
        size = sum(map(_share, piece.cells))
        if batch and filled + size > 1:
            yield batch
            batch, filled = [], 0.0
        batch.append(piece)
        filled += size
    if batch:
        yield batch


class _RowProgress(Observer):
    """Takes the share of this process's sentences that is done for the share of all processes' rows."""

    def start_turn(self, rows: int, advance: Callable[[int], object]) -> None:
        self.rows, self.told, self.tell = rows, 0, advance

    def begin(self, stage: str, sentences: int) -> None:
        self.sentences, self.done = max(1, sentences), 0

    def advance(self, sentences: int) -> None:
        self.done += sentences
        self._reach((self.rows - 1) * self.done // self.sentences)

    def end_turn(self) -> None:
        self._reach(self.rows)

    def _reach(self, rows: int) -> None:
        self.tell(rows - self.told)
        self.told = rows
