"""The loss under a frozen output layer, without a whole batch's logits."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...decoding.kernels import Product, times_transposed

LOGITS_AT_ONCE = 2**21  # 8 MB, which stay in the processor's cache


class Targets(NamedTuple):
    """What each of R states is to predict."""

    labels: Tensor  # [R]
    factors: Tensor  # [R]
    smoothing: float
    teacher: Tensor | None = None  # [R, d]: states whose own prediction is a second target
    pull: float = 0.0  # the weight of the divergence from it


class _ProjectedLoss(torch.autograd.Function):
    """The summed loss. Its gradients are taken on the way, a few rows at a time, so that no logits are kept."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, project: Product, targets: Targets) -> Tensor:
        vocabulary, total = len(weight), torch.zeros(())
        ctx.gradient = to_states = torch.empty_like(states)
        size, smoothing = max(128, LOGITS_AT_ONCE // vocabulary), targets.smoothing
        for start in range(0, len(states), size):
            rows = slice(start, start + size)
            label, factor = targets.labels[rows, None], targets.factors[rows, None]
            scores = project(states[rows]).log_softmax(1, torch.float32)
            losses = (1 - smoothing) * scores.gather(1, label) + smoothing * scores.mean(1, keepdim=True)
            total -= (losses * factor).sum()
            if targets.teacher is not None:
                taught = project(targets.teacher[rows]).log_softmax(1, torch.float32)
                total += targets.pull * torch.dot((taught - scores).flatten(), taught.exp_().flatten())
            # The prediction less the smoothed label, and less the teacher's prediction.
            errors = scores.exp_().mul_(factor + targets.pull).sub_(factor * smoothing / vocabulary)
            errors.scatter_add_(1, label, factor * (smoothing - 1))
            if targets.teacher is not None:
                errors.sub_(taught, alpha=targets.pull)
            to_states[rows] = times_transposed(errors, weight.T)
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.gradient * scale, None, None, None


def loss_of_rows(states: Tensor, weight: Tensor, project: Product, targets: Targets, token_count: Any) -> Tensor:
    """The loss a token of `states` [R, d]. `project` is the frozen head, and `weight` its matrix."""
    total = _ProjectedLoss.apply(states, weight, project, targets)
    return total / torch.as_tensor(len(states) if token_count is None else token_count).clamp(min=1)
