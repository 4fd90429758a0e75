"""The gated branch of the Highway Transformer (Chai, Jin and Hou 2020), which runs beside a sub-layer."""

import torch
from torch import Tensor, nn


class FeatureScale(nn.Module):
    """A factor on each feature that starts at zero."""

    starts_at_zero = True

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width))

    def forward(self, states: Tensor) -> Tensor:
        return states * self.weight


class SelfDependencyUnit(nn.Module):
    """Takes the place of the sum X + S, where X is a sub-layer's input and S its output after dropout.

    With the gate T = activation(X W1 + b1) and f = X W2 + b2, the forms are:
        sdu               X + S + T * f
        highway           (1 - T) * X + S + T * f
        gated_attention   X + (1 - T) * S + T * f

    With `identity_start`, T has a factor that starts at zero, and reads X normalised: a pre-norm residual stream
    can be large enough to saturate it.
    """

    def __init__(self, width: int, form: str, activation: str, identity_start: bool | None = False) -> None:
        super().__init__()
        self.form = form
        self.gate_proj = nn.Linear(width, width)
        self.value_proj = nn.Linear(width, width)
        self.activation = nn.Tanh() if activation == "tanh" else nn.Sigmoid()
        self.scale = FeatureScale(width) if identity_start else None

    def forward(self, states: Tensor, update: Tensor) -> Tensor:
        if self.scale is None:
            gate = self.activation(self.gate_proj(states))
        else:
            normalised = nn.functional.rms_norm(states, states.shape[-1:], eps=1e-6)
            gate = self.scale(self.activation(self.gate_proj(normalised)))
        value = self.value_proj(states)
        if self.form != "sdu":
            value = value - (states if self.form == "highway" else update)
        return states + update + gate * value


def check_highway(form: str | None, activation: str, layers: list[int] | None, depth: int) -> None:
    if form not in (None, "sdu") and activation != "sigmoid":
        raise ValueError(f"The {form} form mixes by T and 1 - T, so highway_activation must be sigmoid.")
    if outside := [index for index in layers or () if not 0 <= index < depth]:
        raise ValueError(f"highway_layers counts from 0 to {depth - 1}, so there is no layer {outside[0]}.")
