"""transformers' outputs with CLSR's gates: [b, n, sub-layers], bottom first, and 1 on the language's own path."""

from dataclasses import dataclass

from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput, Seq2SeqModelOutput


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
