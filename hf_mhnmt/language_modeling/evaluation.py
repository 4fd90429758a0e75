"""Score a language model on a text file, alone or against a baseline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import PreTrainedTokenizerBase

from ..backbones.loading import check_device
from ..decoding.precision import with_precision
from ..errors import InputError
from ..models.highway.modeling_highway_lm import HighwayLMForCausalLM
from .loading import load_language_model
from .scoring import block_losses, check_comparable, metric_of, paired_block_p_value, summary, token_losses
from .text import Unit, read_text
from .vocabulary import encode


class LanguageModel(NamedTuple):
    model: HighwayLMForCausalLM
    tokenizer: PreTrainedTokenizerBase
    unit: Unit


def open_model(name: str, device: torch.device | str | None, precision: str) -> LanguageModel:
    """With no `device`, on an accelerator if there is one."""
    if device is None and torch.accelerator.is_available():
        device = torch.accelerator.current_accelerator()
    check_device(device)
    model, tokenizer = load_language_model(name)
    if model.config.unit is None or model.config.bos_token_id is None:
        raise InputError(f"To be scored, {name} needs `unit` and `bos_token_id` in its config.")
    return LanguageModel(with_precision(model.to(device), precision), tokenizer, model.config.unit)


def evaluate_text(
    models: Sequence[LanguageModel],
    name: str,
    encoding: str | None = None,
    batch_size: int | None = None,
    per_block: bool = False,
) -> dict[str, Any]:
    """The first model's scores. A second one's go under `baseline`, and a paired bootstrap under `p_values`."""
    config, other = models[0].model.config, models[-1].model.config
    if config.unit != other.unit:
        raise InputError(f"A {config.unit}-level model cannot be compared with a {other.unit}-level baseline.")
    text = read_text(name, models[0].unit, encoding)
    texts = [encode(text, tokenizer, unit) for _, tokenizer, unit in models]
    if len(models) > 1:
        check_comparable(texts[0], texts[1], name)
    losses = [token_losses(each.model, t.ids, batch_size, progress=True) for each, t in zip(models, texts, strict=True)]
    results = list(map(summary, losses, texts, (config, other)))
    for result, each in zip(results, losses, strict=True) if per_block else ():
        result["per_sentence"] = {"loss": block_losses(each)}
    if len(models) == 1:
        return results[0]
    return results[0] | {"baseline": results[1], "p_values": {metric_of(config): paired_block_p_value(*losses)}}
