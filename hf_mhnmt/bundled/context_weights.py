"""The file that holds context weights, and any adapters, without their backbone."""

import hashlib
import json
from pathlib import Path
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import Parameter
from transformers import PreTrainedTokenizerBase

from ..backbones.codec import Codec, prepare_generate
from ..backbones.loading import load_into_stack
from ..errors import InputError
from ..layers.low_rank import adapter_parameters
from ..local_paths import file_name, is_local
from ..models.multihop.modeling_multihop import MultiHopForConditionalGeneration

FORMAT_VERSION = 1
CONTEXT_HEADER_KEY = "hf_mhnmt"
_NOT_SETTINGS = ("model_type", "architectures", "auto_map", "transformers_version", "dtype", "prefix_ids")


def save_context_weights(model: MultiHopForConditionalGeneration, backbone: str, path: Path) -> None:
    """A safetensors file whose header identifies the backbone and holds the model's settings."""
    settings = {name: value for name, value in model.config.to_diff_dict().items() if name not in _NOT_SETTINGS}
    header = {
        "format_version": FORMAT_VERSION,
        "backbone": f"./{file_name(backbone)}" if is_local(backbone) else backbone,  # no Hub name starts with ./
        "backbone_checksum": backbone_checksum(model),
        "config": settings,
    }
    weights = {name: parameter.detach().cpu() for name, parameter in _added_parameters(model).items()}
    save_file(weights, path, metadata={CONTEXT_HEADER_KEY: json.dumps(header, sort_keys=True)})


def _added_parameters(model: MultiHopForConditionalGeneration) -> dict[str, Parameter]:
    return model.context_parameters() | adapter_parameters(model)


def backbone_checksum(model: MultiHopForConditionalGeneration) -> str:
    """Of the values of the backbone's weights, so it is the same whatever files or revision they came from."""
    digest, weights = hashlib.sha256(), model.state_dict()
    for name in sorted(weights.keys() - _added_parameters(model).keys()):
        digest.update(weights[name].cpu().float().contiguous().numpy())
    return digest.hexdigest()


def read_header(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[CONTEXT_HEADER_KEY])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    except KeyError:
        raise InputError(f"{path} does not hold context weights: its header has no hf_mhnmt entry.") from None
    except (SafetensorError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). Copy, download or install it again.") from None
    match header:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, which needs a newer hf_mhnmt.")
        case {"format_version": int(), "backbone": str(), "config": dict()}:
            return header
    raise InputError(f"{path} is damaged (its header is incomplete). Copy, download or install it again.")


def assemble(
    path: Path, backbone: str | None = None
) -> tuple[MultiHopForConditionalGeneration, PreTrainedTokenizerBase]:
    """Put the context weights on `backbone`, which is by default the one that the file names."""
    header, weights = read_header(path), load_file(path)
    backbone = backbone or _find_backbone(header["backbone"], path)
    model, tokenizer = load_into_stack(backbone)
    misfit = InputError(f"The weights in {path} do not fit {backbone}.")
    if not isinstance(model, MultiHopForConditionalGeneration):
        try:
            model = MultiHopForConditionalGeneration.from_backbone(model, **header["config"])
        except (RuntimeError, ValueError, TypeError, StrictDataclassError) as error:
            raise misfit from error
    if _shapes(weights) != _shapes(_added_parameters(model)):
        raise misfit
    if (checksum := header.get("backbone_checksum")) and checksum != backbone_checksum(model):
        raise InputError(
            f"The weights in {path} were trained on another backbone: the weights of {backbone} have another "
            "checksum. If it is the right model, its files are damaged or have changed."
        )
    model.load_state_dict(weights, strict=False)
    prepare_generate(model, Codec(model.config, tokenizer))
    return model, tokenizer


def _shapes(weights: dict[str, Tensor] | dict[str, Parameter]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(weight.shape) for name, weight in weights.items()}


def _find_backbone(name: str, path: Path) -> str:
    """A local backbone is known only by its last part. The model that was saved with the file holds it too."""
    if not is_local(name):
        return name
    has_place = not name.startswith("./")
    for folder in [Path(name)] * has_place + [path.parent, path.parent / name, Path(name)]:
        if (folder / "config.json").exists():
            return str(folder)
    raise InputError(f"The backbone of {path} is a folder, {name}, which is neither beside it nor in this folder.")
