"""The file that holds context weights, and any adapters, without their backbone."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.nn import Parameter
from transformers import PreTrainedTokenizerBase

from ..codec import Codec
from ..errors import InputError
from ..loading import load_into_stack
from ..models.low_rank import adapter_parameters
from ..models.modeling_multihop import MultiHopForConditionalGeneration

FORMAT_VERSION = 1
_HEADER_KEY = "hf_mhnmt"
_NOT_SETTINGS = ("model_type", "architectures", "auto_map", "transformers_version", "dtype")


def save_context_weights(model: MultiHopForConditionalGeneration, backbone: str, path: Path) -> None:
    """A safetensors file whose header names the backbone and holds the model's settings."""
    settings = {name: value for name, value in model.config.to_diff_dict().items() if name not in _NOT_SETTINGS}
    header = {"format_version": FORMAT_VERSION, "backbone": backbone, "config": settings}
    weights = {name: parameter.detach().cpu() for name, parameter in _added_parameters(model).items()}
    save_file(weights, path, metadata={_HEADER_KEY: json.dumps(header, sort_keys=True)})


def _added_parameters(model: MultiHopForConditionalGeneration) -> dict[str, Parameter]:
    return model.context_parameters() | adapter_parameters(model)


def read_header(path: Path) -> dict[str, Any]:
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()[_HEADER_KEY])
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} has format version {header['format_version']}, which needs a newer hf_mhnmt.")
    return header


def assemble(path: Path) -> tuple[MultiHopForConditionalGeneration, PreTrainedTokenizerBase]:
    """Load the backbone that the file names, and put the context weights on it."""
    header = read_header(path)
    backbone, tokenizer = load_into_stack(header["backbone"])
    if not isinstance(backbone, MultiHopForConditionalGeneration):
        backbone = MultiHopForConditionalGeneration.from_backbone(backbone, **header["config"])
    model, weights = backbone, load_file(path)
    if weights.keys() != _added_parameters(model).keys():
        raise InputError(f"The weights in {path} do not fit {header['backbone']}.")
    model.load_state_dict(weights, strict=False)
    model.generation_config.update(**Codec(model.config, tokenizer).generate_options)
    return model, tokenizer
