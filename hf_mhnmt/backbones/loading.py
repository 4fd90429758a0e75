"""Load a model by name or folder, with one clear message when that fails."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from huggingface_hub import errors as hub
from safetensors import SafetensorError
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import cached_file

from ..errors import InputError
from ..models.architectures import LANGUAGE_MODELS
from ..models.graph.modeling_graph import GraphSeq2SeqForConditionalGeneration
from ..models.transformer.modeling_transformer import TransformerForConditionalGeneration
from .importer import import_model

_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_MOST_SPECIAL_TOKENS = 2000
_DAMAGED_WEIGHTS = (SafetensorError, UnpicklingError, EOFError)


def is_language_model(name: str) -> bool:
    """By the config of a folder or a Hub repository. False if there is none to be had."""
    try:
        model_type = json.loads(Path(cached_file(name, "config.json")).read_bytes())["model_type"]
    except (OSError, ValueError, TypeError, KeyError):
        return False
    return any(model.config_class.model_type == model_type for model in LANGUAGE_MODELS.values())


def load_pretrained(name: str, language_model: bool = False) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """Any seq2seq model, or a language model, and its tokenizer. Code that comes with a checkpoint is never run."""
    auto_class = AutoModelForCausalLM if language_model else AutoModelForSeq2SeqLM
    if Path(name).is_dir() and not (Path(name) / "config.json").exists():
        raise InputError(f"{name} is not a model folder: it has no config.json.")
    try:
        model, report = load_weights(name, auto_class, trust_remote_code=False, output_loading_info=True)
    except (OSError, ValueError, RuntimeError, hub.StrictDataclassError, *_DAMAGED_WEIGHTS) as error:
        raise InputError(_loading_failure(name, error, "language" if language_model else "translation")) from error
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"Cannot load {name}: {len(missing)} of its weights are missing, such as {missing[0]}.")
    with reading_tokenizer(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    check_tokenizer(tokenizer, name)
    return model, tokenizer


def load_weights(name: str, auto_class: Any = AutoModelForSeq2SeqLM, **options: Any) -> Any:
    """Left alone, transformers would also fetch a safetensors copy of `.bin` weights, which it never reads."""
    is_ours = _NO_CONVERSION not in os.environ and not options.get("use_safetensors")
    if is_ours:
        os.environ[_NO_CONVERSION] = "1"
    try:
        return auto_class.from_pretrained(name, **options)
    finally:
        if is_ours:
            os.environ.pop(_NO_CONVERSION, None)


@contextmanager
def reading_tokenizer(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(f"The tokenizer of {name} needs another package: {_first_line(error)}") from error
    except Exception as error:  # each class fails in its own way, and the tokenizers library with a bare Exception
        raise InputError(f"{_no_tokenizer(name)} ({_first_line(error)})") from error


def check_tokenizer(tokenizer: PreTrainedTokenizerBase, name: str) -> None:
    """With no files to read, transformers builds a tokenizer of special tokens and a space, to which all is unknown."""
    if len(tokenizer) > _MOST_SPECIAL_TOKENS:
        return
    if len(tokenizer.get_vocab().keys() - {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}) < 2:
        raise InputError(_no_tokenizer(name))


def _no_tokenizer(name: str) -> str:
    return (
        f"The tokenizer files of {name or 'this model'} are missing or damaged. "
        "Save the tokenizer that it was trained with beside it, with tokenizer.save_pretrained(FOLDER)."
    )


def download_failure(error: BaseException) -> str:
    """Why a file could not be had from the Hub, as a sentence that goes on from a colon."""
    answer = _cause(error, hub.HfHubHTTPError)
    if isinstance(answer, hub.GatedRepoError):
        return "it is gated. Ask for access on its page, and log in with `hf auth login`."
    if isinstance(answer, hub.RepositoryNotFoundError):
        return "huggingface.co has no public model of that name. Check the name, or log in with `hf auth login`."
    if answer:
        return f"it is not in the cache, and the Hub answered with status {answer.response.status_code}."
    return "it is not in the cache, and huggingface.co could not be reached. Check the connection."


def _loading_failure(name: str, error: Exception, kind: str) -> str:
    if not Path(name).is_dir():
        if _cause(error, hub.HFValidationError):
            return f"Cannot get the model {name}: there is no such folder."
        if _cause(error, (hub.HfHubHTTPError, hub.LocalEntryNotFoundError)):
            return f"Cannot get the model {name}, which is not a folder: {download_failure(error)}"
    if isinstance(error, _DAMAGED_WEIGHTS):
        return f"The weights of {name} are damaged ({_first_line(error)}). Copy or download them again."
    return f"Cannot load {name} as a {kind} model: {_first_line(error)}"


def _cause(error: BaseException | None, kinds: Any) -> Any:
    """The first of the errors that led to `error` that is of these kinds."""
    while error is not None and not isinstance(error, kinds):
        error = error.__cause__ or error.__context__
    return error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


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
        raise InputError(f"Cannot use the device {device!r}: {_first_line(error)}") from None
