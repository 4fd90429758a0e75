"""Translate plain prose with the code that a checkpoint carries. The package's `Translator` adds formats and checks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from ..prose.literals import with_links_ended
from ..prose.punctuation import punctuation
from .masking import Masked, Wording, mask
from .options import Options
from .plain_prose import Prose, ProseSentence
from .sentence_codec import SentenceCodec
from .sentence_decoder import Hypothesis, SentenceDecoder, own_guidance, position_limit
from .two_pass import Observer, Passes, context_inputs, two_passes
from .typography import Typography, typeset
from .vocabulary import MAX_SENTENCE_TOKENS, Vocabulary


class SentenceResult(NamedTuple):
    """Plain text, without the markup that the sentence had.

    Attributes:
        offset: Where it starts in its segment.
        modelled: The source, draft and revision as the model read and wrote them, with stand-ins for literals.
        confidence: From 0 to 1. The code that a checkpoint carries makes no checks, and gives None.
    """

    source: str
    draft: str
    translation: str
    warnings: Sequence[str] = ()
    offset: int = 0
    modelled: tuple[str, str, str] | None = None
    confidence: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """What `return_sentences` gives."""
        texts = {"source": self.source, "draft": self.draft, "translation": self.translation}
        return texts | {"confidence": self.confidence, "warnings": list(self.warnings)}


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
        """A result for each segment of each document. A segment is plain prose."""
        with evaluating(self.model):
            decoder = self.decoder(options)
            vocabulary, most = Vocabulary(decoder.codec), min(MAX_SENTENCE_TOKENS, position_limit(self.model) // 2)
            texts = [[Prose(each, vocabulary, most, options.split_sentences) for each in own] for own in documents]
            shown = [[each.masked.text for prose in document for each in prose.sentences] for document in texts]
            found = chain.from_iterable(two_passes(decoder, shown, options.context, observer or Observer()))
        return [[_segment_result(decoder, p, [next(found) for _ in p.sentences]) for p in own] for own in texts]

    def revise(
        self, sources: list[str], drafts: list[str], contexts: list[list[tuple[str, str]]], options: Options
    ) -> list[list[str]]:
        """The second pass alone. A context pairs sentences with their translations. What is empty is drafted."""
        with evaluating(self.model):
            decoder = self.decoder(options)
            vocabulary = Vocabulary(decoder.codec)
            masks = [mask(source, {}, vocabulary, Wording()) for source in sources]
            # A given draft has the words themselves, and no stand-ins.
            masks = [Masked(s, {}) if d else m for s, d, m in zip(sources, drafts, masks, strict=True)]
            documents = [
                [*context[max(0, len(context) - decoder.window) :], (masked.text, draft)]
                for context, masked, draft in zip(contexts, masks, drafts, strict=True)
            ]
            drafted = decoder.draft([source for pairs in documents for source, target in pairs if not target])
            documents = [[(source, target or drafted[source]) for source, target in pairs] for pairs in documents]
            examples = {
                index: decoder.codec.source_inputs([source])[0] | context_inputs(decoder, source, draft, earlier)
                for index, (*earlier, (source, draft)) in enumerate(documents)
                if decoder.revises and options.context and draft and (earlier or not decoder.guidance)
            }
            revised = dict(zip(examples, decoder(list(examples.values())), strict=True))
        count = decoder.hypothesis_count
        ranked = [[each.text for each in revised.get(i, [])] + [own[-1][1]] * count for i, own in enumerate(documents)]
        return [
            [_typeset(masked.restore(text), source, decoder.codec) for text in own[:count]]
            for source, masked, own in zip(sources, masks, ranked, strict=True)
        ]


def _typeset(text: str, source: str, codec: SentenceCodec, depth: int = 0) -> str:
    if not codec.tgt_lang:
        return text
    _, *subtags = codec.tgt_lang.replace("_", "-").split("-")
    return typeset(text, source, Typography(*punctuation(codec.written_language, subtags)), depth)


def _segment_result(decoder: SentenceDecoder, prose: Prose, found: list[Passes]) -> SegmentResult:
    def written(sentence: ProseSentence, hypothesis: Hypothesis) -> str:
        source, masked = sentence.span.of(prose.text), sentence.masked
        if not masked.without_stand_ins(hypothesis.text).strip():
            return source
        text = _typeset(masked.restore(hypothesis.text), source, decoder.codec, sentence.open_quotations)
        return with_links_ended(text, prose.literals)

    def ids(sentence: ProseSentence, hypothesis: Hypothesis) -> list[int]:
        text = prose.shown(written(sentence, hypothesis))
        return hypothesis.ids if hypothesis.text in (text, "") else decoder.codec.encode_targets([text])[0]

    def result(sentence: ProseSentence, passes: Passes) -> SentenceResult:
        texts = sentence.span.of(prose.text), written(sentence, passes.draft[0]), written(sentence, passes.final[0])
        source, draft, translation = map(prose.shown, texts)
        return SentenceResult(source, draft, translation)

    ranks = [[passes.final[rank] for passes in found] for rank in range(decoder.hypothesis_count)]
    return SegmentResult(
        [prose.with_translations(list(map(written, prose.sentences, rank))) for rank in ranks],
        [list(chain.from_iterable(map(ids, prose.sentences, rank))) for rank in ranks],
        list(map(result, prose.sentences, found)),
    )


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    was_training = model.training
    try:
        model.eval()
        yield
    finally:
        model.train(was_training)
