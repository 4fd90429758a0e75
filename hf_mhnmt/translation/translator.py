"""A model, ready to translate. The pipeline, the command, evaluation and training each hold one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..backbones.codec import Codec
from ..backbones.importer import can_import, import_model
from ..backbones.t5 import overflows
from ..decoding.decoder import TunedDecoder
from ..decoding.precision import decodes_in_bf16, decodes_in_int8, with_precision
from ..documents.files import text_segment
from ..portable.options import Options
from ..portable.sentence_codec import SentenceCodec
from ..portable.sentence_decoder import SentenceDecoder
from ..portable.sentence_translator import SegmentResult, SentenceTranslator, evaluating
from ..portable.two_pass import Observer
from .job import Job


@dataclass(frozen=True)
class Translator(SentenceTranslator):
    """Splits text into sentences, translates and checks them in context, and puts them back in the text's layout."""

    codec_class: type[SentenceCodec] = Codec
    decoder_class: type[SentenceDecoder] = TunedDecoder
    int8: bool = False

    @classmethod
    def of(cls, model: Any, tokenizer: Any, precision: str = "auto") -> Self:
        """A model of a family that we import is copied into our stack. The object that is passed in does not change.

        `precision` is `fp32`, `bf16`, `int8` or `auto`, which is int8 for a model of base width or more on an x86
        processor, bf16 for such a model on a GPU that has it, and otherwise its own format.
        """
        model = import_model(model) if can_import(model) else model
        int8 = decodes_in_int8(model, precision)
        if precision == "auto" and decodes_in_bf16(model):
            precision = "bf16"
        elif int8 or (precision == "auto" and overflows(model)):
            precision = "fp32"
        return cls(with_precision(model, precision), tokenizer, int8=int8)

    def _decoder_arguments(self, options: Options) -> dict[str, Any]:
        approximate = self.int8 if options.approximate is None else options.approximate
        return {"int8": self.int8, "approximate": approximate, "context": options.context}

    def translate(
        self, documents: Sequence[Sequence[str]], options: Options, observer: Observer | None = None
    ) -> list[list[SegmentResult]]:
        """A result for each segment of each document. A segment is any text, in the format that `options` names."""
        segments = [
            [
                text_segment(f"Document {d}, segment {s}", text, options.format, options.split_sentences)
                for s, text in enumerate(document, 1)
            ]
            for d, document in enumerate(documents, 1)
        ]
        with evaluating(self.model):
            return Job(self.decoder, options, observer or Observer()).results(segments)
