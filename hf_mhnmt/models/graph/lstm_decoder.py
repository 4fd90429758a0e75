"""An LSTM decoder with additive attention, which is fed its last context."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from .configuration_graph import GraphSeq2SeqConfig


@dataclass
class LSTMCache:
    """The decoder's state between calls, with as much of transformers' `Cache` as `generate()` uses."""

    hidden: Tensor  # [b, layers, d]
    cell: Tensor  # [b, layers, d]
    context: Tensor  # [b, memory width]
    keys: Tensor  # [b, s, d], the projected memory
    length: int = 0

    is_compileable = False

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self.length

    def reorder_cache(self, beam_idx: Tensor) -> None:
        # The beams of a sentence have the same keys, so those can stay.
        beams = beam_idx.to(self.hidden.device)
        self.hidden, self.cell, self.context = self.hidden[beams], self.cell[beams], self.context[beams]


class DecoderStep(GradientCheckpointingLayer):
    def __init__(self, config: GraphSeq2SeqConfig, memory_width: int) -> None:
        super().__init__()
        width = config.decoder_dim
        self.input_proj = nn.Linear(config.embedding_dim + memory_width, width)
        self.layers = nn.ModuleList(nn.LSTMCell(width, width) for _ in range(config.decoder_layers))
        self.dropout = nn.Dropout(config.dropout)
        self.q_proj = nn.Linear(width, width)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(
        self, word: Tensor, hidden: Tensor, cell: Tensor, context: Tensor, keys: Tensor, memory: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The next `hidden`, `cell` and `context`, and the attention weights [b, s]."""
        below, states = self.input_proj(torch.cat([word, context], -1)), []
        for index, layer in enumerate(self.layers):
            states.append(layer(self.dropout(below) if index else below, (hidden[:, index], cell[:, index])))
            below = states[-1][0]
        scores = self.score(torch.tanh(keys + self.q_proj(below)[:, None])).squeeze(-1)
        weights = scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(-1)
        hidden, cell = (torch.stack(part, 1) for part in zip(*states, strict=True))
        return hidden, cell, (weights[:, None] @ memory).squeeze(1), weights


class LSTMDecoder(nn.Module):
    def __init__(self, config: GraphSeq2SeqConfig, memory_width: int) -> None:
        super().__init__()
        self.layer_count = config.decoder_layers
        self.width = config.embedding_dim if config.tie_word_embeddings else config.decoder_dim
        self.bridge = nn.Linear(memory_width, 2 * config.decoder_layers * config.decoder_dim)
        self.k_proj = nn.Linear(memory_width, config.decoder_dim, bias=False)
        self.step = DecoderStep(config, memory_width)
        self.dropout = nn.Dropout(config.dropout)
        self.out_proj = nn.Linear(config.decoder_dim + memory_width, self.width)

    def start(self, memory: Tensor, summary: Tensor) -> LSTMCache:
        hidden, cell = self.bridge(summary).unflatten(-1, (2, self.layer_count, -1)).unbind(1)
        return LSTMCache(hidden.tanh(), cell, torch.zeros_like(summary), self.k_proj(memory))

    def forward(
        self, words: Tensor, mask: Tensor | None, memory: Tensor, memory_mask: Tensor, cache: LSTMCache
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Read `words` [b, n, dw] and advance `cache`. A position that `mask` [b, cached + n] hides is skipped.

        Returns:
            The output [b, n, width], every layer's states [b, n, layers, d] and the attention weights [b, n, s].
        """
        steps = []
        for word in self.dropout(words).unbind(1):
            before = cache.hidden, cache.cell, cache.context
            *after, weights = self.step(word, *before, cache.keys, memory, memory_mask)
            if mask is not None:
                real = mask[:, cache.length].bool()
                after = [
                    torch.where(real.view(-1, *[1] * (new.ndim - 1)), new, old)
                    for new, old in zip(after, before, strict=True)
                ]
            cache.hidden, cache.cell, cache.context = after
            cache.length += 1
            steps.append((cache.hidden, cache.context, weights))
        hidden, context, weights = (torch.stack(part, 1) for part in zip(*steps, strict=True))
        return self.out_proj(self.dropout(torch.cat([hidden[:, :, -1], context], -1))), hidden, weights
