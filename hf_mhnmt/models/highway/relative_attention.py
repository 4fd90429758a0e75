"""The attention of Transformer-XL (Dai et al. 2019), which scores a key by its content and by its distance."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.cache_utils import Cache

from ...layers.attention import Attention
from ...layers.positions import sinusoids


class RelativeTerms(NamedTuple):
    """What all layers share."""

    distances: Tensor  # [m, d], R of the distances m - 1 down to 0
    content_query: Tensor  # [h, 1, head_dim], u
    distance_query: Tensor  # [h, 1, head_dim], v


class RelativePositions(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width = width
        self.content_query = nn.Parameter(torch.empty(heads, 1, width // heads))
        self.distance_query = nn.Parameter(torch.empty(heads, 1, width // heads))

    def forward(self, keys: int, max_distance: int | None) -> RelativeTerms:
        distances = torch.arange(keys - 1, -1, -1, device=self.content_query.device)
        if max_distance is not None:
            distances = distances.clamp(max=max_distance)
        table = sinusoids(distances, self.width, "marian")  # all sines, then all cosines
        return RelativeTerms(table.to(self.content_query.dtype), self.content_query, self.distance_query)


def _by_key(scores: Tensor) -> Tensor:
    """[..., n, m] by falling distance -> by key. Later keys get arbitrary values, which the causal mask hides."""
    queries, keys = scores.shape[-2:]
    # Reading rows of m + 1 as rows of m moves each one a place further than the one before.
    return nn.functional.pad(scores, (1, 0)).flatten(-2)[..., queries:].unflatten(-1, (queries, keys))


class RelativeAttention(Attention):
    """score(i, j) = ((q_i + u) . k_j + (q_i + v) . Wr R_{i-j}) / sqrt(head_dim), for j <= i."""

    def __init__(self, config: Any, heads: int) -> None:
        super().__init__(config, heads)
        self.distance_proj = nn.Linear(config.d_model, heads * self.head_dim, bias=False)

    def forward(  # type: ignore[override]
        self, hidden_states: Tensor, bias: Tensor, terms: RelativeTerms, cache: Cache | None = None, slot: int = 0
    ) -> tuple[Tensor, Tensor | None]:
        """Returns the output [b, n, d] and, under eager attention, the weights [b, h, n, m].

        Args:
            hidden_states: The segment memory, if there is one, and then the n positions that ask.
            bias: [b or 1, 1, n, m]. Only the last m keys are read.
        """

        def heads(states: Tensor) -> Tensor:  # [..., n, d] -> [..., h, n, head_dim]
            return states.unflatten(-1, (-1, self.head_dim)).transpose(-3, -2)

        queries, keys = bias.shape[-2:]
        query = heads(self.q_proj(hidden_states[:, -queries:]))
        key, value = heads(self.k_proj(hidden_states)), heads(self.v_proj(hidden_states))
        if cache is not None:
            key, value = cache.update(key, value, slot)
        key, value = key[:, :, -keys:], value[:, :, -keys:]

        distances = heads(self.distance_proj(terms.distances))
        by_distance = torch.einsum("bhnk,hmk->bhnm", (query + terms.distance_query) * self.scaling, distances)
        bias = (bias + _by_key(by_distance)).to(key.dtype)
        query = (query + terms.content_query).to(key.dtype)

        output, weights = self.attend(query, key, value, bias)
        return self.out_proj(output.flatten(2)), weights
