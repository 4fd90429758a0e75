"""What a packed layer multiplies by: projections of the model, side by side, with their low-rank updates."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from ..backbones.pages import release
from .kernels import Product, product


class Projection(NamedTuple):
    """factor * (linear(x) + the sum of update(x))"""

    linear: Any
    updates: tuple[Any, ...] = ()
    factor: Tensor | float = 1.0

    @classmethod
    def of(cls, linear: Any, update: Any = None, factor: Tensor | float = 1.0) -> Self:
        return cls(linear, tuple(filter(None, [getattr(linear, "adapter", None), update])), factor)

    @property
    def is_scaled(self) -> bool:
        return isinstance(self.factor, Tensor) or self.factor != 1

    def weight_and_bias(self) -> tuple[Tensor, Tensor | None]:
        weight, bias = self.linear.weight, self.linear.bias
        for update in self.updates:
            weight = torch.addmm(weight, update.up.weight, update.down.weight)
        if not self.is_scaled:
            return weight, bias
        return (weight.T * self.factor).T, None if bias is None else bias * self.factor


Pack = Callable[[Sequence[Projection]], Product]


def merged(parts: Sequence[Projection]) -> tuple[Tensor, Tensor | None]:
    """One weight and bias whose output is that of all `parts`, side by side."""
    weights, biases = zip(*(part.weight_and_bias() for part in parts), strict=True)
    if len(parts) == 1:
        return weights[0], biases[0]
    return torch.cat(weights), None if biases[0] is None else torch.cat(biases)


def merged_product(parts: Sequence[Projection], int8: bool) -> Product:
    prepared = product(*merged(parts), int8=int8)
    for part in parts:
        release(part.linear.weight)
    return prepared
