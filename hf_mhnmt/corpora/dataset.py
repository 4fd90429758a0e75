"""A corpus as a cached, memory-mapped data set of tokenised windows."""

import hashlib
import json
import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import datasets
import pyarrow
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..atomic import new_file
from ..backbones.codec import Codec, TrainingCodec
from ..decoding.sharded import ShardedDecoder
from ..distributed import is_main_process, on_main_process
from ..errors import InputError
from ..portable.batching import Example, pad_batch
from ..portable.sentence_decoder import reads_context
from ..user_cache import cache_folder
from .corpus import Corpus
from .drafts import DraftStore
from .examples import contested_positions, encode_groups, encode_windows, sources_to_draft
from .records import Pair
from .windows import Window, contrastive_window, document_windows, with_distractors

logger = logging.getLogger(__name__)

CACHE_VERSION = 3  # raise it when the same settings come to give other rows
CHUNK_WINDOWS = 10_000
MAX_SENTENCE_TOKENS = 256

_IDS = datasets.List(datasets.Value("int32"))
_NUMBER = datasets.Value("int32")
FEATURES = datasets.Features(
    input_ids=_IDS,
    labels=_IDS,
    draft_ids=_IDS,
    source_context_ids=datasets.List(_IDS),
    target_context_ids=datasets.List(_IDS),
    loss_weights=datasets.List(datasets.Value("float32")),
    length=_NUMBER,
)


@dataclass(frozen=True)
class Selection:
    """How a corpus is used. docs/training.md describes the fields as a recipe's keys."""

    target_context: str = "drafts"
    fraction: float = 1.0
    repeat: int = 1
    distractors: bool = False
    weight: float = 1.0
    contrast_weight: float | None = None
    seed: int = 42


@dataclass
class DocumentCollator:
    """Pads the rows of `prepare_dataset`, with or without context, for any Trainer."""

    tokenizer: PreTrainedTokenizerBase

    def __call__(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        return pad_batch(examples, self.tokenizer.pad_token_id)


def default_cache() -> Path:
    return cache_folder("training")


def prepare_dataset(
    path: str | Path,
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    *,
    reference: str | Path | None = None,
    cache_dir: str | Path | None = None,
) -> datasets.Dataset:
    """A corpus as rows for `DocumentCollator`. For a multi-hop model they hold context and the model's own drafts.

    For GraphSeq2Seq they hold the parse. `path` is anything that a recipe accepts. The languages default to the
    model's own.
    """
    codec = TrainingCodec(model.config, tokenizer, src_lang, tgt_lang)
    if not codec.src_lang or not codec.tgt_lang:
        raise InputError("This model does not say what it translates into. Give tgt_lang.")
    corpus = Corpus(path, codec.src_lang, codec.tgt_lang, reference)
    corpus.check()
    cache, training = Path(cache_dir or default_cache()), model.training
    try:
        drafts = DraftStore(ShardedDecoder(model.eval(), codec), cache) if reads_context(model.config) else None
        return DatasetBuilder(model.config, codec, cache, drafts).build(corpus, Selection())
    finally:
        model.train(training)


class DatasetBuilder:
    """`drafts` is None for a sentence-level model. Several processes build in step, and the main one writes."""

    def __init__(
        self,
        config: Any,
        codec: Codec,
        cache: Path,
        drafts: DraftStore | None,
        limit: int = MAX_SENTENCE_TOKENS,
    ) -> None:
        self.codec = codec
        self.cache = cache
        self.drafts = drafts
        self.window = config.window if drafts else 0
        self.reads_own_draft = bool(drafts) and config.draft_attention
        self.limit = min(limit, config.max_position_embeddings)
        more = dict.fromkeys(codec.language_ids, _NUMBER) | ({"edges": datasets.List(_IDS)} if codec.graphs else {})
        self.schema = datasets.Features(**FEATURES, **more).arrow_schema

    def build(self, corpus: Corpus, selection: Selection) -> datasets.Dataset:
        path = on_main_process(lambda: self.cache / f"{self._key(corpus, selection)}.arrow")
        if not on_main_process(path.exists):
            batches = self._batches(corpus, selection)
            if is_main_process():
                with new_file(path) as file, pyarrow.ipc.new_stream(file, self.schema) as writer:
                    for examples in batches:
                        writer.write_batch(pyarrow.RecordBatch.from_pylist(examples, self.schema))
            else:
                for _ in batches:
                    pass
            on_main_process(path.exists)  # wait until it is in place
        dataset = datasets.Dataset.from_file(str(path), datasets.DatasetInfo(dataset_name=corpus.name))
        logger.info(f"{corpus.name}: {len(dataset)} examples.")
        if self.window and not any(len(chunk.values) for chunk in dataset.data["source_context_ids"].chunks):
            logger.warning(f"{corpus.name}: no sentence has any context. Mark its documents with a doc_id.")
        return dataset

    def _key(self, corpus: Corpus, selection: Selection) -> str:
        codec = self.codec
        vocabulary = sorted(codec.tokenizer.get_vocab().items())
        probe = [encode(["A probe."]) for encode in (codec.encode_sources, codec.encode_targets)]
        settings = [
            self.window,
            self.reads_own_draft,
            self.limit,
            self.drafts and self.drafts.path.name,
            asdict(selection),
        ]
        parts = [CACHE_VERSION, corpus.identity(), vocabulary, probe, codec.language_ids, settings]
        parts += codec.graphs.identity if codec.graphs else []
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]

    def _batches(self, corpus: Corpus, selection: Selection) -> Iterator[list[dict[str, Any]]]:
        windows: Iterator[Window] = chain.from_iterable(
            self._windows(corpus, selection) for _ in range(selection.repeat)
        )
        if selection.distractors:
            windows = with_distractors(windows, self.window, random.Random(selection.seed))
        kept = total = 0
        while chunk := list(islice(windows, CHUNK_WINDOWS)):
            examples = self._examples(chunk, selection)
            kept, total = kept + len(examples), total + len(chunk)
            yield examples
        if not kept:
            raise InputError(f"No example is left of {corpus.name}. Raise its fraction or data.max_sentence_tokens.")
        if kept < total:
            logger.warning(f"{corpus.name}: skipped {total - kept} examples with a sentence over {self.limit} tokens.")

    def _windows(self, corpus: Corpus, selection: Selection) -> Iterator[Window]:
        rng = random.Random(selection.seed)
        groups: Iterator[Any]
        if corpus.is_contrastive():
            groups = ([contrastive_window(example, self.window)] for example in corpus.contrastive_examples())
        else:
            groups = (document_windows(document, self.window) for document in corpus.document_streams())
        for window in chain.from_iterable(group for group in groups if rng.random() < selection.fraction):
            drafted = [Pair(pair.source, "") for pair in window.context]
            yield window if selection.target_context == "references" else window._replace(context=drafted)

    def _examples(self, windows: list[Window], selection: Selection) -> list[dict[str, Any]]:
        drafts = None
        if self.drafts or self.codec.graphs:
            windows = self._short_enough(windows)
        if self.drafts:
            drafts = self.drafts.drafts(sources_to_draft(windows, self.reads_own_draft))
        examples = encode_windows(windows, self.codec, drafts, self.reads_own_draft)
        rivals = encode_groups(self.codec.encode_targets, [window.incorrect for window in windows])
        for example, incorrect in zip(examples, rivals, strict=True):
            labels = example["labels"]
            contested = set() if selection.contrast_weight is None else contested_positions(labels, incorrect)
            example["loss_weights"] = [
                selection.contrast_weight if i in contested else selection.weight for i in range(len(labels))
            ]
            example["length"] = max(len(example["input_ids"]), len(labels))
            # Only a draft can still be too long, and then it is a runaway one.
            example["draft_ids"] = example["draft_ids"][: self.limit]
            example["target_context_ids"] = [ids[: self.limit] for ids in example["target_context_ids"]]
        return [example for example in examples if example["length"] <= self.limit]

    def _short_enough(self, windows: list[Window]) -> list[Window]:
        """The windows in which every sentence fits, found before any is drafted or parsed."""
        sources = [[window.source, *(pair.source for pair in window.context)] for window in windows]
        targets = [[window.target, *(pair.target for pair in window.context)] for window in windows]
        ids = encode_groups(self.codec.encode_sources, sources), encode_groups(self.codec.encode_targets, targets)
        return [w for w, s, t in zip(windows, *ids, strict=True) if max(map(len, s + t)) <= self.limit]
