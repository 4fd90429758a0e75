"""The number format that a model decodes in."""

import copy
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..errors import InputError
from .kernels import Product, has_fast_int8, product
from .packed_model import can_pack

PRECISIONS = ("auto", "fp32", "bf16", "int8")
NARROWEST_FOR_INT8 = 512  # we have measured it on nothing narrower


def decodes_in_int8(model: PreTrainedModel, precision: str) -> bool:
    """Whether the tuned decoder is to quantise `model`, which it takes in fp32."""
    if not (model.device.type == "cpu" and can_pack(model)):
        return False
    is_quicker = precision == "auto" and model.config.d_model >= NARROWEST_FOR_INT8 and has_fast_int8()
    return precision == "int8" or is_quicker


def decodes_in_bf16(model: PreTrainedModel) -> bool:
    """Whether that is the default for `model`. A narrow one gains nothing."""
    is_wide = model.device.type == "cuda" and can_pack(model) and model.config.d_model >= NARROWEST_FOR_INT8
    return is_wide and torch.cuda.is_bf16_supported(including_emulation=False)


def with_precision(model: PreTrainedModel, precision: str) -> PreTrainedModel:
    """`model` itself if it already fits, and otherwise a converted copy. `auto` keeps the format it was loaded in."""
    if precision not in PRECISIONS:
        raise InputError(f"There is no precision {precision!r}. Choose one of: {', '.join(PRECISIONS)}.")
    if precision == "int8":
        return _quantised(model)
    dtype = {"auto": model.dtype, "fp32": torch.float32, "bf16": torch.bfloat16}[precision]
    return model if model.dtype == dtype else copy.deepcopy(model).to(dtype)


class Int8Linear(nn.Module):
    """Keeps the float weights too, since some models look at them."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "product"}  # it cannot be copied

    @cached_property
    def product(self) -> Product:
        return product(self.weight, self.bias, int8=True)

    @torch.no_grad()
    def forward(self, states: Tensor) -> Tensor:
        return self.product(states.reshape(-1, states.shape[-1])).view(*states.shape[:-1], -1)


def _quantised(model: PreTrainedModel) -> PreTrainedModel:
    """For models that the tuned decoder does not run."""
    if model.device.type != "cpu":
        raise InputError(f"int8 runs on the CPU only, and the model is on {model.device}.")
    model = copy.deepcopy(model).float()
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, Int8Linear(child))
    return model
