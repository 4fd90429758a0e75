"""A layer of a language model, on any of the three backbones."""

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicCache, EncoderDecoderCache
from transformers.modeling_layers import GradientCheckpointingLayer

from ...layers.attention import Attention
from ...layers.gates import SelfDependencyUnit
from ...layers.layer import FeedForward, Residual
from .configuration_highway_lm import HighwayLMConfig
from .local_rnn import LocalRNN
from .relative_attention import RelativeAttention, RelativeTerms


class CausalLayer(GradientCheckpointingLayer):
    """A LocalRNN (in R-Transformer), then self-attention, then the feed-forward block."""

    def __init__(self, config: HighwayLMConfig, index: int) -> None:
        super().__init__()

        def residual(kind: str) -> Residual:
            if not (config.highway_form and config.has_highway(index, kind)):
                return Residual(config)
            settings = config.highway_form, config.highway_activation, config.highway_identity_start
            return Residual(config, SelfDependencyUnit(config.d_model, *settings))

        self.attention_slot, self.rnn_slot = index, config.layers + index
        self.local_rnn = None
        if config.backbone == "r_transformer":
            self.local_rnn = LocalRNN(config.d_model, config.rnn_cell, config.rnn_window)
            self.local_rnn_residual = Residual(config)
        self.self_attn = (RelativeAttention if config.backbone == "xl" else Attention)(config, config.attention_heads)
        self.self_attn_residual = residual("self_attn")
        self.ffn = FeedForward(config, config.ffn_dim)
        self.ffn_residual = residual("ffn")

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
        if self.local_rnn is not None:
            update = self.local_rnn(self.local_rnn_residual.enter(hidden_states), mask, cache, self.rnn_slot)
            hidden_states = self.local_rnn_residual.leave(hidden_states, update)

        states = hidden_states if memory is None else torch.cat([memory.to(hidden_states), hidden_states], 1)
        states = self.self_attn_residual.enter(states)
        if terms is None:
            paired = None if cache is None else EncoderDecoderCache(cache, DynamicCache())  # as Attention takes it
            update, weights = self.self_attn(states, bias, cache=paired, slot=self.attention_slot)
        else:
            update, weights = self.self_attn(states, bias, terms, cache, self.attention_slot)
        hidden_states = self.self_attn_residual.leave(hidden_states, update)

        return self.ffn_residual.leave(hidden_states, self.ffn(self.ffn_residual.enter(hidden_states))), weights
