"""The encoder and decoder layers, and the sub-layers that they are made of."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.activations import ACT2FN
from transformers.cache_utils import EncoderDecoderCache
from transformers.modeling_layers import GradientCheckpointingLayer

from .attention import Attention
from .configuration import SUBLAYERS, TransformerConfig
from .gates import SelfDependencyUnit
from .low_rank import projection
from .routing import Route, Router


def build_norm(config: TransformerConfig) -> nn.Module:
    return (nn.RMSNorm if config.norm == "rms" else nn.LayerNorm)(config.d_model, eps=config.norm_eps)


class Residual(nn.Module):
    """What surrounds a sub-layer f: `leave(x, f(enter(x)))` is LN(x + f(x)), or x + f(LN(x)) under pre-norm.

    A `highway` unit takes the place of the sum.
    """

    def __init__(self, config: TransformerConfig, highway: SelfDependencyUnit | None = None) -> None:
        super().__init__()
        self.pre_norm = config.pre_norm
        self.norm = build_norm(config)
        self.dropout = nn.Dropout(config.dropout)
        self.highway = highway

    def enter(self, hidden_states: Tensor) -> Tensor:
        return self.norm(hidden_states) if self.pre_norm else hidden_states

    def leave(self, hidden_states: Tensor, update: Tensor) -> Tensor:
        update = self.dropout(update)
        hidden_states = hidden_states + update if self.highway is None else self.highway(hidden_states, update)
        return hidden_states if self.pre_norm else self.norm(hidden_states)


class FeedForward(nn.Module):
    def __init__(self, config: TransformerConfig, inner: int, adapter_rank: int | None = None) -> None:
        super().__init__()
        self.gate_proj = projection(config.d_model, inner, config.bias, adapter_rank) if config.gated_ffn else None
        self.up_proj = projection(config.d_model, inner, config.bias, adapter_rank)
        self.down_proj = projection(inner, config.d_model, config.bias, adapter_rank)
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
    gates: Tensor | None  # [b, n, sub-layers], under routing


@dataclass(frozen=True)
class Host:
    """What a layer lends to its `context` module. Not the layer itself, which accelerate would move as an input."""

    index: int
    self_attn: Attention
    self_attn_residual: Residual


class Layer(GradientCheckpointingLayer):
    """Self-attention, then context, then (in the decoder) attention to the source, then the feed-forward block.

    `context` is the place for a module that reads other sentences. The plain Transformer leaves it empty. The config
    says which sub-layers of a `stack` have highway gates, routers and adapters; a layer of no stack has none.
    """

    def __init__(self, config: TransformerConfig, index: int, stack: str | None) -> None:
        super().__init__()
        is_decoder = stack == "decoder"
        heads = config.decoder_attention_heads if is_decoder else config.encoder_attention_heads
        rank = config.adapter_rank if stack else None

        def residual(kind: str) -> Residual:
            if not (stack and config.highway_form and config.has_highway(stack, index, kind)):
                return Residual(config)
            settings = config.highway_form, config.highway_activation, config.highway_identity_start
            return Residual(config, SelfDependencyUnit(config.d_model, *settings))

        self.index = index
        self.self_attn = Attention(config, heads, rank)
        self.self_attn_residual = residual("self_attn")
        self.context: nn.Module | None = None
        if is_decoder:
            self.cross_attn = Attention(config, heads, rank)
            self.cross_attn_residual = residual("cross_attn")
        self.ffn = FeedForward(config, config.decoder_ffn_dim if is_decoder else config.encoder_ffn_dim, rank)
        self.ffn_residual = residual("ffn")
        self.routers = nn.ModuleDict()
        for kind in SUBLAYERS[stack] if stack else ():
            if stack and (mode := config.routing_mode(stack, index, kind)):
                self.routers[kind] = Router(config, mode, needs_projection=kind == "ffn")
                if mode == "specific" and kind != "ffn" and not config.routing_on_top:
                    getattr(self, kind).out_proj = nn.Identity()  # it would never be used

    def host(self) -> Host:
        return Host(self.index, self.self_attn, self.self_attn_residual)

    def forward(
        self,
        hidden_states: Tensor,
        bias: Tensor,
        source: Tensor | None = None,
        source_bias: Tensor | None = None,
        memories: Any = None,
        route: Route | None = None,
        cache: EncoderDecoderCache | None = None,
    ) -> LayerOutput:
        projected, gates = not self.routers, []

        def routed(kind: str, inputs: Tensor, update: Tensor, out_proj: nn.Module | None = None) -> Tensor:
            if self.routers:
                update, opened = self.routers[kind](inputs, update, route, out_proj)
                gates.append(opened)
            return update

        attention_input = self.self_attn_residual.enter(hidden_states)
        update, self_weights = self.self_attn(attention_input, bias, None, cache, self.index, projected=projected)
        update = routed("self_attn", attention_input, update, self.self_attn.out_proj)
        hidden_states = self.self_attn_residual.leave(hidden_states, update)

        if self.context is not None and memories is not None:
            hidden_states = self.context(hidden_states, memories, self.host(), cache)

        cross_weights = None
        if source is not None:
            query = self.cross_attn_residual.enter(hidden_states)
            update, cross_weights = self.cross_attn(query, source_bias, source, cache, self.index, projected=projected)
            update = routed("cross_attn", query, update, self.cross_attn.out_proj)
            hidden_states = self.cross_attn_residual.leave(hidden_states, update)

        ffn_input = self.ffn_residual.enter(hidden_states)
        hidden_states = self.ffn_residual.leave(hidden_states, routed("ffn", ffn_input, self.ffn(ffn_input)))
        all_gates = torch.cat(gates, -1) if gates else None
        return LayerOutput(hidden_states, attention_input, self_weights, cross_weights, all_gates)
