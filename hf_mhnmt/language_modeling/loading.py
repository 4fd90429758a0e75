"""Load a language model by name or folder, with one clear message when that fails."""

from pathlib import Path

from huggingface_hub.errors import StrictDataclassError
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from ..errors import InputError
from ..models.highway.modeling_highway_lm import HighwayLMForCausalLM
from .command import is_language_model


def load_language_model(name: str) -> tuple[HighwayLMForCausalLM, PreTrainedTokenizerBase]:
    """Code that comes with the checkpoint is never run."""
    if not is_language_model(name):
        raise InputError(f"{name} is not a folder or a Hub repository with a language model of hf_mhnmt.")
    if Path(name).is_dir() and not Path(name, "tokenizer.json").exists():
        raise InputError(f"{name} has no tokenizer.json. Save the tokenizer beside the model.")
    try:
        return HighwayLMForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, RuntimeError, StrictDataclassError) as error:
        raise InputError(f"Cannot load {name} as a language model: {' '.join(str(error).split())[:300]}") from error
