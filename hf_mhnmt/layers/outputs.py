"""What goes in and out of a model's call. CLSR's gates are [b, n, sub-layers], and 1 on the language's own path."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput, Seq2SeqModelOutput
from transformers.utils.deprecation import deprecate_kwarg

accepts_past_key_values = deprecate_kwarg("past_key_values", "5.40.0", new_name="cache")


def requested(config: Any, name: str, options: dict[str, Any]) -> bool:
    """Whether an optional output is wanted: the call decides, and otherwise the config."""
    return bool(getattr(config, name) if options.get(name) is None else options[name])


@dataclass
class EncoderOutput(BaseModelOutput):
    gates: Tensor | None = None


@dataclass
class StackOutput(Seq2SeqModelOutput):
    encoder_gates: Tensor | None = None
    decoder_gates: Tensor | None = None


@dataclass
class TranslationOutput(Seq2SeqLMOutput):
    encoder_gates: Tensor | None = None
    decoder_gates: Tensor | None = None
