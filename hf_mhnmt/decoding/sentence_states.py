"""The states that hops read. A sentence's are computed once, or taken from the search that drafted it."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..layers.loss import shift_right
from ..portable.batching import Example
from .packed_layer import DRAFT, SOURCE
from .packed_model import PackedModel, Reading
from .search import RIVALS

MOST_BYTES = 96 * 2**20


class Pair(NamedTuple):
    source: tuple[int, ...]
    target: tuple[int, ...]  # empty for the source's own states
    languages: tuple[int, int]
    context: tuple[tuple[int, ...], ...] = ()  # the earlier source sentences, if the states depend on them


class Rivals(NamedTuple):
    """The best tokens at each position of a translation, without context."""

    tokens: Tensor  # [length, k]
    scores: Tensor


class Known(NamedTuple):
    states: Tensor  # [layers or 1, length, d]
    last: Tensor | None = None  # the stack's output without context
    rivals: Rivals | None = None

    @property
    def size(self) -> int:
        return self.states.nbytes + (0 if self.last is None else self.last.nbytes)


def languages_of(example: Example) -> tuple[int, int]:
    return example.get("source_lang_ids", 0), example.get("target_lang_ids", 0)


def draft_of(example: Example) -> Pair:
    return Pair(tuple(example["input_ids"]), tuple(example.get("draft_ids") or ()), languages_of(example))


def source_of(example: Example) -> Pair:
    context = tuple(map(tuple, example.get("source_context_ids") or ()))
    return Pair(tuple(example["input_ids"]), (), languages_of(example), context)


def decoder_inputs(labels: Sequence[int], config: Any) -> list[int]:
    return shift_right(torch.tensor([labels]), config)[0].tolist()


class SentenceStates:
    """Keeps the most recently used ones and, with `keeps_sources`, every encoder output."""

    def __init__(self, model: PackedModel, keeps_sources: bool = False) -> None:
        self.model, self.keeps_sources = model, keeps_sources
        self.known: OrderedDict[Pair, Known] = OrderedDict()
        self.are_the_backbones = getattr(model.config, "context_memory", None) == "backbone"

    def readings(self, examples: Sequence[Example]) -> list[Reading]:
        """What the decoder reads of each example: its encoded source and its context. The ids are left empty."""
        wanted = [self.memories(example) for example in examples]
        self.compute({pair for sides in wanted for side in sides for pairs in side.values() for pair in pairs})

        # A further round of revision changes only the target side, so the encoder's output is kept.
        pairs = [
            source_of(example) if of_encoder else source_of(example)._replace(context=())
            for example, (of_encoder, _) in zip(examples, wanted, strict=True)
        ]
        sources = {pair: of_encoder for pair, (of_encoder, _) in zip(pairs, wanted, strict=True)}
        new = [pair for pair in sources if pair not in self.known or self.known[pair].last is None]
        keeps_inputs = self.are_the_backbones and self.model.config.source_hops and not all(p.context for p in new)
        readings = [Reading(pair.source, self.of(sources[pair]), pair.languages) for pair in new]
        encoded = self.model.encoder.read(readings, self.model.store if keeps_inputs else None)
        lasts = {pair: found.last for pair, found in zip(new, encoded, strict=True)}
        for pair, (last, inputs) in zip(new, encoded, strict=True):
            if self.are_the_backbones or self.keeps_sources or pair.context:
                self.known[pair] = Known(last[:0] if inputs is None or pair.context else inputs, last)

        def source(pair: Pair) -> Tensor:
            last = lasts[pair] if pair in lasts else self.known[pair].last
            assert last is not None
            return last

        return [
            Reading((), {SOURCE: [source(pair)], **self.of(of_decoder)}, pair.languages)
            for pair, (_, of_decoder) in zip(pairs, wanted, strict=True)
        ]

    def of(self, memories: dict[int, list[Pair]]) -> dict[int, list[Tensor]]:
        return {name: [self.known[pair].states for pair in pairs] for name, pairs in memories.items()}

    def rivals(self, drafts: Sequence[Pair]) -> list[Rivals]:
        """Those that the search saw or, for a draft from elsewhere, those that it would have."""
        self.compute(set(drafts))
        for pair in drafts:
            if (known := self.known[pair]).rivals is None:
                assert known.last is not None
                scores, tokens = self.model.logits(known.last[0]).topk(RIVALS)
                self.known[pair] = Known(known.states, rivals=Rivals(tokens, scores))
        return [rivals for pair in drafts if (rivals := self.known[pair].rivals)]

    def trim(self, most_bytes: int | None = None) -> None:
        size = sum(known.size for known in self.known.values())
        while size > (most_bytes or MOST_BYTES):
            size -= self.known.popitem(last=False)[1].size

    def memories(self, example: Example) -> tuple[dict[int, list[Pair]], dict[int, list[Pair]]]:
        """What the encoder's layers read, and what the decoder's do."""
        config, languages = self.model.config, languages_of(example)
        sides: tuple[dict[int, list[Pair]], dict[int, list[Pair]]] = {}, {}
        if getattr(config, "draft_attention", False) and example.get("draft_ids"):
            sides[1][DRAFT] = [draft_of(example)]
        sources, targets = (example.get(f"{side}_context_ids") or [] for side in ("source", "target"))
        for distance in range(min(getattr(config, "window", 0), max(len(sources), len(targets))), 0, -1):
            source, target = (tuple(ids[-distance]) if distance <= len(ids) else () for ids in (sources, targets))
            name = 1 if config.context_mode == "concat" else distance
            if config.source_hops and source:
                sides[0].setdefault(name, []).append(Pair(source, (), languages))
            if config.target_hops and target and (source or config.context_memory == "encoders"):
                sides[1].setdefault(name, []).append(Pair(source, target, languages))
        return sides

    def compute(self, wanted: set[Pair]) -> None:
        model, targets = self.model, self._missing(pair for pair in wanted if pair.target)
        sources = {pair for pair in wanted if not pair.target}
        if model.sentence_encoders:
            for side, pairs in (("source", self._missing(sources)), ("target", targets)):
                readings = [Reading(getattr(pair, side), {}, pair.languages) for pair in pairs]
                for pair, found in zip(
                    pairs, model.sentence_encoders[side].read(readings) if pairs else (), strict=True
                ):
                    self.known[pair] = Known(model.store(found.last))
            return
        pairs = self._missing(sources | {pair._replace(target=()) for pair in targets})
        encoded = model.encoder.read([Reading(pair.source, {}, pair.languages) for pair in pairs], model.store)
        for pair, (last, inputs) in zip(pairs, encoded, strict=True):
            assert inputs is not None
            self.known[pair] = Known(inputs, last)
        readings = []
        for pair in targets:
            source = self.known[pair._replace(target=())].last
            assert source is not None
            readings.append(Reading(decoder_inputs(pair.target, model.config), {SOURCE: [source]}, pair.languages))
        for pair, (last, inputs) in zip(targets, model.decoder.read(readings, model.store), strict=True):
            assert inputs is not None
            self.known[pair] = Known(inputs, last)

    def _missing(self, pairs: Iterable[Pair]) -> list[Pair]:
        missing = []
        for pair in sorted(pairs):
            if pair in self.known:
                self.known.move_to_end(pair)
            else:
                missing.append(pair)
        return missing
