"""A recipe's corpora as one memory-mapped data set of tokenised windows."""

import logging
import random
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import datasets
from datasets.arrow_writer import ArrowWriter

from ..corpora.drafts import DraftStore
from ..corpora.examples import contested_positions, encode_window, sources_to_draft
from ..corpora.readers import Pair
from ..corpora.windows import Window, contrastive_window, document_windows, with_distractors
from ..errors import InputError
from ..models.sentence_codec import SentenceCodec
from .recipe import CorpusSection, Recipe

logger = logging.getLogger(__name__)

CHUNK_WINDOWS = 10_000

_IDS = datasets.List(datasets.Value("int32"))
FEATURES = datasets.Features(
    input_ids=_IDS,
    labels=_IDS,
    draft_ids=_IDS,
    source_context_ids=datasets.List(_IDS),
    target_context_ids=datasets.List(_IDS),
    loss_weights=datasets.List(datasets.Value("float32")),
    length=datasets.Value("int32"),
)


class DatasetBuilder:
    """`drafts` is None, and `window` 0, for a sentence-level model."""

    def __init__(
        self, recipe: Recipe, codec: SentenceCodec, window: int, limit: int, drafts: DraftStore | None
    ) -> None:
        self.recipe = recipe
        self.codec = codec
        self.window = window
        self.limit = limit
        self.drafts = drafts

    def build(self, sections: Sequence[CorpusSection], path: Path) -> datasets.Dataset:
        with ArrowWriter(features=FEATURES, path=str(path)) as writer:
            for example in chain.from_iterable(map(self._examples, sections)):
                writer.write(example)
            count, _ = writer.finalize()
        if not count:
            names = ", ".join(str(section.path) for section in sections)
            raise InputError(f"No example is left of {names}. Raise `fraction` or data.max_sentence_tokens.")
        return datasets.Dataset.from_file(str(path))

    def _examples(self, section: CorpusSection) -> Iterator[dict[str, Any]]:
        windows: Iterator[Window] = chain.from_iterable(self._windows(section) for _ in range(section.repeat))
        if section.distractors:
            windows = with_distractors(windows, self.window, random.Random(self.recipe.seed))
        kept = total = 0
        while chunk := list(islice(windows, CHUNK_WINDOWS)):
            total += len(chunk)
            chunk = [window for window in chunk if self._fits(window)]
            drafts = self.drafts.drafts(sources_to_draft(chunk)) if self.drafts else None
            kept += len(chunk)
            yield from (self._example(window, section, drafts) for window in chunk)
        logger.info(f"{section.path}: {kept} examples.")
        if kept < total:
            logger.warning(f"{section.path}: skipped {total - kept} examples with a sentence over {self.limit} tokens.")

    def _windows(self, section: CorpusSection) -> Iterator[Window]:
        corpus, rng = self.recipe.corpus(section), random.Random(self.recipe.seed)
        if corpus.is_contrastive():
            groups = ([contrastive_window(example, self.window)] for example in corpus.contrastive_examples())
        else:
            groups = (document_windows(document, self.window) for document in corpus.documents())
        references = (section.target_context or self.recipe.data.target_context) == "references"
        for window in chain.from_iterable(group for group in groups if rng.random() < section.fraction):
            yield window if references else window._replace(context=[Pair(source, "") for source, _ in window.context])

    def _fits(self, window: Window) -> bool:
        sources, targets = zip((window.source, window.target), *window.context, strict=True)
        return max(map(len, self.codec.encode_sources(sources) + self.codec.encode_targets(targets))) <= self.limit

    def _example(self, window: Window, section: CorpusSection, drafts: dict[str, str] | None) -> dict[str, Any]:
        example = encode_window(window, self.codec, drafts)
        # Only a draft can still be too long, and then it is a runaway one.
        example["draft_ids"] = example["draft_ids"][: self.limit]
        example["target_context_ids"] = [ids[: self.limit] for ids in example["target_context_ids"]]
        labels = example["labels"]
        weights = [section.weight] * len(labels)
        if section.contrast_weight is not None:
            for position in contested_positions(labels, self.codec.encode_targets(window.incorrect)):
                weights[position] = section.contrast_weight
        # A letter that the vocabulary lacks must not teach the model to write the unknown token.
        unknown = self.codec.tokenizer.unk_token_id
        example["loss_weights"] = [0.0 if label == unknown else w for label, w in zip(labels, weights, strict=True)]
        return example | {"length": max(len(example["input_ids"]), len(labels))}
