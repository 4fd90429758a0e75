"""Ways of telling the stack where a token stands."""

import math

import torch
from torch import Tensor, nn

from .configuration import TransformerConfig

SINUSOID_LAYOUTS = ("sinusoidal", "marian", "fairseq")


def sinusoids(positions: Tensor, width: int, layout: str = "sinusoidal") -> Tensor:
    """[...] -> [..., width]. Computed on demand, since `from_pretrained` leaves unsaved buffers uninitialised."""
    pairs = width // 2 if layout == "fairseq" else (width + 1) // 2
    span = pairs - 1 if layout == "fairseq" else width / 2
    frequencies = torch.exp(torch.arange(pairs, device=positions.device).float() * (-math.log(10000) / span))
    angles = positions[..., None].float() * frequencies
    if layout == "sinusoidal":
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)[..., :width]
    halves = torch.cat([angles.sin(), angles.cos()], -1)[..., :width]
    return nn.functional.pad(halves, (0, width - halves.shape[-1]))


def relative_buckets(distance: Tensor, buckets: int, max_distance: int, causal: bool) -> Tensor:
    """T5's buckets of `key position - query position`: one for each near distance, logarithmic further away."""
    if causal:
        side, distance = torch.zeros_like(distance), (-distance).clamp(min=0)
    else:
        buckets //= 2
        side, distance = (distance > 0) * buckets, distance.abs()
    near = buckets // 2
    far = near + (torch.log(distance.clamp(min=1) / near) / math.log(max_distance / near) * (buckets - near)).long()
    return side + torch.where(distance < near, distance, far.clamp(max=buckets - 1))


class Positions(nn.Module):
    """Absolute positions, added to the embeddings, or relative ones, added to the attention scores."""

    def __init__(self, config: TransformerConfig, heads: int, causal: bool) -> None:
        super().__init__()
        self.config = config
        self.causal = causal
        if config.positions == "learned":
            self.table = nn.Embedding(config.max_position_embeddings, config.d_model)
        elif config.positions == "relative":
            self.table = nn.Embedding(config.relative_buckets, heads)

    def add_to_embeddings(self, embeddings: Tensor, positions: Tensor) -> Tensor:
        """embeddings [b, n, d], positions [b or 1, n]."""
        config = self.config
        if config.positions in SINUSOID_LAYOUTS:
            table = sinusoids(positions + config.position_offset, config.d_model, config.positions)
            return embeddings + table.to(embeddings.dtype)
        if config.positions == "learned":
            length = 0 if torch.compiler.is_compiling() else int(positions.max()) + 1
            if length > config.max_position_embeddings:
                raise ValueError(f"{length} tokens exceed this model's {config.max_position_embeddings} positions.")
            return embeddings + self.table(positions)
        return embeddings

    def add_to_bias(self, bias: Tensor, distance: Tensor) -> Tensor:
        """bias [b, 1, n, m], distance [n, m]."""
        config = self.config
        if config.positions != "relative":
            return bias
        buckets = relative_buckets(distance, config.relative_buckets, config.relative_max_distance, self.causal)
        return bias + self.table(buckets).permute(2, 0, 1).contiguous()
