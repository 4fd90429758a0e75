"""The encoder and decoder layers, and the sub-layers that they are made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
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

Operation = Callable[[Tensor], Tensor]
STEPS = ("local_rnn", "self_attn", "context", "cross_attn", "ffn")


def build_norm(config: TransformerConfig) -> nn.Module:
    return (nn.RMSNorm if config.norm == "rms" else nn.LayerNorm)(config.d_model, eps=config.norm_eps)


class Residual(nn.Module):
    """What surrounds a sub-layer f: `leave(x, f(enter(x)))` is LN(x + f(x)), or x + f(LN(x)) under pre-norm.

    If it is `gated`, a highway unit takes the place of the sum.
    """

    def __init__(self, config: TransformerConfig, gated: bool = False) -> None:
        super().__init__()
        self.pre_norm = config.pre_norm
        self.norm = build_norm(config)
        self.dropout = nn.Dropout(config.dropout)
        self.highway = None
        if gated and config.highway_form:
            settings = config.highway_form, config.highway_activation, config.highway_identity_start
            self.highway = SelfDependencyUnit(config.d_model, *settings)

    def enter(self, hidden_states: Tensor) -> Tensor:
        return self.norm(hidden_states) if self.pre_norm else hidden_states

    def leave(self, hidden_states: Tensor, update: Tensor) -> Tensor:
        if self.training:  # an idle call would show in the time of a decoding step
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


class BaseLayer(GradientCheckpointingLayer):
    """The order of a layer's steps, for the stack, the tuned decoder and the language models alike."""

    def run(
        self,
        states: Tensor,
        operations: Mapping[str, Operation],
        route: Route | None = None,
        out_projs: Mapping[str, Operation] | None = None,
    ) -> tuple[Tensor, list[Tensor]]:
        """The layer's output, and the gates of its routers.

        Args:
            operations: For each of the `STEPS` that is taken, what multiplies its input and keeps its keys.
            out_projs: Given under routing, where attention leaves its output projection to the router.
        """
        gates = []
        for kind in STEPS:
            if kind not in operations:
                continue
            if kind == "context":  # its hops have residuals of their own
                states = operations[kind](states)
                continue
            residual = getattr(self, f"{kind}_residual")
            inputs = residual.enter(states)
            update = operations[kind](inputs)
            if out_projs:
                update, opened = self.routers[kind](inputs, update, route, out_projs.get(kind))
                gates.append(opened)
            states = residual.leave(states, update)
        return states, gates


class Layer(BaseLayer):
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
            return Residual(config, gated=stack is not None and config.has_highway(stack, index, kind))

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
        seen: dict[str, Any] = {}

        def attend(kind: str, bias: Tensor | None, memory: Tensor | None, inputs: Tensor) -> Tensor:
            seen.setdefault("attention_input", inputs)
            update, seen[kind] = getattr(self, kind)(
                inputs, bias, memory, cache, self.index, projected=not self.routers
            )
            return update

        operations: dict[str, Operation] = {"self_attn": partial(attend, "self_attn", bias, None), "ffn": self.ffn}
        if (context := self.context) is not None and memories is not None:
            operations["context"] = lambda states: context(states, memories, self.host(), cache)
        if source is not None:
            operations["cross_attn"] = partial(attend, "cross_attn", source_bias, source)
        out_projs = {kind: getattr(self, kind).out_proj for kind in self.routers if kind != "ffn"}
        hidden_states, gates = self.run(hidden_states, operations, route, out_projs)
        all_gates = torch.cat(gates, -1) if gates else None
        return LayerOutput(hidden_states, seen["attention_input"], seen["self_attn"], seen.get("cross_attn"), all_gates)
