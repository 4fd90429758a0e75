"""Matrix products with weights that are prepared once.

Every use of PyTorch's private operators is here. Each is tried on a small case first, and has a plain fallback.
"""

import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn

Product = Callable[[Tensor], Tensor]  # [R, inputs] -> [R, outputs]


def product(weight: Tensor, bias: Tensor | None = None, int8: bool = False) -> Product:
    """x W^T + b, by the fastest route that this device has."""
    if weight.device.type == "cpu":
        if int8 and has_fast_int8():
            is_narrow = _weight_levels() < 127 and _works(FbgemmProduct)
            return (FbgemmProduct if is_narrow else Int8Product)(weight.float(), bias)
        if weight.dtype == torch.float32 and weight.numel() >= 256**2 and _works(OneDnnProduct):
            return OneDnnProduct(weight, bias)
    return lambda states: nn.functional.linear(states, weight, bias)


def times_transposed(states: Tensor, weight: Tensor) -> Tensor:
    """x W^T on a CPU, for a weight that is not prepared. No gradient is recorded."""
    if torch.is_autocast_enabled("cpu") or states.dtype != torch.float32 or not _works(OneDnnProduct):
        return nn.functional.linear(states, weight)
    return torch.ops.mkldnn._linear_pointwise(states, weight, None, "none", [], "")


def has_fast_int8() -> bool:
    """Whether PyTorch has a fast integer product for this processor."""
    return torch.backends.cpu.get_cpu_capability().startswith("AVX") and _works(Int8Product)


@cache
def _works(route: Callable[[Tensor, None], Product]) -> bool:
    try:
        with torch.no_grad():
            return torch.allclose(route(torch.eye(16), None)(torch.eye(16)[:3]), torch.eye(16)[:3], atol=0.02)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _rounded_up(rows: int) -> int:
    """oneDNN compiles a kernel for each shape, so there are only eight row counts to an octave."""
    step = max(8, 1 << max(0, rows.bit_length() - 4))
    return -(-rows // step) * step


class OneDnnProduct:
    """fp32. On AMD processors it is twice as fast as `linear`, which calls MKL."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 256)
        self.bias = bias

    def __call__(self, states: Tensor) -> Tensor:
        rows = len(states)
        if spare := _rounded_up(rows) - rows:
            states = nn.functional.pad(states, (0, 0, 0, spare))
        return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, "none", [], "")[:rows]


class Int8Product:
    """Each row of the weights and of the input has a scale of its own, so a result does not depend on its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.bias = bias
        self._prepare(*_rounded(weight))

    def __call__(self, states: Tensor) -> Tensor:
        """`states` are floats, or what `quantised` made of them."""
        if states.dtype == torch.uint8:
            levels, largest = states[:, :-4], states[:, -4:].contiguous().view(torch.float32)
        else:
            levels, largest = _levels(states)
        return self._scaled(self._sums(levels, 128), largest)

    def after_relu(self, first: "Int8Product", states: Tensor) -> Tensor:
        """self(relu(first(states))). The wide rows between have no sign, and without a bias they need no scale."""
        levels, largest = _levels(states)
        inner = first._sums(levels, 128)
        if first.bias is not None:
            inner, largest = first._scaled(inner, largest), torch.ones_like(largest)
        top = inner.relu_().amax(1, keepdim=True).add_(1e-30)
        torch.addcmul(_rounder(inner.shape[1], 0), inner, top.reciprocal(), value=255, out=inner)
        return self._scaled(self._sums(inner.view(torch.int32), 0), top.mul_(largest).mul_(127 / 255))

    def _scaled(self, sums: Tensor, largest: Tensor) -> Tensor:
        return sums.mul_(largest) if self.bias is None else sums.mul_(largest).add_(self.bias)

    def _prepare(self, rounded: Tensor, scales: Tensor) -> None:
        packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.weights = packed, scales / 127, torch.zeros(len(rounded), dtype=torch.long)

    def _sums(self, levels: Tensor, zero: int) -> Tensor:
        """The product of the lowest bytes of `levels`, less `zero`, divided by 127."""
        rows, width = levels.shape
        inputs = torch.empty(_rounded_up(rows), width, dtype=torch.uint8)
        inputs[:rows] = levels
        return torch.ops.onednn.qlinear_pointwise.default(
            inputs, 1.0, zero, *self.weights, None, 1.0, 0, torch.float32, "none", [], ""
        )[:rows]


class FbgemmProduct(Int8Product):
    """The same product. Without VNNI oneDNN lays the weights out again at each call, which triples a small one."""

    def _prepare(self, rounded: Tensor, scales: Tensor) -> None:
        zeros = torch.zeros(len(rounded), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # of deprecation
            weight = torch._make_per_channel_quantized_tensor(rounded, scales.double() / 127, zeros, 0)
        self.weight = torch.ops.quantized.linear_prepack(weight, None)

    def _sums(self, levels: Tensor, zero: int) -> Tensor:
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default
        return multiply(levels.to(torch.uint8) - float(zero), 1.0, zero, self.weight)


def relu_block(first: Product, second: Product, states: Tensor) -> Tensor:
    """second(relu(first(states)))"""
    if isinstance(first, Int8Product) and isinstance(second, Int8Product):
        return second.after_relu(first, states)
    return second(first(states).relu_())


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """The weight in 8 bits, and each row's scale."""
    levels, rounded = _weight_levels(), torch.empty(weight.shape, dtype=torch.int8)
    largest = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_(min=1e-30)
    for part in range(0, len(weight), 256):  # a float copy of a whole vocabulary would raise peak memory
        rows = slice(part, part + 256)
        rounded[rows] = (weight[rows] * (levels / largest[rows, None])).round_()
    return rounded, largest / levels


def quantised(states: Tensor) -> Tensor:
    """[..., d] -> [..., d + 4] bytes, with each row's scale at its end. For states that are multiplied many times."""
    levels, largest = _levels(states.float())
    return torch.cat([levels.to(torch.uint8), largest.view(torch.uint8)], -1)


def _levels(states: Tensor) -> tuple[Tensor, Tensor]:
    """Integers whose lowest bytes are the states, from 1 to 255, and each row's largest magnitude."""
    scratch = states.abs()
    largest = scratch.amax(-1, keepdim=True).add_(1e-30)
    torch.addcmul(_rounder(states.shape[-1], 128), states, largest.reciprocal(), value=127, out=scratch)
    return scratch.view(torch.int32), largest


@cache
def _rounder(width: int, zero: int) -> Tensor:
    """Adding it rounds a float, and leaves that number plus `zero` in the lowest byte. A scalar would not vectorise."""
    return torch.full((width,), 2.0**23 + zero)


@cache
def _weight_levels() -> int:
    """Without VNNI, pairs of products are summed in 16 bits, which overflow unless the weights keep to 7."""
    weight = torch.ops.onednn.qlinear_prepack(torch.full((16, 64), 127, dtype=torch.int8), None)
    brightest, zeros = torch.full((4, 64), 255, dtype=torch.uint8), torch.zeros(16, dtype=torch.long)
    sums = torch.ops.onednn.qlinear_pointwise.default(
        brightest, 1.0, 0, weight, torch.ones(16), zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return 127 if sums[0, 0] == 64 * 255 * 127 else 63
