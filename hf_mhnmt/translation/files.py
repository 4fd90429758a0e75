"""Translate files one after another, with warnings that name their lines."""

import logging
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from typing import Any

from ..documents.encodings import LineIndex
from ..documents.files import SourceFile
from ..documents.parts import NewDocument, Part
from ..portable.pipeline_base import SentencePipeline, evaluating
from ..portable.sentence_decoder import SentenceDecoder
from ..portable.two_pass import Observer
from .attempts import Outcome
from .journal import Journal
from .report import SentenceRecord, Versions, report_page
from .translator import DocumentTranslator

logger = logging.getLogger(__name__)


class FileTranslator:
    def __init__(self, pipe: SentencePipeline, options: dict[str, Any], keeps_records: bool) -> None:
        self.pipe, self.keeps_records = pipe, keeps_records
        self.options = {name: value for name, value in pipe.options.items() if value is not None}
        self.options |= {name: value for name, value in options.items() if value is not None}
        self.journal = Journal(pipe.model)
        self.translator = DocumentTranslator(self._build_decoder, self.options)
        self.warnings: list[str] = []
        self._records: list[list[SentenceRecord]] = []

    def _build_decoder(self, **options: Any) -> SentenceDecoder:
        decoder = self.pipe.build_decoder(**options)
        decoder.memo = self.journal.memo(decoder.search)
        return decoder

    def translate(self, file: SourceFile, charset: str) -> Iterator[str]:
        """The translation, bit by bit. `charset` is what it will be written in."""
        conversion = self.translator.conversion._replace(charset=charset)
        self.journal.open(file.name, file.content.text)
        lines = cache(partial(LineIndex, file.content.text))

        def parts() -> Iterator[tuple[Part, Part]]:
            return ((part, part) for part in chain([NewDocument()], file.parts(conversion)))

        with evaluating(self.pipe):
            for part, splice, outcomes in self.translator.translate(parts, self.options.get("observer") or Observer()):
                if self.keeps_records and isinstance(part, NewDocument):
                    self._records.append([])
                for outcome in outcomes:
                    for fault in outcome.faults:
                        self.warnings.append(f"{file.name}, line {lines().line(outcome.sentence.offset)}: {fault}")
                        logger.warning(f"warning: {self.warnings[-1]}")
                    if self.keeps_records and (outcome.masked or outcome.faults):
                        self._records[-1].append(_record(file.name, lines().line(outcome.sentence.offset), outcome))
                yield splice.write(outcome.renderings[0] for outcome in outcomes)

    def report(self) -> bytes:
        documents = [document for document in self._records if document]
        return report_page(self.pipe.model, self.translator.decoder.codec, documents, self.translator.context)


def _record(name: str, line: int, outcome: Outcome) -> SentenceRecord:
    shown = Versions(*map(outcome.sentence.shown, (outcome.sentence.text, outcome.draft, outcome.renderings[0].text)))
    return SentenceRecord(name, line, shown, None if outcome.masked == shown else outcome.masked, outcome.faults)
