"""`pipeline("translation")`: a document in, its translation out."""

from collections.abc import Iterator
from typing import Any

from ..backbones import can_import, import_model
from ..bundled import is_bundled
from ..codec import Codec
from ..decoding.precision import with_precision
from ..documents.plain_text import prose_spans
from ..documents.sentences import Span, has_words, pieces_that_fit, sentence_spans, trimmed
from ..errors import InputError
from ..languages import base_language
from ..loading import load_pretrained
from ..models.pipeline_base import SentencePipeline, Translation, task_languages
from ..models.sentence_decoder import Hypothesis, SentenceDecoder, position_limit
from ..models.two_pass import Observer, translate_in_context
from .checks import Reporter, faults
from .default_models import default_model

# Sentence-level models skip clauses of inputs much longer than those that they were trained on.
MAX_SENTENCE_TOKENS = 100
UNSPACED_LANGUAGES = ("ja", "km", "lo", "my", "th", "yue", "zh")


class TranslationPipeline(SentencePipeline):
    """Splits each string into sentences, translates them in context, and puts them back in the string's layout.

    It takes the options of `SentencePipeline`, and:
        precision: `auto` (as loaded), `fp32`, `bf16` or `int8`. Given when the pipeline is built.
        split_sentences: False takes each string or segment as one sentence.

    A model of a family that we import is copied into our stack. The object that was passed in is not changed.

    Example:
        >>> pipe = transformers.pipeline("translation_en_to_de")
        >>> pipe("I bought a lamp. It is bright.")
    """

    codec_class = Codec

    def __init__(
        self, model: Any, tokenizer: Any = None, task: str = "translation", precision: str = "auto", **options: Any
    ) -> None:
        task_source, task_target = task_languages(task)
        source, target = options.get("src_lang") or task_source, options.get("tgt_lang") or task_target
        if is_bundled(model.name_or_path):
            # pipeline() picks the default model before it shows us src_lang and tgt_lang.
            own = model.config.source_lang, model.config.target_lang
            if (base_language(source or own[0]), base_language(target or own[1])) != own:
                model, tokenizer = load_pretrained(default_model(source, target))
        super().__init__(import_model(model) if can_import(model) else model, tokenizer, task, **options)
        self.model: Any = with_precision(self.model, precision)
        if target:
            self.build_decoder()  # a direction that the model lacks should fail here, not at the first call

    def translate_segments(
        self,
        decoder: SentenceDecoder,
        documents: list[list[str]],
        context: bool,
        observer: Observer | None,
        split: bool,
    ) -> list[list[list[Translation]]]:
        reporter = observer if isinstance(observer, Reporter) else Reporter()
        spans = [[list(_sentences(segment, decoder, split)) for segment in document] for document in documents]
        sentences = [
            [span.of(segment) for segment, found in zip(document, document_spans, strict=True) for span in found]
            for document, document_spans in zip(documents, spans, strict=True)
        ]
        translated = translate_in_context(decoder, sentences, context, reporter)

        ranks = range(decoder.hypothesis_count)
        space = "" if _language(decoder.codec.tgt_lang) in UNSPACED_LANGUAGES else " "
        results: list[list[list[Translation]]] = []
        for d, document in enumerate(documents):
            results.append([])
            remaining = iter(translated[d])
            for s, segment in enumerate(document):
                found = {span: next(remaining) for span in spans[d][s]}
                for span, hypotheses in found.items():
                    for message in faults(span.of(segment), hypotheses[0], decoder.codec):
                        reporter.fault(d, s, span.start, message)
                ranked = ({span: hypotheses[rank] for span, hypotheses in found.items()} for rank in ranks)
                results[d].append([_put_back(segment, chosen, space) for chosen in ranked])
        return results


def _language(code: str | None) -> str:
    """The plain language of a model's own code, which need not be a standard one."""
    try:
        return base_language(code or "en")
    except InputError:
        return "en"


def _sentences(text: str, decoder: SentenceDecoder, split: bool) -> Iterator[Span]:
    """The parts of `text` to translate. The rest has no words, and is copied."""
    codec, limit = decoder.codec, min(MAX_SENTENCE_TOKENS, position_limit(decoder.model) // 2)
    overhead = len(codec.encode_sources([""])[0])

    def fits(sentence: str) -> bool:
        return len(codec.encode_sources([sentence])[0]) - overhead <= limit

    language = _language(codec.src_lang)
    whole = [trimmed(text, 0, len(text))]
    for sentence in (
        (s for prose in prose_spans(text) for s in sentence_spans(text, prose, language)) if split else whole
    ):
        yield from (piece for piece in pieces_that_fit(text, sentence, fits) if has_words(piece.of(text)))


def _put_back(text: str, translations: dict[Span, Hypothesis], space: str) -> Translation:
    """`text` with each span replaced. `space` separates sentences that had nothing between them."""
    parts: list[str] = []
    position = 0
    for span, hypothesis in translations.items():
        gap = text[position : span.start]
        parts += [gap or space * bool(parts), hypothesis.text or text[span.start : span.end]]
        position = span.end
    return Translation("".join([*parts, text[position:]]), [id_ for h in translations.values() for id_ in h.ids])
