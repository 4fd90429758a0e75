"""What makes a training step quicker on a CPU. The loss and the gradients stay the same."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...decoding.kernels import Product, times_transposed
from ...layers.loss import IGNORED

LOGITS_AT_ONCE = 2**21  # 8 MB, which stay in the processor's cache


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(states, weight)
        return times_transposed(states, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (states, weight), wanted, rows = ctx.saved_tensors, ctx.needs_input_grad, gradient.flatten(0, -2)
        return (
            times_transposed(gradient, weight.T) if wanted[0] else None,
            times_transposed(states.flatten(0, -2).T, rows.T).T if wanted[1] else None,
            rows.sum(0) if wanted[2] else None,
        )


def _linear(module: nn.Linear, states: Tensor) -> Tensor:
    if torch.is_autocast_enabled("cpu"):
        return nn.functional.linear(states, module.weight, module.bias)
    return _Linear.apply(states, module.weight, module.bias)


def _dropout(module: nn.Dropout, states: Tensor) -> Tensor:
    """Each random number serves four features, so the rate is rounded to 16 bits. PyTorch draws one for each."""
    if not module.training:
        return states
    dropped = min(round(module.p * 2**16), 2**16 - 1)
    numbers = torch.empty(-(-states.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    kept = numbers.view(torch.int16)[: states.numel()].view(states.shape).ge_(dropped - 2**15)
    return states * kept.to(states.dtype).mul_(2**16 / (2**16 - dropped))


def _quick_forward(module: nn.Module) -> Callable[[Tensor], Tensor] | None:
    if type(module) is nn.Linear and min(module.weight.shape) >= 64:
        return partial(_linear, module)
    if type(module) is nn.Dropout and 0 < module.p < 1:
        return partial(_dropout, module)
    return None


@contextmanager
def quick_layers(model: nn.Module) -> Iterator[None]:
    """Put both passes inside, since activation checkpointing repeats the first during the second."""
    plain = (module for module in model.modules() if "forward" not in vars(module))
    forwards = {module: forward for module in plain if (forward := _quick_forward(module))}
    for module, forward in forwards.items():
        module.forward = forward
    try:
        yield
    finally:
        for module in forwards:
            del module.forward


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
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, project: Product, targets: Targets
    ) -> Tensor:
        wanted, vocabulary, total = ctx.needs_input_grad, len(weight), torch.zeros(())
        to_states = torch.empty_like(states)
        to_weight = torch.zeros(weight.T.shape) if wanted[1] else None
        to_bias = torch.zeros(vocabulary) if wanted[2] else None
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
            if to_weight is not None:
                to_weight += times_transposed(states[rows].T, errors.T)
            if to_bias is not None:
                to_bias += errors.sum(0)
        ctx.gradients = to_states, None if to_weight is None else to_weight.T, to_bias
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if gradient is None else gradient * scale for gradient in ctx.gradients), None, None


def loss_of_rows(
    states: Tensor, head: nn.Linear, targets: Targets, token_count: Any, project: Product | None = None
) -> Tensor:
    """The loss a token of `states` [R, d]. `project` is a quicker form of a frozen `head`."""
    project = project or partial(times_transposed, weight=head.weight, bias=head.bias)
    total = _ProjectedLoss.apply(states, head.weight, head.bias, project, targets)
    return total / torch.as_tensor(len(states) if token_count is None else token_count).clamp(min=1)


def projected_loss(
    states: Tensor, head: nn.Linear, labels: Tensor, smoothing: float, weights: Tensor | None, token_count: Any
) -> Tensor:
    """`translation_loss(head(states), ...)`, without the logits of the whole batch or any of padding."""
    real = labels != IGNORED
    factors = (real if weights is None else weights)[real].float()
    return loss_of_rows(states[real], head, Targets(labels[real], factors, smoothing), token_count)
