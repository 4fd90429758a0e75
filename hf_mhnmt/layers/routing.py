"""Conditional language-specific routing (Zhang et al. 2021): each token takes a shared projection or its language's."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .configuration import TransformerConfig


class Route(NamedTuple):
    """A batch's way through one stack. Its sentences are grouped by language, so that no matrix is copied for each."""

    matrices: list[Tensor]  # [d, d] for each language in the batch, or one [b, d, d] for all
    rows: list[Tensor]  # that language's sentences
    restore: Tensor  # [b], from the groups' order back to the batch's
    noise: float

    def project(self, states: Tensor) -> Tensor:
        """y W_lang[lang] for states [b, n, d]."""
        if len(self.matrices) == 1:
            return states @ self.matrices[0]
        parts = [states.index_select(0, rows) @ matrix for rows, matrix in zip(self.rows, self.matrices, strict=True)]
        return torch.cat(parts).index_select(0, self.restore)


class LanguageTable(nn.Module):
    """W_lang: a matrix for each language, which all sub-layers of a stack use.

    Attributes:
        progress: The share of training that is done, which sets the gates' noise.
    """

    def __init__(self, config: TransformerConfig, side: str) -> None:
        super().__init__()
        self.side = side
        self.final_noise = config.routing_noise
        self.progress = 0.0
        self.starts_at_zero = config.routing_on_top
        self.initial_std = 2**0.5 / config.d_model  # the authors' scale, far below a usual layer's
        count = max(1, len(config.languages(side)))
        self.weight = nn.Parameter(torch.zeros(count, config.d_model, config.d_model))

    def forward(self, languages: Tensor) -> Route:
        """languages [b]"""
        noise = self.final_noise * min(self.progress, 1.0)
        if torch.compiler.is_compiling():  # a graph cannot depend on which languages there are
            return Route([self.weight[languages]], [], languages, noise)
        present, counts = languages.unique(return_counts=True)
        order = languages.argsort(stable=True)
        matrices = list(self.weight[present].unbind())
        return Route(matrices, list(order.split(counts.tolist())), order.argsort(), noise)


class Router(nn.Module):
    """Ends a sub-layer: out = g * (y W_lang) + (1 - g) * (y W_shared + b).

    In attention y is the concatenated heads, and W_shared the usual output projection. On top of a pretrained
    sub-layer, y is its usual output and out = y + g * (y W_lang).
    """

    def __init__(self, config: TransformerConfig, mode: str, needs_projection: bool) -> None:
        super().__init__()
        width, inner = config.d_model, config.routing_gate_width
        self.mode = mode
        self.on_top = config.routing_on_top
        self.gate = self.shared = None
        if mode == "learned":
            self.gate = nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, 1))
        if needs_projection and mode != "specific" and not self.on_top:
            self.shared = nn.Linear(width, width)

    def forward(
        self, inputs: Tensor, output: Tensor, route: Route | None, out_proj: Callable[[Tensor], Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """The sub-layer's result [b, n, d] and the gates [b, n, 1], given its `inputs` z and its `output` y."""
        project = out_proj or self.shared or (lambda states: states)
        if route is None or self.mode == "shared":
            return project(output), torch.zeros_like(inputs[..., :1])
        gates = self._gates(inputs, route.noise)
        if self.on_top:
            output = project(output)
            return output + gates * route.project(output), gates
        if self.mode == "specific":
            return route.project(output), gates
        return gates * route.project(output) + (1 - gates) * project(output), gates

    def _gates(self, inputs: Tensor, noise: float) -> Tensor:
        if self.gate is None:
            return torch.ones_like(inputs[..., :1])
        scores = self.gate(inputs)
        if not self.training:
            return (scores >= 0).to(scores.dtype)
        return torch.sigmoid(scores + noise * torch.randn_like(scores))


def specific_share(gates: list[Tensor], masks: list[Tensor]) -> Tensor:
    """The mean gate over sub-layers and real tokens, given each stack's gates [b, n, sub-layers] and mask [b, n]."""
    device = gates[-1].device
    opened = [
        stack.to(device).float()[mask.to(device).bool()].flatten() for stack, mask in zip(gates, masks, strict=True)
    ]
    return torch.cat(opened).mean()


def set_routing_progress(model: nn.Module, progress: float) -> None:
    """Tell a CLSR model what share of its training is done. A Trainer does so by itself."""
    for module in model.modules():
        if isinstance(module, LanguageTable):
            module.progress = progress
