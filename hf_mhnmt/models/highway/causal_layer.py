"""A layer of a language model, on any of the three backbones."""

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicCache, EncoderDecoderCache

from ...layers.attention import Attention
from ...layers.layer import BaseLayer, FeedForward, Operation, Residual
from .configuration_highway_lm import HighwayLMConfig
from .local_rnn import LocalRNN
from .relative_attention import RelativeAttention, RelativeTerms


class CausalLayer(BaseLayer):
    """A LocalRNN (in R-Transformer), then self-attention, then the feed-forward block."""

    def __init__(self, config: HighwayLMConfig, index: int) -> None:
        super().__init__()
        self.attention_slot, self.rnn_slot = index, config.layers + index
        self.local_rnn = None
        if config.backbone == "r_transformer":
            self.local_rnn = LocalRNN(config.d_model, config.rnn_cell, config.rnn_window)
            self.local_rnn_residual = Residual(config)
        self.self_attn = (RelativeAttention if config.backbone == "xl" else Attention)(config, config.attention_heads)
        self.self_attn_residual = Residual(config, gated=config.has_highway(index, "self_attn"))
        self.ffn = FeedForward(config, config.ffn_dim)
        self.ffn_residual = Residual(config, gated=config.has_highway(index, "ffn"))

    def forward(
        self,
        hidden_states: Tensor,
        bias: Tensor,
        mask: Tensor | None = None,
        memory: Tensor | None = None,
        terms: RelativeTerms | None = None,
        cache: Cache | None = None,
    ) -> tuple[Tensor, Tensor | None]:
        """Returns the output [b, n, d] and, under eager attention, the weights [b, h, n, m].

        Args:
            mask: [b, n], for the LocalRNN.
            memory, terms: For Transformer-XL, this layer's earlier inputs [b, m - n, d] and the relative positions.
        """
        weights = None

        def attend(inputs: Tensor) -> Tensor:
            nonlocal weights
            if memory is not None:
                inputs = torch.cat([self.self_attn_residual.enter(memory.to(hidden_states)), inputs], 1)
            if terms is None:
                paired = None if cache is None else EncoderDecoderCache(cache, DynamicCache())  # as Attention takes it
                update, weights = self.self_attn(inputs, bias, cache=paired, slot=self.attention_slot)
            else:
                update, weights = self.self_attn(inputs, bias, terms, cache, self.attention_slot)
            return update

        operations: dict[str, Operation] = {"self_attn": attend, "ffn": self.ffn}
        if (rnn := self.local_rnn) is not None:
            operations["local_rnn"] = lambda inputs: rnn(inputs, mask, cache, self.rnn_slot)
        output, _ = self.run(hidden_states, operations)
        return output, weights
