"""The translation task with the arguments and results of transformers 4. Sentences in, sentences out."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

import torch
from transformers import Pipeline

from .sentence_codec import SentenceCodec
from .sentence_decoder import SentenceDecoder
from .target_tags import by_leading_tag
from .two_pass import Observer, translate_in_context

STREAM_CHUNK = 256


class Translation(NamedTuple):
    text: str | None
    ids: list[int]


def task_languages(task: str) -> tuple[str | None, str | None]:
    match = re.fullmatch(r"translation_(.+?)_to_(.+)", task)
    return (match[1], match[2]) if match else (None, None)


class SentencePipeline(Pipeline):
    """Options given when the pipeline is built are the defaults of every call.

    Options:
        src_lang, tgt_lang: Default to the task's name, and then to the model's own languages.
        context: False returns the drafts.
        prefix: Replaces the model's own text before each sentence.
        batch_size: Sentences a batch.
        return_tensors: Gives `translation_token_ids` instead of `translation_text`.
        clean_up_tokenization_spaces, stop_sequence: As in transformers 4.
        truncation, return_text, num_workers: Accepted, and without effect. Nothing is ever truncated.

    Any other option goes to `generate()`. The search has 4 beams unless the model's generation config has more than 1.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False
    codec_class = SentenceCodec
    decoder_class: type[SentenceDecoder] = SentenceDecoder
    not_search_options: tuple[str, ...] = (
        "context",
        "observer",
        "split_sentences",
        "return_tensors",
        "return_text",
        "truncation",
        "num_workers",
    )

    def __init__(self, model: Any, tokenizer: Any = None, task: str = "translation", **options: Any) -> None:
        if tokenizer is None:
            raise ValueError("A translation pipeline needs a tokenizer.")
        placement = {name: options.pop(name) for name in ("device", "binary_output") if name in options}
        for loading_option in ("dtype", "torch_dtype", "local_files_only"):
            options.pop(loading_option, None)
        super().__init__(model, tokenizer, task=task, **placement)
        source, target = task_languages(task)
        self.options: dict[str, Any] = {"src_lang": source, "tgt_lang": target} | _given(options)

    def __call__(self, inputs: str | Iterable[str], **options: Any) -> Any:
        """A string gives `[{"translation_text": ...}]`, and a list gives one such dict for each of its strings.

        With several returned sequences a list gives a list of lists. A data set or generator is translated lazily.
        A missing value, None or NaN, gives None as its translation.
        """
        if isinstance(inputs, str):
            return self._results([inputs], options)[0]
        if isinstance(inputs, Sequence):
            results = self._results(inputs, options)
            return [result[0] for result in results] if all(len(result) == 1 for result in results) else results
        return self._stream(iter(inputs), options)

    def translate_documents(self, documents: Iterable[Sequence[str]], **options: Any) -> list[list[Any]]:
        """Translate documents that are already split: `[[s1, s2], [s3]]` gives `[[t1, t2], [t3]]`."""
        translated = self._run(documents, self.options | _given(options))
        return [[alternatives[0].text for alternatives in document] for document in translated]

    def build_decoder(self, **options: Any) -> SentenceDecoder:
        """The search that a call with these options would use."""
        options = self.options | _given(options)
        for name in self.not_search_options:
            options.pop(name, None)
        direction = {name: options.pop(name, None) for name in ("src_lang", "tgt_lang", "prefix")}
        codec = self.codec_class(self.model.config, self.tokenizer, **direction)
        if stop := options.pop("stop_sequence", None):
            options["eos_token_id"] = self.tokenizer.encode(stop, add_special_tokens=False)[0]
        clean_up = options.pop("clean_up_tokenization_spaces", False)
        return self.decoder_class(self.model, codec, clean_up_spaces=clean_up, **options)

    def _results(self, texts: Sequence[str], options: dict[str, Any]) -> list[list[dict[str, Any]]]:
        options = self.options | _given(options)
        translated = self._run([[text] for text in texts], options)
        if options.get("return_tensors"):
            return [
                [{"translation_token_ids": torch.tensor(t.ids, dtype=torch.long)} for t in d[0]] for d in translated
            ]
        return [[{"translation_text": t.text} for t in document[0]] for document in translated]

    def _stream(self, texts: Iterator[str], options: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
        while chunk := list(islice(texts, STREAM_CHUNK)):
            yield from self._results(chunk, options)

    def _run(self, documents: Iterable[Sequence[str]], options: dict[str, Any]) -> Any:
        return self.run_single(documents, {}, options, {})

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, options, {}

    def preprocess(self, documents: Iterable[Sequence[str]]) -> list[list[str | None]]:
        checked = []
        for number, document in enumerate(documents, 1):
            if isinstance(document, str):
                raise TypeError(
                    "A document is a list of sentences here. To translate a string, call the pipeline itself."
                )
            checked.append([_text_or_none(segment, number) for segment in document])
        return checked

    def _forward(self, documents: list[list[str]], **options: Any) -> list[list[list[Translation]]]:
        """The alternatives for each segment. Here a segment is one sentence; a subclass may split it."""
        decoder, observer = self.build_decoder(**options), options.get("observer") or Observer()
        sentences = [[segment for segment in document if segment.strip()] for document in documents]
        found = chain.from_iterable(translate_in_context(decoder, sentences, options.get("context", True), observer))

        def alternatives(segment: str) -> list[Translation]:
            if not segment.strip():
                return [Translation(segment, [])] * decoder.hypothesis_count
            return [Translation(hypothesis.text, hypothesis.ids) for hypothesis in next(found)]

        return [list(map(alternatives, document)) for document in documents]

    def forward(self, documents: list[list[str | None]], **options: Any) -> Any:
        # The base class would walk the results in search of tensors, and turn named tuples into plain ones.
        texts = [[segment or "" for segment in document] for document in documents]
        with evaluating(self):
            translated = by_leading_tag(self, self._forward, texts, **options)
        for segment, alternatives in zip(chain(*documents), chain(*translated), strict=True):
            if segment is None:
                alternatives[:] = [Translation(None, [])] * len(alternatives)
        return translated

    def postprocess(self, translated: Any) -> Any:
        return translated


@contextmanager
def evaluating(pipe: Pipeline) -> Iterator[None]:
    training = pipe.model.training
    try:
        pipe.model.eval()
        with pipe.device_placement():
            yield
    finally:
        pipe.model.train(training)


def _text_or_none(segment: object, item: int) -> str | None:
    if segment is None or isinstance(segment, str):
        return segment
    if isinstance(segment, float) and math.isnan(segment):  # how pandas marks an empty cell
        return None
    raise TypeError(f"Item {item} is of type {type(segment).__name__}, and only strings can be translated.")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
