"""The encoder and decoder layers, and the sub-layers that they are made of."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers.activations import ACT2FN
from transformers.cache_utils import EncoderDecoderCache
from transformers.modeling_layers import GradientCheckpointingLayer

from .attention import Attention
from .configuration_transformer import TransformerConfig


def build_norm(config: TransformerConfig) -> nn.Module:
    return (nn.RMSNorm if config.norm == "rms" else nn.LayerNorm)(config.d_model, eps=config.norm_eps)


class Residual(nn.Module):
    """What surrounds a sub-layer f: `leave(x, f(enter(x)))` is LN(x + f(x)), or x + f(LN(x)) under pre-norm."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.pre_norm = config.pre_norm
        self.norm = build_norm(config)
        self.dropout = nn.Dropout(config.dropout)

    def enter(self, hidden_states: Tensor) -> Tensor:
        return self.norm(hidden_states) if self.pre_norm else hidden_states

    def leave(self, hidden_states: Tensor, update: Tensor) -> Tensor:
        hidden_states = hidden_states + self.dropout(update)
        return hidden_states if self.pre_norm else self.norm(hidden_states)


class FeedForward(nn.Module):
    def __init__(self, config: TransformerConfig, inner: int) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(config.d_model, inner, bias=config.bias) if config.gated_ffn else None
        self.up_proj = nn.Linear(config.d_model, inner, bias=config.bias)
        self.down_proj = nn.Linear(inner, config.d_model, bias=config.bias)
        self.activation = ACT2FN[config.activation_function]
        self.dropout = nn.Dropout(config.activation_dropout)

    def forward(self, hidden_states: Tensor) -> Tensor:
        inner = self.up_proj(hidden_states)
        if self.gate_proj is None:
            return self.down_proj(self.dropout(self.activation(inner)))
        return self.down_proj(self.dropout(self.activation(self.gate_proj(hidden_states)) * inner))


class LayerOutput(NamedTuple):
    hidden_states: Tensor  # [b, n, d]
    attention_input: Tensor  # [b, n, d]: what self-attention read, and what hops read of an earlier sentence
    self_weights: Tensor | None  # [b, h, n, n]
    cross_weights: Tensor | None  # [b, h, n, source length]


@dataclass(frozen=True)
class Host:
    """What a layer lends to its `context` module. Not the layer itself, which accelerate would move as an input."""

    index: int
    self_attn: Attention
    self_attn_residual: Residual


class Layer(GradientCheckpointingLayer):
    """Self-attention, then context, then (in the decoder) attention to the source, then the feed-forward block.

    `context` is the place for a module that reads other sentences. The plain Transformer leaves it empty.
    """

    def __init__(self, config: TransformerConfig, index: int, is_decoder: bool) -> None:
        super().__init__()
        heads = config.decoder_attention_heads if is_decoder else config.encoder_attention_heads
        self.index = index
        self.self_attn = Attention(config, heads)
        self.self_attn_residual = Residual(config)
        self.context: nn.Module | None = None
        if is_decoder:
            self.cross_attn = Attention(config, heads)
            self.cross_attn_residual = Residual(config)
        self.ffn = FeedForward(config, config.decoder_ffn_dim if is_decoder else config.encoder_ffn_dim)
        self.ffn_residual = Residual(config)

    def host(self) -> Host:
        return Host(self.index, self.self_attn, self.self_attn_residual)

    def forward(
        self,
        hidden_states: Tensor,
        bias: Tensor,
        source: Tensor | None = None,
        source_bias: Tensor | None = None,
        memories: Any = None,
        cache: EncoderDecoderCache | None = None,
    ) -> LayerOutput:
        attention_input = self.self_attn_residual.enter(hidden_states)
        update, self_weights = self.self_attn(attention_input, bias, cache=cache, slot=self.index)
        hidden_states = self.self_attn_residual.leave(hidden_states, update)

        if self.context is not None and memories is not None:
            hidden_states = self.context(hidden_states, memories, self.host(), cache)

        cross_weights = None
        if source is not None:
            query = self.cross_attn_residual.enter(hidden_states)
            update, cross_weights = self.cross_attn(query, source_bias, source, cache, self.index)
            hidden_states = self.cross_attn_residual.leave(hidden_states, update)

        hidden_states = self.ffn_residual.leave(hidden_states, self.ffn(self.ffn_residual.enter(hidden_states)))
        return LayerOutput(hidden_states, attention_input, self_weights, cross_weights)
