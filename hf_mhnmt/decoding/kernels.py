"""Matrix products with weights that are prepared once.

Every use of PyTorch's private operators is here. Each is tried on a small case first, and has a plain fallback.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn

Product = Callable[[Tensor], Tensor]  # [R, inputs] -> [R, outputs]


def product(weight: Tensor, bias: Tensor | None = None, int8: bool = False) -> Product:
    """x W^T + b, by the fastest route that this device has."""
    if weight.device.type == "cpu":
        if int8 and (route := int8_route()):
            return route(weight.float(), bias)
        if weight.dtype == torch.float32 and weight.numel() >= 256**2 and _works(OneDnnProduct):
            return OneDnnProduct(weight, bias)
    return lambda states: nn.functional.linear(states, weight, bias)


def int8_route() -> "type[Int8Product] | None":
    """None on a processor for which PyTorch has no fast integer product."""
    features = getattr(torch.cpu, "get_capabilities", dict)()
    if features.get("avx512_vnni") and _works(Int8Product):
        return Int8Product
    on_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return Avx2Int8Product if on_x86 and _works(Avx2Int8Product) else None


@cache
def _works(route: Callable[[Tensor, None], Product]) -> bool:
    try:
        return torch.allclose(route(torch.eye(16), None)(torch.eye(16)[:3]), torch.eye(16)[:3], atol=0.02)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _rounded_up(rows: int) -> int:
    """oneDNN compiles a kernel for each shape, so there are only eight row counts to an octave."""
    step = max(4, 1 << max(0, rows.bit_length() - 4))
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

    largest_weight = 127

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.bias = bias
        largest = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_(min=1e-30)
        self.scales = largest / (127 * self.largest_weight)
        self.weight = torch.empty(weight.shape, dtype=torch.int8)
        for part in range(0, len(weight), 1024):  # a float copy of a whole vocabulary would raise peak memory
            rows = slice(part, part + 1024)
            self.weight[rows] = (weight[rows] * (self.largest_weight / largest[rows, None])).round_()

    def __call__(self, states: Tensor) -> Tensor:
        rows, scratch = len(states), states.abs()
        largest = scratch.amax(1, keepdim=True).add_(1e-30)
        quantised = torch.empty(_rounded_up(rows), states.shape[1], dtype=torch.int8)
        quantised[:rows] = torch.mul(states, 127 / largest, out=scratch).round_()
        result = self._multiply(quantised, rows).mul_(largest)
        return result if self.bias is None else result.add_(self.bias)

    def _multiply(self, quantised: Tensor, rows: int) -> Tensor:
        sums = torch._int_mm(quantised, self.weight.T)[:rows]
        return sums.view(torch.float32).copy_(sums).mul_(self.scales)


class Avx2Int8Product(Int8Product):
    """Without VNNI, pairs of products are summed in 16 bits, so the weights get 7."""

    largest_weight = 63

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(weight, bias)
        self.weight = torch.ops.onednn.qlinear_prepack(self.weight, None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)

    def _multiply(self, quantised: Tensor, rows: int) -> Tensor:
        unsigned = quantised.view(torch.uint8).bitwise_xor_(128)  # signed input takes a slow reference kernel
        weights = self.weight, self.scales, self.zero_points
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )[:rows]
