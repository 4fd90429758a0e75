"""Translate any number of files in shared batches, with warnings that name their lines, a journal and a report."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

from ..documents.files import SourceFile
from ..documents.identification import require_language
from ..errors import InputError
from ..portable.options import Options
from ..portable.sentence_decoder import SentenceDecoder
from ..portable.sentence_translator import SentenceResult, evaluating
from ..portable.two_pass import Observer
from .job import Document, Job, PartResult
from .journal import Journal
from .report import SentenceRecord, Versions, report_page
from .translator import Translator

logger = logging.getLogger(__name__)

Key = TypeVar("Key")


class FileTranslator:
    """Args:
    keeps_records: For `report`.
    checks_language: Refuse a file that is in a third language.
    """

    def __init__(
        self, translator: Translator, options: Options, observer: Observer, keeps_records: bool, checks_language: bool
    ) -> None:
        self.translator, self.keeps_records, self.checks_language = translator, keeps_records, checks_language
        self.journal = Journal(translator.model, options.tgt_lang)
        with evaluating(translator.model):
            self.job = Job(self._remembering_decoder, options, observer)
        self.warnings: list[str] = []
        self.sentences: list[dict[str, Any]] = []  # if the options ask for them
        self._records: list[list[SentenceRecord]] = []

    def _remembering_decoder(self, options: Options) -> SentenceDecoder:
        decoder = self.translator.decoder(options)
        decoder.memo = self.journal.memo(decoder.search)
        return decoder

    def translate(self, files: Iterable[tuple[Key, SourceFile]]) -> Iterator[tuple[Key, Iterator[str]]]:
        """Each file's key, which is the caller's own, with its translation bit by bit.

        `files` is read only a chunk ahead. Read or drop each translation before asking for the next. That of a file
        that is refused raises `InputError` when it is read, and the others go on.
        """
        for group in self.job.groups(self._counted(key, file) for key, file in files):
            translations = self._translations([document for _, document in group if document.segments])
            for (key, error), _ in group:
                yield key, _refused(error) if error else next(translations)

    def _counted(self, key: Key, file: SourceFile) -> tuple[tuple[Key, InputError | None], Document]:
        """A file that is refused keeps its place in the order, as a document with nothing in it."""
        try:
            if self.checks_language and self.job.decoder.codec.knows_source:  # else the model may know any
                require_language(file, self.job.conversion.source, self.job.conversion.target)
            return (key, None), self.job.document([file])
        except InputError as error:
            return (key, error), Document((), 0)

    def _translations(self, documents: Sequence[Document]) -> Iterator[Iterator[str]]:
        files = [document.segments[0] for document in documents]
        self.journal.open(files)
        results: list[Iterable[PartResult]] = [self._parts([document]) for document in documents]
        if len(documents) > 1:
            with suppress(InputError):  # the model refuses some sentence, so each file goes alone
                results = [list(parts) for _, parts in groupby(self._parts(documents), attrgetter("document"))]
        yield from map(self._texts, files, results)

    def _parts(self, documents: Sequence[Document]) -> Iterator[PartResult]:
        with evaluating(self.translator.model):
            yield from self.job.stream(documents)

    def _texts(self, file: SourceFile, parts: Iterable[PartResult]) -> Iterator[str]:
        places = cache(file.places)
        for part in parts:
            if self.keeps_records and part.starts_anew:
                self._records.append([])
            for sentence in part.result.sentences:
                for warning in sentence.warnings:
                    self.warnings.append(f"{file.name}, {places()(sentence.offset).name}: {warning}")
                    logger.warning(f"warning: {self.warnings[-1]}")
                if self.job.options.return_sentences:
                    place = {"file": file.name, "line": places()(sentence.offset).line}
                    self.sentences.append(place | sentence.as_dict())
                if self.keeps_records and (sentence.modelled or sentence.warnings):
                    self._records[-1].append(_record(file.name, places()(sentence.offset).line, sentence))
            yield part.result.texts[0]

    def report(self) -> bytes:
        documents = [document for document in self._records if document]
        revises = self.job.options.context and self.job.decoder.revises
        return report_page(self.translator.model, self.job.decoder.codec, documents, revises)


def _refused(error: InputError) -> Iterator[str]:
    yield from ()
    raise error


def _record(name: str, line: int, sentence: SentenceResult) -> SentenceRecord:
    shown = Versions(sentence.source, sentence.draft, sentence.translation)
    masked = Versions(*sentence.modelled) if sentence.modelled and sentence.modelled != shown else None
    assert sentence.confidence is not None
    return SentenceRecord(name, line, shown, masked, sentence.warnings, sentence.confidence)
