"""A layer's operations on flat rows, with fused and prepared projections. Their order is `BaseLayer.run`."""

from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from ..layers.attention import padding_bias
from ..models.multihop.hops import DRAFT as DRAFT
from .kernels import Product, relu_block
from .projections import Pack, Projection
from .scopes import Scope

SOURCE = -1  # the name of a layer's memory of the source, beside DRAFT and the distances of earlier sentences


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

    def project_heads(self, heads: Tensor) -> Tensor:
        """`output`, for a router that may never ask for it."""
        return self.output(heads)


class PackedLayer:
    """Norms, dropout, highway units, routers and context gates are the layer's own modules."""

    def __init__(self, layer: Any, pack: Pack) -> None:
        self.layer, self.index = layer, layer.index
        kinds = [kind for kind in ("self_attn", "cross_attn") if hasattr(layer, kind)]
        self.attentions = {kind: PackedAttention(getattr(layer, kind), pack) for kind in kinds}
        self.out_projs = {kind: self.attentions[kind].project_heads for kind in kinds if layer.routers}
        ffn = layer.ffn
        self.up = pack([Projection.of(part) for part in (ffn.gate_proj, ffn.up_proj) if part is not None])
        self.down = pack([Projection.of(ffn.down_proj)])

        def packed(attention: Any, scale: Tensor | float = 1.0) -> PackedAttention:
            return PackedAttention(attention.attn or layer.self_attn, pack, attention.updates, scale)

        hops = filter(None, [getattr(layer.context, "draft", None), *getattr(layer.context, "hops", ())])
        self.hops = {hop: packed(hop.attention, 1.0 if hop.residual else hop.scale.weight) for hop in hops}
        self.words = packed(layer.context.words) if hasattr(layer.context, "words") else None

    def __call__(self, states: Tensor, scope: Scope) -> Tensor:
        operations = {"self_attn": partial(self._attend_to_self, scope), "ffn": self._feed_forward}
        if self.hops:
            operations["context"] = partial(self._read_context, scope)
        if "cross_attn" in self.attentions:
            operations["cross_attn"] = partial(self._attend_to_source, scope)
        return self.layer.run(states, operations, scope.route, self.out_projs)[0]

    def _attend_to_self(self, scope: Scope, inputs: Tensor) -> Tensor:
        attention = self.attentions["self_attn"]
        heads = scope.attend_to_self(self.index, inputs, *attention.all_three(inputs).chunk(3, 1))
        return heads if self.out_projs else attention.output(heads)

    def _attend_to_source(self, scope: Scope, inputs: Tensor) -> Tensor:
        attention = self.attentions["cross_attn"]
        heads = scope.attend(SOURCE, self.index, attention.query(inputs), attention.keys_and_values)
        return heads if self.out_projs else attention.output(heads)

    def _feed_forward(self, inputs: Tensor) -> Tensor:
        ffn = self.layer.ffn
        if ffn.gate_proj is None and isinstance(ffn.activation, nn.ReLU) and not (ffn.training and ffn.dropout.p):
            return relu_block(self.up, self.down, inputs)
        inner = self.up(inputs)
        if ffn.gate_proj is None:
            inner = ffn.activation(inner)
        else:
            gate, up = inner.chunk(2, 1)
            inner = ffn.activation(gate) * up
        return self.down(ffn.dropout(inner) if ffn.training else inner)

    def _read_context(self, scope: Scope, states: Tensor) -> Tensor:
        hop, hierarchy = partial(self._hop, scope), partial(self._words_then_sentences, scope)
        return self.layer.context.run(states, scope.memories, hop, hierarchy)

    def _hop(self, scope: Scope, hop: Any, name: int, states: Tensor) -> Tensor:
        attention = self.hops[hop]
        query = attention.query(hop.query(states, self.layer))
        heads = scope.attend(name, self.index, query, attention.keys_and_values)
        return hop.leave(states, attention.output(heads), scope.present(name))

    def _words_then_sentences(self, scope: Scope, states: Tensor) -> Tensor:
        assert self.words is not None
        hop, words = self.layer.context.hops[0], self.words
        inputs, attention = hop.query(states, self.layer), self.hops[hop]
        distances = sorted((name for name in scope.memories if name > DRAFT), reverse=True)
        query, every = words.query(inputs), states.new_ones(len(states), 1, dtype=torch.bool)
        heads = [scope.attend(distance, self.index, query, words.keys_and_values) for distance in distances]
        summaries = nn.functional.layer_norm(words.output(torch.stack(heads, 1).flatten(0, 1)), states.shape[-1:])
        present = torch.cat([every if (own := scope.present(d)) is None else own for d in distances], 1)  # [R, K]

        def split(rows: Tensor) -> Tensor:  # [R * K, inner] -> [R, h, K, head_dim]
            return rows.reshape(len(states), -1, scope.heads, attention.attention.head_dim).transpose(1, 2)

        query, bias = split(attention.query(inputs)), padding_bias(present, query.dtype)
        keys, values = map(split, attention.keys_and_values(summaries).chunk(2, 1))
        chosen = nn.functional.scaled_dot_product_attention(query, keys, values, bias, scope.dropout, scale=1.0)
        return hop.leave(states, attention.output(chosen.flatten(1)), present.any(1, keepdim=True))
