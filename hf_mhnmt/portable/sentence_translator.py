"""Translate documents that are already split into sentences."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from .options import Options
from .sentence_codec import SentenceCodec
from .sentence_decoder import SentenceDecoder, own_guidance
from .two_pass import Observer, two_passes


class SentenceResult(NamedTuple):
    """Plain text, without the markup that the sentence had.

    Attributes:
        offset: Where it starts in its segment.
        modelled: The source, draft and revision as the model read and wrote them, with stand-ins for literals.
    """

    source: str
    draft: str
    translation: str
    warnings: Sequence[str] = ()
    offset: int = 0
    modelled: tuple[str, str, str] | None = None


class SegmentResult(NamedTuple):
    """A segment's translations, best first, with the token ids of each if they were asked for."""

    texts: list[str]
    ids: list[list[int]]
    sentences: list[SentenceResult]


@dataclass(frozen=True)
class SentenceTranslator:
    model: Any
    tokenizer: Any
    codec_class: type[SentenceCodec] = SentenceCodec
    decoder_class: type[SentenceDecoder] = SentenceDecoder

    def decoder(self, options: Options) -> SentenceDecoder:
        codec = self.codec_class(self.model.config, self.tokenizer, options.src_lang, options.tgt_lang, options.prefix)
        search = {**self._decoder_arguments(options), **options.generation}
        if options.stop_sequence:
            search["eos_token_id"] = self.tokenizer.encode(options.stop_sequence, add_special_tokens=False)[0]
        search["guidance"] = own_guidance(self.model.config) if options.guidance is None else options.guidance
        search["clean_up_spaces"] = options.clean_up_tokenization_spaces
        return self.decoder_class(self.model, codec, options.batch_size, **search)

    def _decoder_arguments(self, options: Options) -> dict[str, Any]:
        if options.format or options.glossary:
            raise ValueError("Formats and glossaries need the hf_mhnmt package.")
        return {}

    def translate(
        self, documents: Sequence[Sequence[str]], options: Options, observer: Observer | None = None
    ) -> list[list[SegmentResult]]:
        """A result for each segment of each document. Here a segment is one sentence."""
        sentences = [[segment for segment in document if segment.strip()] for document in documents]
        with evaluating(self.model):
            decoder = self.decoder(options)
            found = chain.from_iterable(two_passes(decoder, sentences, options.context, observer or Observer()))

        def result(segment: str) -> SegmentResult:
            if not segment.strip():
                return SegmentResult([segment] * decoder.hypothesis_count, [[]] * decoder.hypothesis_count, [])
            passes = next(found)
            sentence = SentenceResult(segment, passes.draft[0].text, passes.final[0].text)
            return SegmentResult([each.text for each in passes.final], [each.ids for each in passes.final], [sentence])

        return [list(map(result, document)) for document in documents]


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    was_training = model.training
    try:
        model.eval()
        yield
    finally:
        model.train(was_training)
