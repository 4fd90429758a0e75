"""Products in which a frozen weight is prepared once, and the low-rank updates that train stay apart from it."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from ...decoding.kernels import Product, product
from ...decoding.projections import Projection, merged


class _Prepared:
    def __init__(self, parts: Sequence[Projection], int8: bool) -> None:
        self.parts, self.int8 = parts, int8

    @cached_property
    def forward(self) -> Product:
        return product(*merged(self.parts), int8=self.int8)

    @cached_property
    def backward(self) -> Product:
        return product(merged(self.parts)[0].T, int8=self.int8)

    def __call__(self, states: Tensor) -> Tensor:
        return self.forward(states.float())


class _FrozenPlusLowRank(torch.autograd.Function):
    """frozen(x) + x down^T up^T"""

    @staticmethod
    def forward(ctx: Any, states: Tensor, frozen: _Prepared, down: Tensor | None, up: Tensor | None) -> Tensor:
        states, ctx.frozen = states.float(), frozen
        result = frozen.forward(states).detach()  # or it would count as a view, which may not change in place
        if down is None or up is None:
            return result
        ctx.save_for_backward(states, narrow := states @ down.T, down, up)
        return result.addmm_(narrow, up.T)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        to_states = ctx.frozen.backward(gradient.contiguous()) if ctx.needs_input_grad[0] else None
        if not ctx.saved_tensors:
            return to_states, None, None, None
        states, narrow, down, up = ctx.saved_tensors
        to_narrow = gradient @ up
        if to_states is not None:
            to_states.addmm_(to_narrow, down)
        return to_states, None, to_narrow.T @ states, (narrow.T @ gradient).T


def _trains(module: nn.Module) -> bool:
    return any(parameter.requires_grad for parameter in module.parameters())


class FrozenProducts:
    """Two ways to pack one model. They share the prepared weights, as do the hops that borrow one projection."""

    def __init__(self, int8: bool) -> None:
        self.int8 = int8
        self.prepared: dict[tuple[Projection, ...], _Prepared] = {}

    def without_trained_parts(self, parts: Sequence[Projection]) -> _Prepared:
        key = tuple(
            Projection(linear, tuple(u for u in updates if not _trains(u)), 1.0 if isinstance(f, Tensor) else f)
            for linear, updates, f in parts
        )
        return self.prepared.setdefault(key, _Prepared(key, self.int8))

    def differentiable(self, parts: Sequence[Projection]) -> Product:
        if any(part.linear.weight.requires_grad for part in parts):  # a hop with an attention of its own
            return lambda states: nn.functional.linear(states.float(), *merged(parts))
        trained = [(part, update) for part in parts for update in part.updates if _trains(update)]
        return partial(_multiply, self.without_trained_parts(parts), trained, parts[0].factor)


def _multiply(
    frozen: _Prepared, trained: list[tuple[Projection, Any]], factor: Tensor | float, states: Tensor
) -> Tensor:
    """Every part has one update that trains, or none has. A `factor` that is a tensor trains, and has the only part."""
    down = up = None
    if trained:
        down = torch.cat([update.down.weight for _, update in trained])
        up = torch.block_diag(*(u.up.weight * (1.0 if isinstance(p.factor, Tensor) else p.factor) for p, u in trained))
    result = _FrozenPlusLowRank.apply(states, frozen, down, up)
    return result * factor if isinstance(factor, Tensor) else result
