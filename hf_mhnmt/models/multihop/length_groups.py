"""Attention to memories of very different lengths, without most of their padding."""

from collections.abc import Callable

import torch
from torch import Tensor


def length_groups(lengths: Tensor) -> list[Tensor]:
    """The indices of `lengths` [b], in a group for each power of two."""
    octaves = lengths.clamp(min=8).log2().ceil()
    return [(octaves == octave).nonzero()[:, 0] for octave in octaves.unique()]


def attend_by_length(
    attend: Callable[[Tensor, Tensor, Tensor], Tensor], query: Tensor, bias: Tensor, memory: Tensor, mask: Tensor
) -> Tensor:
    """`attend(query, bias, memory)` for query [b, n, d], bias [b, 1, 1, m], memory [b, m, d] and its mask [b, m]."""
    lengths, real_first = mask.sum(-1), mask.argsort(dim=-1, descending=True, stable=True)
    groups = length_groups(lengths)
    width = mask.shape[1]
    places = [rows[:, None] * width + real_first[rows, : max(1, int(lengths[rows].max()))] for rows in groups]
    # One gather for all groups, since each would have a gradient of the whole memory's size.
    flat, order = torch.cat([each.flatten() for each in places]), torch.cat(groups)
    memories = memory[flat // width, flat % width].split([each.numel() for each in places])
    queries = query.index_select(0, order).split([len(rows) for rows in groups])
    results = [
        attend(asking, bias.take(each)[:, None, None], states.unflatten(0, each.shape))
        for asking, states, each in zip(queries, memories, places, strict=True)
    ]
    return torch.cat(results).index_select(0, order.argsort())
