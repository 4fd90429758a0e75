"""A layer of the stack on flat rows, with fused and prepared projections. `models/layers.py` is the reference."""

from functools import cached_property
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ..layers.attention import padding_bias
from ..layers.routing import Route
from .kernels import Product
from .projections import Pack, Projection

# The names of a layer's memories. An earlier sentence's is its distance, from 1.
SOURCE, DRAFT = -1, 0


class Scope(Protocol):
    """How the rows see each other and their memories: as whole sentences, or as one step of a search."""

    route: Route | None
    heads: int
    dropout: float  # of attention
    distances: list[int]  # of the earlier sentences, in the order in which they are read

    def reads(self, name: int) -> bool: ...

    def present(self, name: int) -> Tensor | None:
        """[R, 1]: which rows have this memory. None if all do."""

    def attend_to_self(self, layer: int, inputs: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Tensor: ...

    def attend(self, name: int, layer: int, query: Tensor, keys_and_values: Product) -> Tensor: ...


class PackedAttention:
    """An attention's projections, each prepared when first used. A hop has low-rank `updates` of them."""

    def __init__(self, attention: Any, pack: Pack, updates: Any = None, output_scale: Tensor | float = 1.0) -> None:
        self.attention, self.pack, self.updates = attention, pack, updates
        self.factors = {"q": attention.scaling, "k": 1.0, "v": 1.0, "out": output_scale}

    def _projection(self, name: str) -> Projection:
        update = None if self.updates is None else self.updates[f"{name}_proj"]
        return Projection.of(getattr(self.attention, f"{name}_proj"), update, self.factors[name])

    def _fused(self, *names: str) -> Product:
        return self.pack(list(map(self._projection, names)))

    query = cached_property(lambda self: self._fused("q"))
    keys_and_values = cached_property(lambda self: self._fused("k", "v"))
    all_three = cached_property(lambda self: self._fused("q", "k", "v"))
    output = cached_property(lambda self: self._fused("out"))


class PackedLayer:
    """Norms, dropout, highway units, routers and context gates are the layer's own modules."""

    def __init__(self, layer: Any, pack: Pack) -> None:
        self.layer, self.index = layer, layer.index
        kinds = [kind for kind in ("self_attn", "cross_attn") if hasattr(layer, kind)]
        self.attentions = {kind: PackedAttention(getattr(layer, kind), pack) for kind in kinds}
        ffn = layer.ffn
        self.up = pack([Projection.of(part) for part in (ffn.gate_proj, ffn.up_proj) if part is not None])
        self.down = pack([Projection.of(ffn.down_proj)])

        def packed(attention: Any, scale: Tensor | float = 1.0) -> PackedAttention:
            return PackedAttention(attention.attn or layer.self_attn, pack, attention.updates, scale)

        hops = filter(None, [getattr(layer.context, "draft", None), *getattr(layer.context, "hops", ())])
        self.hops = {hop: packed(hop.attention, 1.0 if hop.residual else hop.scale.weight) for hop in hops}
        self.words = packed(layer.context.words) if hasattr(layer.context, "words") else None

    def __call__(self, states: Tensor, scope: Scope) -> Tensor:
        layer = self.layer
        inputs = layer.self_attn_residual.enter(states)
        heads = scope.attend_to_self(self.index, inputs, *self.attentions["self_attn"].all_three(inputs).chunk(3, 1))
        states = layer.self_attn_residual.leave(states, self._finish("self_attn", inputs, heads, scope))

        if layer.context is not None:
            states = self._read_context(states, scope)

        if cross := self.attentions.get("cross_attn"):
            inputs = layer.cross_attn_residual.enter(states)
            heads = scope.attend(SOURCE, self.index, cross.query(inputs), cross.keys_and_values)
            states = layer.cross_attn_residual.leave(states, self._finish("cross_attn", inputs, heads, scope))

        inputs = layer.ffn_residual.enter(states)
        update = self.down(_dropped(layer.ffn.dropout, self._activated(self.up(inputs))))
        if layer.routers:
            update = layer.routers["ffn"](inputs, update, scope.route)[0]
        return layer.ffn_residual.leave(states, update)

    def _activated(self, inner: Tensor) -> Tensor:
        ffn = self.layer.ffn
        if ffn.gate_proj is not None:
            gate, up = inner.chunk(2, 1)
            return ffn.activation(gate) * up
        return inner.relu_() if isinstance(ffn.activation, nn.ReLU) else ffn.activation(inner)

    def _finish(self, kind: str, inputs: Tensor, heads: Tensor, scope: Scope) -> Tensor:
        def project(heads: Tensor) -> Tensor:
            return self.attentions[kind].output(heads)

        return (
            self.layer.routers[kind](inputs, heads, scope.route, project)[0] if self.layer.routers else project(heads)
        )

    def _read_context(self, states: Tensor, scope: Scope) -> Tensor:
        reader = self.layer.context
        if scope.reads(DRAFT):
            states = self._hop(reader.draft, DRAFT, states, scope)
        if not scope.distances:
            return states
        if self.words is not None:
            hopped = self._words_then_sentences(self.words, reader.hops[0], states, scope)
        else:
            hopped = states
            for distance in scope.distances:
                hopped = self._hop(reader.hops[min(distance, len(reader.hops)) - 1], distance, hopped, scope)
        return hopped if reader.gate is None else reader.gate(states, hopped)

    def _hop(self, hop: Any, name: int, states: Tensor, scope: Scope) -> Tensor:
        attention = self.hops[hop]
        heads = scope.attend(name, self.index, attention.query(self._enter(hop, states)), attention.keys_and_values)
        return self._leave(hop, states, heads, scope.present(name))

    def _words_then_sentences(self, words: PackedAttention, hop: Any, states: Tensor, scope: Scope) -> Tensor:
        inputs, attention = self._enter(hop, states), self.hops[hop]
        query, every = words.query(inputs), states.new_ones(len(states), 1, dtype=torch.bool)
        heads = [scope.attend(distance, self.index, query, words.keys_and_values) for distance in scope.distances]
        summaries = nn.functional.layer_norm(words.output(torch.stack(heads, 1).flatten(0, 1)), states.shape[-1:])
        present = torch.cat([every if (own := scope.present(d)) is None else own for d in scope.distances], 1)  # [R, K]

        def split(rows: Tensor) -> Tensor:  # [R * K, inner] -> [R, h, K, head_dim]
            return rows.reshape(len(states), -1, scope.heads, attention.attention.head_dim).transpose(1, 2)

        query, bias = split(attention.query(inputs)), padding_bias(present, query.dtype)
        keys, values = map(split, attention.keys_and_values(summaries).chunk(2, 1))
        chosen = nn.functional.scaled_dot_product_attention(query, keys, values, bias, scope.dropout, scale=1.0)
        return self._leave(hop, states, chosen.flatten(1), present.any(1, keepdim=True))

    def _enter(self, hop: Any, states: Tensor) -> Tensor:
        return (hop.residual or self.layer.self_attn_residual).enter(states)

    def _leave(self, hop: Any, states: Tensor, heads: Tensor, present: Tensor | None) -> Tensor:
        update = self.hops[hop].output(heads)
        result = hop.residual.leave(states, update) if hop.residual else _dropped(hop.dropout, update).add_(states)
        return result if present is None else torch.where(present, result, states)


def _dropped(dropout: nn.Dropout, states: Tensor) -> Tensor:
    return dropout(states) if dropout.training and dropout.p else states
