"""The translation task with the arguments and results of transformers 4."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from transformers import Pipeline

from .options import Options
from .sentence_translator import SegmentResult, SentenceTranslator
from .streaming import show
from .target_tags import is_marian, target_tags, with_tag_codes

logger = logging.getLogger(__name__)

STREAM_CHUNK = 256
# Version 4 or `pipeline()` passes these on, and they change nothing here. No text is ever truncated.
_IGNORED_KEYWORDS = ("truncation", "return_text", "num_workers", "dtype", "torch_dtype", "local_files_only")


def task_languages(task: str) -> tuple[str | None, str | None]:
    match = re.fullmatch(r"translation_(.+?)_to_(.+)", task)
    return (match[1], match[2]) if match else (None, None)


class SentencePipeline(Pipeline):
    """Takes the fields of `Options`, and any option of `generate()`. Those given here are the defaults of each call."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, tokenizer: Any = None, task: str = "translation", **keywords: Any) -> None:
        if tokenizer is None:
            raise ValueError("A translation pipeline needs a tokenizer.")
        if (framework := keywords.pop("framework", None)) not in (None, "pt"):
            raise ValueError(f'These models run on PyTorch, so framework must be "pt", not {framework!r}.')
        placement = {name: keywords.pop(name) for name in ("device", "binary_output") if name in keywords}
        super().__init__(model, tokenizer, task=task, **placement)
        self.options = Options(*task_languages(task))
        self.options = self.options_with(**keywords)

    @property
    def translator(self) -> SentenceTranslator:
        return SentenceTranslator(self.model, self.tokenizer)

    def options_with(self, **keywords: Any) -> Options:
        return self.options.updated(**keywords | dict.fromkeys(_IGNORED_KEYWORDS))

    def __call__(self, inputs: str | Iterable[str], **keywords: Any) -> Any:
        """A string gives `[{"translation_text": ...}]`, and a list gives one such dict for each of its strings.

        With several returned sequences a list gives a list of lists. A data set or generator is translated lazily.
        A missing value, None or NaN, gives None as its translation.
        With `return_sentences`, the dict of each string's best translation also has its `sentences`.
        """
        options = self.options_with(**keywords)
        if isinstance(inputs, str):
            return self._as_dicts([inputs], options)[0]
        if isinstance(inputs, Sequence):
            results = self._as_dicts(inputs, options)
            return [result[0] for result in results] if all(len(result) == 1 for result in results) else results
        return self._stream(iter(inputs), options)

    def translate_documents(self, documents: Iterable[Sequence[str]], **keywords: Any) -> list[list[Any]]:
        """Translate documents that are already split: `[[s1, s2], [s3]]` gives `[[t1, t2], [t3]]`.

        With `return_sentences`, each translation is a dict, as from a call.
        """
        options = self.options_with(**keywords)
        translated = self.run_single(documents, {}, {"options": options}, {})
        if options.return_sentences:
            return [[_ranked_dicts(result, options)[0] for result in document] for document in translated]
        return [[result.texts[0] for result in document] for document in translated]

    def _as_dicts(self, texts: Sequence[str], options: Options) -> list[list[dict[str, Any]]]:
        translated = self.run_single([[text] for text in texts], {}, {"options": options}, {})
        return [_ranked_dicts(result, options) for (result,) in translated]

    def _stream(self, texts: Iterator[str], options: Options) -> Iterator[list[dict[str, Any]]]:
        while chunk := list(islice(texts, STREAM_CHUNK)):
            yield from self._as_dicts(chunk, options)

    def _sanitize_parameters(self, **keywords: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {}, {}

    def preprocess(self, documents: Iterable[Sequence[str]]) -> list[list[str | None]]:
        checked = []
        for number, document in enumerate(documents, 1):
            if isinstance(document, str):
                raise TypeError("A document is a list of sentences here. To translate a string, call the pipeline.")
            checked.append([_text_or_none(segment, number) for segment in document])
        return checked

    def forward(self, documents: list[list[str | None]], options: Options) -> list[list[SegmentResult]]:
        # The base class would walk the results in search of tensors, and turn named tuples into plain ones.
        with self.device_placement():
            translated = self._forward([[segment or "" for segment in document] for document in documents], options)
        for d, (document, results) in enumerate(zip(documents, translated, strict=True), 1):
            for s, (segment, result) in enumerate(zip(document, results, strict=True), 1):
                if segment is None:
                    result.texts[:] = [None] * len(result.texts)  # type: ignore[list-item]
                for sentence in result.sentences:
                    for warning in sentence.warnings:
                        printable = warning.encode(errors="backslashreplace").decode()  # it may quote a lone surrogate
                        logger.warning(f"Document {d}, segment {s}, character {sentence.offset + 1}: {printable}")
        show([result.texts[0] or "" for results in translated for result in results], options.streamer, self.tokenizer)
        return translated

    def _forward(self, documents: list[list[str]], options: Options) -> list[list[SegmentResult]]:
        if is_marian(self.tokenizer) or target_tags(self.model.config, self.tokenizer):
            return self._by_tag(documents, options)
        return self.translator.translate(documents, options)

    def _by_tag(self, documents: list[list[str]], options: Options) -> list[list[SegmentResult]]:
        """A tag that starts a segment names the target from there on."""
        translator, tagged, translated = self.translator, list(map(with_tag_codes, documents)), {}
        codes = [*dict.fromkeys(code for document in tagged for code, text in document if text.strip())] or [None]
        tagged = [[(code if text.strip() else codes[0], text) for code, text in document] for document in tagged]
        for code in codes:
            # The other segments are left blank, so that messages count documents and segments as the caller does.
            texts = [[text if own == code else "" for own, text in document] for document in tagged]
            target = options.tgt_lang
            tag_matches_target = code and target and translator.codec_class.find_language(target, [code])
            direction = options.updated(tgt_lang=target if tag_matches_target else code, prefix=code and f">>{code}<<")
            translated[code] = translator.translate(texts, direction)
        return [[translated[code][d][s] for s, (code, _) in enumerate(document)] for d, document in enumerate(tagged)]

    def postprocess(self, translated: Any) -> Any:
        return translated


def _ranked_dicts(result: SegmentResult, options: Options) -> list[dict[str, Any]]:
    ranked: list[dict[str, Any]] = [{"translation_text": text} for text in result.texts]
    if options.return_tensors:
        ranked = [{"translation_token_ids": torch.tensor(ids).long()} for ids in result.ids]
    if options.return_sentences:
        ranked[0]["sentences"] = [sentence.as_dict() for sentence in result.sentences]
    return ranked


def _text_or_none(segment: object, item: int) -> str | None:
    if segment is None or isinstance(segment, str):
        return segment
    if isinstance(segment, float) and math.isnan(segment):  # how pandas marks an empty cell
        return None
    raise TypeError(f"Item {item} is of type {type(segment).__name__}, and only strings can be translated.")
