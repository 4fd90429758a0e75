"""A layer of the stack on flat rows, with fused and prepared projections. `models/layers.py` is the reference."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import torch
from torch import Tensor

from ..models.routing import Route
from .kernels import Product

Pack = Callable[[Tensor, Tensor | None], Product]

# The names of a layer's memories. An earlier sentence's is its distance, from 1.
SOURCE, DRAFT = -1, 0


class Scope(Protocol):
    """How the rows see each other and their memories: as whole sentences, or as one step of a search."""

    route: Route | None
    distances: list[int]  # of the earlier sentences, in the order in which they are read

    def reads(self, name: int) -> bool: ...

    def present(self, name: int) -> Tensor | None:
        """[R, 1]: which rows have this memory. None if all do."""

    def attend_to_self(self, layer: int, inputs: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Tensor: ...

    def attend(self, name: int, layer: int, query: Tensor, keys_and_values: Product) -> Tensor: ...


class PackedAttention:
    """An attention's projections, each prepared when first used. A hop's low-rank `updates` are merged into them."""

    def __init__(self, attention: Any, pack: Pack, updates: Any = None, output_scale: Tensor | None = None) -> None:
        self.attention, self.pack, self.updates, self.output_scale = attention, pack, updates, output_scale

    def _weights(self, name: str) -> tuple[Tensor, Tensor | None]:
        linear = getattr(self.attention, name)
        weight, bias = linear.weight, linear.bias
        if self.updates is not None:
            weight = torch.addmm(weight, self.updates[name].up.weight, self.updates[name].down.weight)
        factor = {"q_proj": self.attention.scaling, "out_proj": self.output_scale}.get(name)
        if factor is None:
            return weight, bias
        return (weight.T * factor).T, None if bias is None else bias * factor

    def _fused(self, *names: str) -> Product:
        return fused(self.pack, [self._weights(f"{name}_proj") for name in names])

    query = cached_property(lambda self: self._fused("q"))
    keys_and_values = cached_property(lambda self: self._fused("k", "v"))
    all_three = cached_property(lambda self: self._fused("q", "k", "v"))
    output = cached_property(lambda self: self._fused("out"))


def fused(pack: Pack, parts: list[tuple[Tensor, Tensor | None]]) -> Product:
    biases = [bias for _, bias in parts if bias is not None]
    return pack(torch.cat([weight for weight, _ in parts]), torch.cat(biases) if biases else None)


class PackedLayer:
    """Norms, highway units, routers and context gates are the layer's own modules."""

    def __init__(self, layer: Any, pack: Pack) -> None:
        self.layer, self.index = layer, layer.index
        kinds = [kind for kind in ("self_attn", "cross_attn") if hasattr(layer, kind)]
        self.attentions = {kind: PackedAttention(getattr(layer, kind), pack) for kind in kinds}
        ffn = layer.ffn
        self.up = fused(pack, [(part.weight, part.bias) for part in (ffn.gate_proj, ffn.up_proj) if part is not None])
        self.down = pack(ffn.down_proj.weight, ffn.down_proj.bias)
        self.hops: dict[Any, PackedAttention] = {}
        for hop in filter(None, [getattr(layer.context, "draft", None), *getattr(layer.context, "hops", ())]):
            scale = hop.scale.weight if hop.residual is None else None
            self.hops[hop] = PackedAttention(hop.attention.attn or layer.self_attn, pack, hop.attention.updates, scale)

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
        update = self.down(self._activated(self.up(inputs)))
        if layer.routers:
            update = layer.routers["ffn"](inputs, update, scope.route)[0]
        return layer.ffn_residual.leave(states, update)

    def _activated(self, inner: Tensor) -> Tensor:
        ffn = self.layer.ffn
        if ffn.gate_proj is not None:
            gate, up = inner.chunk(2, 1)
            return ffn.activation(gate) * up
        return inner.relu_() if isinstance(ffn.activation, torch.nn.ReLU) else ffn.activation(inner)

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
        hopped = states
        for distance in scope.distances:
            hopped = self._hop(reader.hops[min(distance, len(reader.hops)) - 1], distance, hopped, scope)
        return hopped if reader.gate is None else reader.gate(states, hopped)

    def _hop(self, hop: Any, name: int, states: Tensor, scope: Scope) -> Tensor:
        attention = self.hops[hop]
        query = attention.query((hop.residual or self.layer.self_attn_residual).enter(states))
        update = attention.output(scope.attend(name, self.index, query, attention.keys_and_values))
        result = update.add_(states) if hop.residual is None else hop.residual.leave(states, update)
        present = scope.present(name)
        return result if present is None else torch.where(present, result, states)
