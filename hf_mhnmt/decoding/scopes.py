"""The two ways in which a packed stack runs: on whole sentences at once, and on beams a step at a time."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise

import torch
from torch import Tensor

from ..layers.attention import attention_bias
from ..layers.routing import Route
from ..layers.stack import Stack
from .attending import Band, Layout, Lookup, Memory, MemoryLookup, attend_in_turn, attend_padded
from .kernels import Product


class _Scope:
    """`sentences` [R] says which sentence each row belongs to."""

    sentences: Tensor
    route: Route | None = None

    def __init__(self, stack: Stack, memories: dict[int, Memory]) -> None:
        config = stack.config
        self.stack, self.memories = stack, memories
        self.heads = config.decoder_attention_heads if stack.is_decoder else config.encoder_attention_heads
        self.dropout = config.attention_dropout if stack.training else 0.0

    def present(self, name: int) -> Tensor | None:
        """[R, 1]: which rows have this memory. None if all do."""
        present = self.memories[name].present
        return None if present is None else present[self.sentences, None]

    def self_bias(self, distance: Tensor, mask: Tensor | None) -> Tensor:
        bias = attention_bias(self.stack.allowed(distance, mask), torch.float32)
        return self.stack.positions.add_to_bias(bias, distance)


class WholeSentences(_Scope):
    """`inputs` collects what each layer's self-attention read."""

    def __init__(self, stack: Stack, memories: dict[int, Memory], layout: Layout) -> None:
        super().__init__(stack, memories)
        self.layout = layout
        self.sentences, self.positions = layout.real.nonzero().unbind(1)
        steps = torch.arange(layout.real.shape[1], device=layout.real.device)
        self.bias = self.self_bias(steps - steps[:, None], None if stack.is_decoder else layout.real)
        self.inputs: list[Tensor] = []

    def attend_to_self(self, layer: int, inputs: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        self.inputs.append(inputs)
        return self._attend(query, keys, values, self.layout, self.bias)

    def attend(self, name: int, layer: int, query: Tensor, keys_and_values: Product) -> Tensor:
        memory = self.memories[name]
        keys, values = keys_and_values(memory.for_layer(layer)).chunk(2, 1)
        return self._attend(query, keys, values, memory, memory.bias[:, None, None])

    def _attend(self, query: Tensor, keys: Tensor, values: Tensor, known: Layout, bias: Tensor) -> Tensor:
        if query.is_cpu and not (torch.is_grad_enabled() or self.dropout):
            return attend_in_turn(query, keys, values, self.layout, known, bias, self.heads)
        return attend_padded(query, keys, values, self.layout, known, bias, self.heads, self.dropout)


class Table:
    """Rows for each layer. One search after another uses the same space."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.parts: dict[int, Tensor] = {}

    def write(self, layer: int, slots: Tensor, rows: Tensor, size: int, expected: int) -> Tensor:
        """Gives the layer's first `size` rows. `expected` is a guess at the greatest size."""
        part = self.parts.get(layer)
        if part is None or part.shape[0] < size:
            grown = rows.new_empty(max(size * 3 // 2, expected), rows.shape[1], dtype=self.dtype)
            if part is not None:
                grown[: len(part)] = part
            part = self.parts[layer] = grown
        return part.index_copy_(0, slots, rows.to(self.dtype))[:size]


class Steps(_Scope):
    """Every beam of every step is a row. A beam's `history` [R, steps] lists the rows of its past.

    A row's key and value take a slot in the tables, which is free again when no live beam has that row in its past.
    With a way to `store` them, `inputs` has what each layer's self-attention read at each step.
    """

    def __init__(
        self,
        stack: Stack,
        memories: dict[int, Memory],
        keys: Table,
        values: Table,
        store: Callable[[Tensor], Tensor] | None,
        expected: int,
    ) -> None:
        super().__init__(stack, memories)
        self.keys, self.values, self.store, self.expected = keys, values, store, expected
        self.bands = {name: memory.bands() for name, memory in memories.items()}
        self.projected: dict[tuple[int, int], tuple[list[Tensor], Tensor]] = {}
        self.inputs: list[list[Tensor]] = [[] for _ in stack.layers]
        self.rows = self.size = 0

    def advance(self, sentences: Tensor, parents: Tensor | None) -> None:
        """Begin a step whose rows continue the rows `parents` of the last."""
        self.sentences, count, device = sentences, len(sentences), sentences.device
        if parents is None:
            self.history = self.slots = sentences.new_zeros(count, 0)
        else:
            self.history, self.slots = self.history[parents], self.slots[parents]
        is_free = torch.ones(self.size + count, dtype=torch.bool, device=device)
        self.new_slots = is_free.index_fill_(0, self.slots.flatten(), False).nonzero()[:count, 0]
        self.slots = torch.cat([self.slots, self.new_slots[:, None]], 1)
        self.history = torch.cat([self.history, torch.arange(self.rows, self.rows + count, device=device)[:, None]], 1)
        self.rows, self.size = self.rows + count, max(self.size, int(self.new_slots[-1]) + 1)
        distance = torch.arange(1 - self.slots.shape[1], 1, device=device)[None]
        self.past = Lookup(self.slots, self.self_bias(distance, None)[:, :, 0], self.heads)
        self.lookups = {name: list(self._lookups(bands)) for name, bands in self.bands.items()}

    def _lookups(self, bands: list[Band]) -> Iterator[tuple[int, slice, MemoryLookup]]:
        """For each band that still has beams: its number, its rows of this step, and what they attend to."""
        sentences = self.sentences.tolist()
        starts = [*(bisect_left(sentences, band.first) for band in bands), len(sentences)]
        for number, (start, end) in enumerate(pairwise(starts)):
            if start < end:
                yield number, slice(start, end), MemoryLookup(bands[number], self.sentences[start:end], self.heads)

    def attend_to_self(self, layer: int, inputs: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if self.store is not None:
            self.inputs[layer].append(self.store(inputs))
        keys = self.keys.write(layer, self.new_slots, keys, self.size, self.expected)
        return self.past.attend(query, keys, self.values.write(layer, self.new_slots, values, self.size, self.expected))

    def attend(self, name: int, layer: int, query: Tensor, keys_and_values: Product) -> Tensor:
        if (name, layer) not in self.projected:
            keys, values = keys_and_values(self.memories[name].for_layer(layer)).to(self.values.dtype).chunk(2, 1)
            by_band = [MemoryLookup.transposed(keys, band) for band in self.bands[name]]
            self.projected[name, layer] = by_band, values.contiguous()
        by_band, values = self.projected[name, layer]
        parts = [lookup.attend(query[rows], by_band[number], values) for number, rows, lookup in self.lookups[name]]
        return parts[0] if len(parts) == 1 else torch.cat(parts)


Scope = WholeSentences | Steps
