"""Attention over keys that lie in one flat table, whatever sentence or beam they belong to."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

SHORTEST_BAND = 32  # tokens


class Layout:
    """Where each sentence's rows are in a flat tensor.

    Attributes:
        index: [S, L], the rows, with 0 as padding.
        real: [S, L], False at padding.
    """

    def __init__(self, lengths: Sequence[int], device: torch.device, first_row: int = 0) -> None:
        self.lengths, sizes = list(lengths), torch.tensor(lengths, device=device)
        positions = torch.arange(max(1, *lengths), device=device)
        self.real = positions < sizes[:, None]
        self.index = ((sizes.cumsum(0) - sizes + first_row)[:, None] + positions) * self.real


class Band(NamedTuple):
    """Neighbours in a `Memory` that are padded to the same length. `first` is the first of those sentences."""

    first: int
    rows: Tensor  # [S, L]
    bias: Tensor


class Memory(Layout):
    """What each sentence reads in one kind of attention: its source, its draft, or earlier sentences.

    Attributes:
        states: [layers, rows, d]; layers is 1 if they all read the same. Row 0 is zeros: the null key.
        bias: [S, L], 0 or -inf.
        present: [S], or None if every sentence has something to read.
    """

    def __init__(self, flat: Sequence[Tensor], lengths: Sequence[int], null_key: bool = False) -> None:
        """`flat` has states [layers, rows, d]. One after another, each sentence reads its length of those rows.

        States that are listed several times are kept, and so projected, once.
        """
        super().__init__(lengths, flat[0].device, first_row=1)
        parts = [torch.zeros_like(flat[0][:, :1]), *flat]
        distinct = {id(part): part for part in parts}
        self.states = torch.cat(list(distinct.values()), 1)
        if len(distinct) < len(parts):
            rows = torch.arange(self.states.shape[1], device=self.index.device)
            rows_of = dict(zip(distinct, rows.split([part.shape[1] for part in distinct.values()]), strict=True))
            self.index = torch.cat([rows_of[id(part)] for part in parts])[self.index]
        self.lengths = [max(1, length + null_key) for length in lengths]
        self.present = None if all(lengths) else self.real[:, 0].clone()
        if null_key:
            self.index, self.real = (nn.functional.pad(table, (1, 0)) for table in (self.index, self.real))
        self.real[:, 0] = True  # a sentence with nothing to read takes the null key, and the result is discarded
        self.bias = torch.where(self.real, 0.0, -torch.inf)

    def for_layer(self, index: int) -> Tensor:
        return self.states[index if len(self.states) > 1 else 0]

    def bands(self) -> list[Band]:
        """A new one begins where all the sentences that are left are at most half as long."""
        longest_left = (self.real * torch.arange(1, self.real.shape[1] + 1, device=self.real.device)).amax(1)
        widths: dict[int, int] = {}
        width = 0
        for sentence, longest in enumerate(longest_left.flip(0).cummax(0).values.flip(0).tolist()):
            if not widths or (2 * longest <= width and width > SHORTEST_BAND):
                width = widths[sentence] = longest
        ends = [*list(widths)[1:], len(self.real)]
        return [
            Band(first, self.index[first:end, :width], self.bias[first:end, :width])
            for (first, width), end in zip(widths.items(), ends, strict=True)
        ]


def attend_padded(
    query: Tensor,
    keys: Tensor,
    values: Tensor,
    queries: Layout,
    known: Layout,
    bias: Tensor,
    heads: int,
    dropout: float,
) -> Tensor:
    """For whole sentences: pads them, so that the products are matrix products. `bias` broadcasts to [S, h, n, m]."""

    def padded(rows: Tensor, layout: Layout) -> Tensor:
        return rows.index_select(0, layout.index.flatten()).view(*layout.index.shape, heads, -1).transpose(1, 2)

    output = nn.functional.scaled_dot_product_attention(
        padded(query, queries), padded(keys, known), padded(values, known), bias.to(query.dtype), dropout, scale=1.0
    )
    return output.transpose(1, 2).reshape(-1, query.shape[1]).index_select(0, queries.real.flatten().nonzero()[:, 0])


def attend_in_turn(
    query: Tensor, keys: Tensor, values: Tensor, queries: Layout, known: Layout, bias: Tensor, heads: int
) -> Tensor:
    """The same, a sentence at a time. On a CPU the calls cost less than padding does, unless there are gradients."""
    query, keys, values = (rows.unflatten(1, (heads, -1))[None] for rows in (query, keys, values))
    output, bias = torch.empty(query.shape, dtype=query.dtype), bias.to(query.dtype)
    query, keys, values, by_head = (rows.transpose(1, 2) for rows in (query, keys, values, output))
    bias, start = bias.expand(len(queries.lengths), -1, -1, -1), 0
    firsts, is_in_order = known.index[:, 0].tolist(), ((known.index.diff() == 1) | ~known.real[:, 1:]).all(1).tolist()
    for sentence, (count, length) in enumerate(zip(queries.lengths, known.lengths, strict=True)):
        if is_in_order[sentence]:
            key, value = (table.narrow(2, firsts[sentence], length) for table in (keys, values))
        else:
            rows = known.index[sentence, :length]
            key, value = (
                table[0].transpose(0, 1).index_select(0, rows).transpose(0, 1)[None] for table in (keys, values)
            )
        own_bias = bias[sentence : sentence + 1, :, :count, :length]
        found = nn.functional.scaled_dot_product_attention(
            query.narrow(2, start, count), key, value, own_bias, scale=1.0
        )
        by_head.narrow(2, start, count).copy_(found)
        start += count
    return output[0].flatten(1)


class Lookup:
    """For one step: the rows of a table that each beam attends to. All layers share it.

    Keys are read where they lie, so beams share their source and their common past, and nothing is ever reordered.
    """

    def __init__(self, index: Tensor, bias: Tensor, heads: int) -> None:
        """index [R, L]; bias broadcasts to [R, h, L]."""
        self.heads, self.length, device = heads, index.shape[1], index.device
        self.columns = (index[:, None] * heads + torch.arange(heads, device=device)[:, None]).flatten()
        self.offsets = torch.arange(0, len(self.columns) + 1, self.length, device=device)
        self.bias = bias.float().expand(len(index), heads, self.length).flatten()
        self.pattern: Tensor | None = None

    def attend(self, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """query [R, inner]; keys [rows, inner] in fp32; values [rows, inner]."""
        weights = self._scores(query, keys).view(-1, self.length).softmax(-1).to(values.dtype)
        output = _weighted_sums(values.view(-1, query.shape[1] // self.heads), self.columns, self.offsets, weights)
        return output.view(query.shape).to(query.dtype)

    def _scores(self, query: Tensor, keys: Tensor) -> Tensor:
        query, keys = (rows.float().reshape(-1, query.shape[1] // self.heads) for rows in (query, keys))
        return (self.sampled_scores if query.device.type == "cpu" else self.gathered_scores)(query, keys)

    def sampled_scores(self, query: Tensor, keys: Tensor) -> Tensor:
        if self.pattern is None:
            size = len(query), len(keys)
            self.pattern = torch.sparse_csr_tensor(self.offsets, self.columns, self.bias, size, check_invariants=False)
        return torch.sparse.sampled_addmm(self.pattern, query, keys.T).values()

    def gathered_scores(self, query: Tensor, keys: Tensor) -> Tensor:
        """The same by dense operators, which every device has."""
        return (keys[self.columns].view(len(query), self.length, -1) @ query[..., None]).flatten() + self.bias


class MemoryLookup(Lookup):
    """A memory's keys never change, so they are stored transposed: a head's scores are then a weighted sum of rows."""

    def __init__(self, band: Band, sentences: Tensor, heads: int) -> None:
        self.sentences = sentences - band.first
        super().__init__(band.rows[self.sentences], band.bias[self.sentences, None], heads)
        self.features: tuple[Tensor, Tensor] | None = None

    @staticmethod
    def transposed(keys: Tensor, band: Band) -> Tensor:
        """[rows, inner] -> [S, inner, L]"""
        return nn.functional.embedding(band.rows, keys).transpose(1, 2).contiguous()

    def _scores(self, query: Tensor, keys: Tensor) -> Tensor:
        if self.features is None:
            inner, device = keys.shape[1], keys.device
            rows = (self.sentences[:, None] * inner + torch.arange(inner, device=device)).flatten().int()
            self.features = rows, torch.arange(0, len(rows) + 1, inner // self.heads, dtype=torch.int, device=device)
        return _weighted_sums(keys.flatten(0, 1), *self.features, query.to(keys.dtype)).flatten() + self.bias


def _weighted_sums(table: Tensor, rows: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    return nn.functional.embedding_bag(
        rows, table, offsets, mode="sum", per_sample_weights=weights.flatten(), include_last_offset=True
    )


@cache
def can_attend_on(device: torch.device) -> bool:
    """Tries a `Lookup`, which MPS lacked an operator for before PyTorch 2.10."""
    index, rows = torch.zeros(1, 1, dtype=torch.long, device=device), torch.ones(1, 2, device=device)
    with warnings.catch_warnings(action="ignore"):  # PyTorch says once that its sparse tensors are in beta
        try:
            Lookup(index, rows[:, :1, None], heads=1).attend(rows, rows, rows)
        except RuntimeError:
            return False
    return True
