"""Load a model by name or folder, with one clear message when that fails."""

from pathlib import Path

import torch
from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from .backbones import import_model
from .errors import InputError
from .models.modeling_graph import GraphSeq2SeqForConditionalGeneration
from .models.modeling_transformer import TransformerForConditionalGeneration


def load_pretrained(name: str) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """Any seq2seq model and its tokenizer. Code that comes with a checkpoint is never run."""
    is_folder = Path(name).is_dir()
    if is_folder and not (Path(name) / "config.json").exists():
        raise InputError(f"{name} is not a model folder: it has no config.json.")
    try:
        model, report = AutoModelForSeq2SeqLM.from_pretrained(name, trust_remote_code=False, output_loading_info=True)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError, StrictDataclassError) as error:
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, OSError) and not is_folder and "damaged" not in cause:
            raise InputError(
                f"Cannot get the model {name}: it is neither a folder nor in the cache, and it could not be downloaded "
                f"from huggingface.co. Check the name and the connection. ({cause})"
            ) from error
        raise InputError(f"Cannot load {name} as a translation model: {cause}") from error
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"Cannot load {name}: {len(missing)} of its weights are missing, such as {missing[0]}.")
    return model, tokenizer


def load_into_stack(name: str) -> tuple[TransformerForConditionalGeneration, PreTrainedTokenizerBase]:
    """One of our models, or a model of a known family imported as one."""
    model, tokenizer = load_pretrained(name)
    if isinstance(model, GraphSeq2SeqForConditionalGeneration):
        raise InputError(f"{name} is a GraphSeq2Seq model, which cannot become another architecture than graph.")
    return model if isinstance(model, TransformerForConditionalGeneration) else import_model(model), tokenizer


def check_device(device: str | torch.device | None) -> None:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"Cannot use the device {device!r}: {str(error).splitlines()[0]}") from None
