"""Translate files one after another, with warnings that name their lines, a journal and a report."""

import logging
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from ..documents.encodings import LineIndex
from ..documents.files import SourceFile
from ..documents.identification import require_language
from ..portable.options import Options
from ..portable.sentence_decoder import SentenceDecoder
from ..portable.sentence_translator import SentenceResult, evaluating
from ..portable.two_pass import Observer
from .job import Job
from .journal import Journal
from .report import SentenceRecord, Versions, report_page
from .translator import Translator

logger = logging.getLogger(__name__)


class FileTranslator:
    def __init__(self, translator: Translator, options: Options, observer: Observer, keeps_records: bool) -> None:
        self.translator, self.keeps_records = translator, keeps_records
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

    def require_language(self, file: SourceFile) -> None:
        """A model that names no source language may know any."""
        if self.job.decoder.codec.knows_source:
            require_language(file, self.job.conversion.source, self.job.conversion.target)

    def translate(self, file: SourceFile, charset: str) -> Iterator[str]:
        """The translation, bit by bit. `charset` is what it will be written in."""
        self.journal.open(file.name, file.content.text)
        lines = cache(partial(LineIndex, file.content.text))
        with evaluating(self.translator.model):
            for part in self.job.stream([[file]], charset):
                if self.keeps_records and part.starts_anew:
                    self._records.append([])
                for sentence in part.result.sentences:
                    for warning in sentence.warnings:
                        self.warnings.append(f"{file.name}, line {lines().line(sentence.offset)}: {warning}")
                        logger.warning(f"warning: {self.warnings[-1]}")
                    if self.job.options.return_sentences:
                        place = {"file": file.name, "line": lines().line(sentence.offset)}
                        self.sentences.append(place | sentence.as_dict())
                    if self.keeps_records and (sentence.modelled or sentence.warnings):
                        self._records[-1].append(_record(file.name, lines().line(sentence.offset), sentence))
                yield part.result.texts[0]

    def report(self) -> bytes:
        documents = [document for document in self._records if document]
        revises = self.job.options.context and self.job.decoder.revises
        return report_page(self.translator.model, self.job.decoder.codec, documents, revises)


def _record(name: str, line: int, sentence: SentenceResult) -> SentenceRecord:
    shown = Versions(sentence.source, sentence.draft, sentence.translation)
    masked = Versions(*sentence.modelled) if sentence.modelled and sentence.modelled != shown else None
    assert sentence.confidence is not None
    return SentenceRecord(name, line, shown, masked, sentence.warnings, sentence.confidence)
