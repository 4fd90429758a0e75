"""A model's stacks and vocabulary projection, prepared for decoding once and kept for as long as its weights stay."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from ..backbones.pages import one_at_a_time
from ..layers.language_ids import Languages
from ..layers.stack import Stack
from ..models.transformer.modeling_transformer import TransformerForConditionalGeneration
from .attending import Layout, Memory, can_attend_on
from .heap import return_freed_memory
from .kernels import has_fast_int8, quantised
from .packed_layer import DRAFT, SOURCE, PackedLayer
from .projections import Pack, Projection, merged_product
from .scopes import Steps, WholeSentences

PASS_TOKENS = 1024  # about so many rows at a time keep a layer's tensors in the processor's cache
# Those whose parts the packed layer knows. Any other runs through its own `generate()`.
_PACKED_ARCHITECTURES = [f"hf_mhnmt.models.{name}." for name in ("transformer", "multihop", "highway", "clsr")]


class Reading(NamedTuple):
    """One sentence for a stack to read."""

    ids: Sequence[int]
    memories: dict[int, list[Tensor]]  # by name, the states [layers, length, d] of its parts
    languages: tuple[int, int]


class States(NamedTuple):
    last: Tensor  # [1, length, d]
    inputs: Tensor | None  # [layers, length, d]: what each layer's self-attention read


class PackedStack:
    def __init__(self, stack: Stack, embeddings: nn.Embedding, pack: Pack) -> None:
        self.stack, self.embeddings = stack, embeddings
        self.layers = [PackedLayer(layer, pack) for layer in stack.layers]
        self.device = embeddings.weight.device

    def read(self, readings: Sequence[Reading], store: Callable[[Tensor], Tensor] | None = None) -> list[States]:
        """Each sentence's states. The layers' inputs are kept only if there is a way to `store` them."""
        results: dict[int, States] = {}
        sizes = [len(reading.ids) for reading in readings]
        # A CPU pads nothing, and neighbours share their context.
        for group in (in_groups if self.device.type == "cpu" else by_length)(sizes, PASS_TOKENS):
            chosen = [readings[index] for index in group]
            lengths = [len(reading.ids) for reading in chosen]
            scope = WholeSentences(self.stack, self.memories(chosen), Layout(lengths, self.device))
            ids = torch.tensor(list(chain.from_iterable(reading.ids for reading in chosen)), device=self.device)
            last = self.run(ids, scope.positions, scope, self.languages(chosen))
            lasts = [own.clone() for own in last[None].split(lengths, 1)]  # a view would keep its whole group alive
            inputs: Sequence[Tensor | None] = [None] * len(group)
            if store is not None:
                inputs = [own.clone() for own in torch.stack(list(map(store, scope.inputs))).split(lengths, 1)]
            results.update(zip(group, map(States, lasts, inputs), strict=True))
        return [results[index] for index in range(len(readings))]

    def run(self, ids: Tensor, positions: Tensor, scope: WholeSentences | Steps, languages: Languages) -> Tensor:
        """ids [R] and positions [R or 1] -> [R, d]"""
        return_freed_memory()
        stack, of_rows = self.stack, languages.select(scope.sentences)
        scope.route = stack.route(of_rows)
        states = stack.first_states(self.embeddings(ids)[:, None], positions[:, None], of_rows)[:, 0]
        for layer in self.layers:
            states = layer(states, scope)
        return stack.final_norm(states)

    def memories(self, readings: Sequence[Reading]) -> dict[int, Memory]:
        names = {name for reading in readings for name, parts in reading.memories.items() if parts}
        config: Any = self.stack.config

        def memory(name: int) -> Memory:
            parts = [reading.memories.get(name, []) for reading in readings]
            lengths = [sum(states.shape[1] for states in own) for own in parts]
            found = Memory(list(chain.from_iterable(parts)), lengths, name != SOURCE and config.null_key)
            if name > DRAFT and config.context_mode == "concat":
                rows = [_joined_bias(own, config.distance_penalty, config.null_key) for own in parts]
                found.bias += nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.device)
            return found

        return {name: memory(name) for name in names}

    def languages(self, readings: Sequence[Reading]) -> Languages:
        return Languages(*torch.tensor([reading.languages for reading in readings], device=self.device).unbind(1))


def _joined_bias(sentences: Sequence[Tensor], penalty: float, null_key: bool) -> Tensor:
    """For the positions of sentences that are read at once. One null key stands for those of them all."""
    if not sentences:
        return torch.zeros(1)
    each = penalty * torch.arange(1.0 - len(sentences), 1)
    words = each.repeat_interleave(torch.tensor([states.shape[1] for states in sentences]))
    return torch.cat([each.logsumexp(0, keepdim=True), words]) if null_key else words


def by_length(lengths: Sequence[int], budget: int, most: int | None = None) -> Iterator[list[int]]:
    """`in_groups`, longest first."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    for group in in_groups([lengths[index] for index in order], budget, most):
        yield [order[place] for place in group]


def in_groups(lengths: Sequence[int], budget: int, most: int | None = None) -> Iterator[list[int]]:
    """Groups of indices, with at most `budget` in all and `most` members."""
    group: list[int] = []
    total = 0
    for index in range(len(lengths)):
        if group and (total + lengths[index] > budget or len(group) == most):
            yield group
            group, total = [], 0
        group.append(index)
        total += lengths[index]
    if group:
        yield group


class PackedModel:
    """`storage` is the format of attention's values, and `store` puts states that hops will read into theirs."""

    def __init__(self, model: TransformerForConditionalGeneration, int8: bool, pack: Pack | None = None) -> None:
        int8 = int8 and has_fast_int8()
        bare, pack = model.model, pack or partial(merged_product, int8=int8)
        source, target = bare.encoder.embed_tokens, bare.target_embed_tokens or bare.encoder.embed_tokens
        self.config = model.config
        self.storage = torch.float16 if int8 else model.dtype
        self.store: Callable[[Tensor], Tensor] = quantised if int8 else lambda states: states
        self.encoder = PackedStack(bare.encoder, source, pack)
        self.decoder = PackedStack(bare.decoder, target, pack)
        self.sentence_encoders = {
            side: PackedStack(stack, embeddings, pack)
            for side, embeddings in (("source", source), ("target", target))
            if (stack := getattr(getattr(bare, "context", None), f"{side}_encoder", None))
        }
        self.lm_head = model.lm_head
        self.head = pack([Projection(model.lm_head)])

    def logits(self, states: Tensor) -> Tensor:
        """[R, d] -> [R, vocabulary]"""
        return_freed_memory()
        return self.head(self.scaled(states)).float()

    def logits_of(self, states: Tensor, tokens: Tensor) -> Tensor:
        """[R, d] and some `tokens` [R, k] -> [R, k]"""
        logits = (nn.functional.embedding(tokens, self.lm_head.weight) * self.scaled(states)[:, None]).sum(-1).float()
        return logits if self.lm_head.bias is None else logits + self.lm_head.bias[tokens]

    def scaled(self, states: Tensor) -> Tensor:
        return states * self.config.d_model**-0.5 if self.config.scale_output else states


def can_pack(model: Any) -> bool:
    """Whether `model` is our stack and nothing else: not subclassed, adapted or spread over devices."""
    own = ("torch.nn.", "transformers.activations", "hf_mhnmt.layers.", *_PACKED_ARCHITECTURES)
    return (
        isinstance(model, TransformerForConditionalGeneration)
        and not hasattr(model, "hf_device_map")
        and all(type(module).__module__.startswith(own) for module in model.modules())
        and can_attend_on(model.device)
    )


_packed: WeakKeyDictionary[Any, tuple[object, PackedModel]] = WeakKeyDictionary()


@torch.inference_mode()
def packed(model: TransformerForConditionalGeneration, int8: bool) -> PackedModel:
    # _version counts changes in place. Writes through .data escape it, so samples and the head's sums are compared.
    weights = list(model.parameters())
    sample = [weight.flatten()[:: 1 + weight.numel() // 8].float().clone() for weight in one_at_a_time(weights)]
    values = torch.cat([*sample, model.lm_head.weight.sum(0).float()]).tolist()
    signature = int8, values, [(w.data_ptr(), 0 if w.is_inference() else w._version) for w in weights]
    found = _packed.pop(model, None)
    if found is None or found[0] != signature:
        del found  # so that two are never held
        found = signature, PackedModel(model, int8)
    _packed[model] = found
    return found[1]
