"""Translate files one after another, with warnings that name their lines, a journal and a report."""

import logging
from collections.abc import Iterator
from functools import cache, partial

from ..documents.encodings import LineIndex
from ..documents.files import SourceFile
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
        self._records: list[list[SentenceRecord]] = []

    def _remembering_decoder(self, options: Options) -> SentenceDecoder:
        decoder = self.translator.decoder(options)
        decoder.memo = self.journal.memo(decoder.search)
        return decoder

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
    return SentenceRecord(name, line, shown, masked, sentence.warnings)
