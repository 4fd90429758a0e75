"""The decoder that the package uses: the tuned search where it applies, and `generate()` elsewhere."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from ..portable.batching import Example
from ..portable.sentence_codec import SentenceCodec
from ..portable.sentence_decoder import READ_TOGETHER, Hypothesis, SentenceDecoder
from .packed_layer import SOURCE
from .packed_model import PackedModel, by_length, can_pack, packed
from .revision import check_drafts
from .search import Found, Search, Task
from .sentence_states import Known, Pair, Rivals, SentenceStates, decoder_inputs, draft_of
from .settings import SearchSettings

BEAM_MARGIN = 1.0
TUNED_BATCH_SIZE = 256
BATCH_BYTES = 200 * 2**20  # of keys and values, roughly
ACCELERATOR_BATCH_BYTES = 2 * 2**30
KEPT_BETWEEN_CHUNKS = 8 * 2**20
KEPT_TRANSLATIONS = 320  # a chunk's drafts, with some that guidance tried
WINDOW = 1024  # examples with context that are worked on together; neighbours share their states
_SECOND_PASS_INPUTS = ("draft_ids", "source_context_ids", "start_ids")

Tokens = tuple[list[int], list[float]]  # a hypothesis's, with their log-probabilities
Written = dict[int, list[Tokens]]  # by example


class TunedDecoder(SentenceDecoder):
    """Args:
    int8: Multiply in 8 bits.
    approximate: Drop hopeless beams, and search a draft again only from where its context disputes it.
    context: A second pass will follow, so a draft's states are worth keeping.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        codec: SentenceCodec,
        batch_size: int | None = None,
        int8: bool = False,
        approximate: bool = False,
        context: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(model, codec, batch_size, **options)
        self.int8, self.approximate = int8, approximate and self.hypothesis_count == 1
        self.keeps_states = context and self.revises
        self._lasts: dict[Pair, Tensor] = {}
        self.settings = SearchSettings.of(model.generation_config, self.options, self.end_tokens)
        if model.training or not can_pack(model):
            self.settings = None
        elif self.settings and batch_size is None:
            self.batch_size = TUNED_BATCH_SIZE

    @cached_property
    def packed(self) -> PackedModel:
        return packed(self.model, self.int8)

    @cached_property
    def states(self) -> SentenceStates:
        return SentenceStates(self.packed, keeps_sources=bool(self.guidance))

    @property
    def search(self) -> dict[str, Any]:
        return super().search | {"int8": self.int8, "approximate": self.approximate}

    def _batches(self, examples: Sequence[Example]) -> Iterator[dict[int, list[Hypothesis]]]:
        if self.settings is None:
            yield from super()._batches(examples)
            return
        with torch.inference_mode(), torch.autocast(self.model.device.type, enabled=False):
            for start in range(0, len(examples), WINDOW):
                window = examples[start : start + WINDOW]
                if not any(example.get(name) for example in window for name in _SECOND_PASS_INPUTS):
                    # These are new sentences to draft, so little that is known of the last will be asked for again.
                    self.states.trim(KEPT_BETWEEN_CHUNKS)
                for written in self._write(window, self.settings):
                    yield {start + index: self._hypotheses(window[index], own) for index, own in written.items()}
                self.states.trim()

    @torch.inference_mode()
    def read(self, rows: Sequence[Example]) -> Iterator[Tensor]:
        if self.settings is None:
            yield from super().read(rows)
            return
        model = self.packed
        # Without context, a translation's states are those that its search had.
        pairs = [_is_alone(row) and _pair(row, row["labels"]) for row in rows]
        lasts = {index: self._lasts[pair] for index, pair in enumerate(pairs) if pair and pair in self._lasts}
        new = [index for index in range(len(rows)) if index not in lasts]
        with torch.autocast(self.model.device.type, enabled=False):
            readings = zip(self.states.readings([rows[index] for index in new]), new, strict=True)
            found = model.decoder.read(
                [r._replace(ids=decoder_inputs(rows[i]["labels"], model.config)) for r, i in readings]
            )
        lasts |= {index: states.last[0, rows[index].get("skip", 0) :] for index, states in zip(new, found, strict=True)}
        self.states.trim()
        for start in range(0, len(rows), READ_TOGETHER):
            group = [lasts.pop(index) for index in range(start, min(len(rows), start + READ_TOGETHER))]
            yield from model.logits(torch.cat(group)).log_softmax(1).split(list(map(len, group)))

    def _hypotheses(self, example: Example, found: list[Tokens]) -> list[Hypothesis]:
        if not found:  # its scores were not numbers, as when fp16 overflows
            return self._generate([example])[0]
        assert self.settings is not None
        ranked = (found * self.hypothesis_count)[: self.hypothesis_count]
        start, limit = self.settings.decoder_start_token_id, self._limit(example)
        return [self._hypothesis([start, *ids], log_probs, limit) for ids, log_probs in ranked]

    def _write(self, examples: Sequence[Example], settings: SearchSettings) -> Iterator[Written]:
        readings = self.states.readings(examples)
        verdicts = check_drafts(self.states, examples, readings) if self.approximate else {}
        written: Written = {}
        tasks: dict[int, Task] = {}
        for index, (example, reading) in enumerate(zip(examples, readings, strict=True)):
            if (verdict := verdicts.get(index)) is None:
                start, bans = example.get("start_ids", ()), example.get("banned_ids", ())
                least = example.get("least_tokens", 0)
                tasks[index] = Task(reading._replace(ids=start), self._limit(example), 0.0, bans, least)
            elif not verdict.disputes:
                written[index] = [(list(example["draft_ids"]), verdict.log_probs)]
            else:
                start = example["draft_ids"][: verdict.agreed]
                tasks[index] = Task(reading._replace(ids=start), self._limit(example), sum(verdict.log_probs, 0.0))
        yield written
        for written in self._search(examples, tasks, settings):
            for index in written.keys() & verdicts.keys():
                agreed = verdicts[index].log_probs
                written[index] = [(ids, agreed + log_probs[len(agreed) :]) for ids, log_probs in written[index]]
            yield written

    def _search(
        self, examples: Sequence[Example], tasks: dict[int, Task], settings: SearchSettings
    ) -> Iterator[Written]:
        is_drafting = all(len(task.reading.memories) == 1 for task in tasks.values())
        keeps_states = self.keeps_states and self.states.are_the_backbones and is_drafting
        last_token = settings.forced_eos_token_id if self.stated_limit else self.end_tokens[0]
        margin = BEAM_MARGIN if self.approximate and settings.allows_pruning else None
        search = Search(self.packed, settings, self.end_tokens, last_token, margin, keeps_states)
        indices, sizes = list(tasks), [self._bytes(task, settings) for task in tasks.values()]
        for group in by_length(
            sizes, BATCH_BYTES if self.model.device.type == "cpu" else ACCELERATOR_BATCH_BYTES, self.batch_size
        ):
            batch, written = [indices[member] for member in group], {}
            for index, found in zip(batch, search([tasks[index] for index in batch]), strict=True):
                written[index] = [(each.ids, each.log_probs) for each in found]
                if found and self.keeps_states and _is_alone(examples[index]):
                    self._keep(examples[index], found[0], search)
            yield written

    def _bytes(self, task: Task, settings: SearchSettings) -> int:
        lengths = {name: sum(part.shape[1] for part in parts) for name, parts in task.reading.memories.items()}
        beams = 1 if self.approximate and settings.allows_pruning else (1 + settings.num_beams) // 2  # that differ
        config, size = self.packed.config, self.packed.storage.itemsize
        past = beams * lengths[SOURCE] * (4 + size)
        return (sum(lengths.values()) * 2 * size + past) * config.decoder_layers * config.d_model

    def _keep(self, example: Example, draft: Found, search: Search) -> None:
        if decoder_inputs(draft.ids, self.packed.config)[0] != search.settings.decoder_start_token_id:
            return
        pair = _pair(example, draft.ids)
        if self.guidance:
            self._lasts[pair] = search.lasts[draft.rows]
            if len(self._lasts) > KEPT_TRANSLATIONS:
                del self._lasts[next(iter(self._lasts))]
        if search.keeps_states:
            states = torch.stack([layer[draft.rows] for layer in search.inputs])
            rivals = Rivals(search.rivals[draft.rows], search.rival_scores[draft.rows])
            self.states.known[pair] = Known(states, rivals=rivals)


def _is_alone(example: Example) -> bool:
    return not any(example.get(name) for name in ("draft_ids", "source_context_ids", "target_context_ids", "skip"))


def _pair(example: Example, target: Sequence[int]) -> Pair:
    return draft_of(example)._replace(target=tuple(target))
