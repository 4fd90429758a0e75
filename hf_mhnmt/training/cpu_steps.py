"""What makes a training step quicker on a CPU. The loss and the gradients stay the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..decoding.kernels import times_transposed
from ..decoding.packed_model import PackedModel
from ..models.loss import IGNORED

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


@contextmanager
def quick_linear_layers(model: nn.Module) -> Iterator[None]:
    """Put both passes inside, since activation checkpointing repeats the first during the second."""
    layers = [
        module
        for module in model.modules()
        if type(module) is nn.Linear and min(module.weight.shape) >= 64 and "forward" not in vars(module)
    ]
    for layer in layers:
        layer.forward = partial(_linear, layer)  # type: ignore[method-assign]
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


class _ProjectedLoss(torch.autograd.Function):
    """The summed loss. Its gradients are taken on the way, a few rows at a time, so that no logits are kept."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, factors: Tensor, smoothing: float
    ) -> Tensor:
        wanted, vocabulary, total = ctx.needs_input_grad, len(weight), torch.zeros(())
        to_states = torch.empty_like(states)
        to_weight = torch.zeros(weight.T.shape) if wanted[1] else None
        to_bias = torch.zeros(vocabulary) if wanted[2] else None
        size = max(128, LOGITS_AT_ONCE // vocabulary)
        for start in range(0, len(states), size):
            rows = slice(start, start + size)
            label, factor = labels[rows, None], factors[rows, None]
            scores = times_transposed(states[rows], weight, bias).log_softmax(1, torch.float32)
            losses = (1 - smoothing) * scores.gather(1, label) + smoothing * scores.mean(1, keepdim=True)
            total -= (losses * factor).sum()
            errors = scores.exp_().sub_(smoothing / vocabulary)  # the prediction less the smoothed label
            errors.scatter_add_(1, label, torch.full(label.shape, smoothing - 1))
            to_states[rows] = times_transposed(errors, weight.T) * factor
            if to_weight is not None:
                to_weight += times_transposed((states[rows] * factor).T, errors.T)
            if to_bias is not None:
                to_bias += (errors * factor).sum(0)
        ctx.gradients = to_states, None if to_weight is None else to_weight.T, to_bias
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if gradient is None else gradient * scale for gradient in ctx.gradients), None, None, None


def projected_loss(
    states: Tensor, head: nn.Linear, labels: Tensor, smoothing: float, weights: Tensor | None, token_count: Any
) -> Tensor:
    """`translation_loss(head(states), ...)`, without the logits of the whole batch or any of padding."""
    real = labels != IGNORED
    factors = (real if weights is None else weights)[real].float()
    total = _ProjectedLoss.apply(states[real], head.weight, head.bias, labels[real], factors, smoothing)
    return total / torch.as_tensor(real.sum() if token_count is None else token_count).clamp(min=1)


class _FrozenHeadLoss(torch.autograd.Function):
    """Like `_ProjectedLoss`, with the divergence from the prediction at a `teacher`'s states."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, model: PackedModel, labels: Tensor, factors: Tensor, teacher: Any, pull: float
    ) -> Tensor:
        weight, smoothing, total = model.lm_head.weight, model.config.label_smoothing, torch.zeros(())
        ctx.gradient = torch.empty_like(states)
        for start in range(0, len(states), 128):
            rows = slice(start, start + 128)
            label, factor = labels[rows, None], factors[rows, None]
            scores = model.head(states[rows]).log_softmax(1)
            losses = (1 - smoothing) * scores.gather(1, label) + smoothing * scores.mean(1, keepdim=True)
            total -= (losses * factor).sum()
            errors = scores.exp().mul_(factor + pull)
            if smoothing:
                errors.sub_(factor * smoothing / len(weight))
            errors.scatter_add_(1, label, factor * (smoothing - 1))
            if teacher is not None:
                taught = model.head(teacher[rows]).log_softmax(1)
                scores.sub_(taught)
                total -= pull * torch.dot(taught.exp_().flatten(), scores.flatten())
                errors.sub_(taught, alpha=pull)
            ctx.gradient[rows] = times_transposed(errors, weight.T)
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.gradient * scale, None, None, None, None, None


def frozen_head_loss(
    model: PackedModel, states: Tensor, labels: Tensor, factors: Tensor, teacher: Tensor | None, pull: float
) -> Tensor:
    return _FrozenHeadLoss.apply(
        model.scaled(states), model, labels, factors, None if teacher is None else model.scaled(teacher), pull
    )
