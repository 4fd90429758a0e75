"""The number format that a model decodes in."""

import copy
import warnings

import torch
from transformers import PreTrainedModel

from ..errors import InputError

PRECISIONS = ("auto", "fp32", "bf16", "int8")


def with_precision(model: PreTrainedModel, precision: str) -> PreTrainedModel:
    """`model` itself if it already fits, and otherwise a converted copy. `auto` keeps the format it was loaded in."""
    if precision not in PRECISIONS:
        raise InputError(f"There is no precision {precision!r}. Choose one of: {', '.join(PRECISIONS)}.")
    if precision == "int8":
        return _quantised(model)
    dtype = {"auto": model.dtype, "fp32": torch.float32, "bf16": torch.bfloat16}[precision]
    return model if model.dtype == dtype else copy.deepcopy(model).to(dtype)


def _quantised(model: PreTrainedModel) -> PreTrainedModel:
    """The one use of torch.ao, which PyTorch has deprecated."""
    if model.device.type != "cpu":
        raise InputError(f"int8 runs on the CPU only, and the model is on {model.device}.")
    # The inputs of a feed-forward block's last projection have outliers that one scale a tensor cannot hold.
    names = {
        name
        for name, module in model.named_modules()
        if type(module) is torch.nn.Linear and ".context." not in name and not name.endswith(("down_proj", ".wo"))
    }
    with warnings.catch_warnings(action="ignore"):
        from torch.ao import quantization

        settings = dict.fromkeys(names, quantization.per_channel_dynamic_qconfig)
        return quantization.quantize_dynamic(copy.deepcopy(model).float(), settings, inplace=True)
