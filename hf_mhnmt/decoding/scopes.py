"""The two ways in which a packed stack runs: on whole sentences at once, and on beams a step at a time."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor

from ..layers.attention import attention_bias
from ..layers.routing import Route
from ..layers.stack import Stack
from .attending import Band, Layout, Lookup, Memory, MemoryLookup, attend_padded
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
        return attend_padded(query, keys, values, self.layout, self.layout, self.bias, self.heads, self.dropout)

    def attend(self, name: int, layer: int, query: Tensor, keys_and_values: Product) -> Tensor:
        memory = self.memories[name]
        keys, values = keys_and_values(memory.for_layer(layer)).chunk(2, 1)
        return attend_padded(
            query, keys, values, self.layout, memory, memory.bias[:, None, None], self.heads, self.dropout
        )


class Table:
    """Rows for each layer, which are only ever appended to. One search after another uses the same space."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.parts: dict[int, Tensor] = {}

    def write(self, layer: int, start: int, rows: Tensor, expected: int) -> Tensor:
        """Gives the layer's rows up to the new ones. `expected` is a guess at how many there will be in the end."""
        part, end = self.parts.get(layer), start + rows.shape[0]
        if part is None or part.shape[0] < end:
            grown = rows.new_empty(max(2 * end, expected), rows.shape[1], dtype=self.dtype)
            if part is not None:
                grown[:start] = part[:start]
            part = self.parts[layer] = grown
        part[start:end] = rows
        return part[:end]


class Steps(_Scope):
    """Every beam of every step adds a row to the tables. A beam's `history` [R, steps] lists the rows of its past.

    With an `inputs` table, what each layer's self-attention read is kept too.
    """

    def __init__(
        self, stack: Stack, memories: dict[int, Memory], keys: Table, values: Table, inputs: Table | None, expected: int
    ) -> None:
        super().__init__(stack, memories)
        self.keys, self.values, self.inputs, self.expected = keys, values, inputs, expected
        self.bands = {name: memory.bands() for name, memory in memories.items()}
        self.projected: dict[tuple[int, int], tuple[list[Tensor], Tensor]] = {}
        self.start = self.end = 0

    def advance(self, sentences: Tensor, parents: Tensor | None) -> None:
        """Begin a step whose rows continue the rows `parents` of the last."""
        self.sentences, self.start, self.end = sentences, self.end, self.end + len(sentences)
        new = torch.arange(self.start, self.end, device=sentences.device)[:, None]
        self.history: Tensor = new if parents is None else torch.cat([self.history[parents], new], 1)
        distance = torch.arange(1 - self.history.shape[1], 1, device=sentences.device)[None]
        self.past = Lookup(self.history, self.self_bias(distance, None)[:, :, 0], self.heads)
        self.lookups = {name: list(self._lookups(bands)) for name, bands in self.bands.items()}

    def _lookups(self, bands: list[Band]) -> Iterator[tuple[int, slice, MemoryLookup]]:
        """For each band that still has beams: its number, its rows of this step, and what they attend to."""
        sentences = self.sentences.tolist()
        starts = [*(bisect_left(sentences, band.first) for band in bands), len(sentences)]
        for number, (start, end) in enumerate(pairwise(starts)):
            if start < end:
                yield number, slice(start, end), MemoryLookup(bands[number], self.sentences[start:end], self.heads)

    def attend_to_self(self, layer: int, inputs: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if self.inputs is not None:
            self.inputs.write(layer, self.start, inputs, self.expected)
        keys = self.keys.write(layer, self.start, keys, self.expected)
        return self.past.attend(query, keys, self.values.write(layer, self.start, values, self.expected))

    def attend(self, name: int, layer: int, query: Tensor, keys_and_values: Product) -> Tensor:
        if (name, layer) not in self.projected:
            keys, values = keys_and_values(self.memories[name].for_layer(layer)).to(self.values.dtype).chunk(2, 1)
            by_band = [MemoryLookup.transposed(keys, band) for band in self.bands[name]]
            self.projected[name, layer] = by_band, values.contiguous()
        by_band, values = self.projected[name, layer]
        parts = [lookup.attend(query[rows], by_band[number], values) for number, rows, lookup in self.lookups[name]]
        return parts[0] if len(parts) == 1 else torch.cat(parts)


Scope = WholeSentences | Steps
