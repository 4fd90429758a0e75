"""What `mhnmt evaluate` does with a language model."""

import argparse
import json
from typing import Any

import torch

from ..backbones.loading import check_device, is_language_model, load_pretrained
from ..decoding.precision import with_precision
from ..distributed import default_device, is_main_process, join_processes
from ..errors import InputError
from ..evaluation.language_model import evaluate_text
from .model_options import hide_weight_bars
from .tables import table

_TRANSLATION_OPTIONS = {
    "reference": "REFERENCE",
    "target": "--to",
    "source": "--from",
    "beams": "--beams",
    "guidance": "--guidance",
    "prefix": "--prefix",
    "document_ids": "--document-ids",
}


def evaluate(arguments: argparse.Namespace) -> int:
    given = [flag for name, flag in _TRANSLATION_OPTIONS.items() if getattr(arguments, name, None)]
    if given := given + ["--no-context"] * (not arguments.context):
        raise InputError(f"{given[0]} is for translation, and {arguments.model} is a language model.")
    hide_weight_bars()
    device = join_processes() or arguments.device or default_device()
    check_device(device)
    models = [_open(name, device, arguments.precision) for name in (arguments.model, arguments.baseline) if name]
    result = evaluate_text(models, arguments.data, arguments.encoding, arguments.batch_size, arguments.per_sentence)
    if is_main_process():
        print(json.dumps(result) if arguments.json or arguments.per_sentence else _for_people(result))
    return 0


def _open(name: str, device: torch.device | str | None, precision: str) -> tuple[Any, Any]:
    if not is_language_model(name):
        raise InputError(f"{name} is not a folder or a Hub repository with a language model of hf_mhnmt.")
    model, tokenizer = load_pretrained(name, language_model=True)
    if model.config.unit is None or model.config.bos_token_id is None:
        raise InputError(f"To be scored, {name} needs `unit` and `bos_token_id` in its config.")
    return with_precision(model.to(device), precision), tokenizer


def _for_people(result: dict[str, Any]) -> str:
    (metric,) = result["signatures"]
    formats = {metric: ".2f" if metric == "perplexity" else ".4f", "loss": ".4f", "tokens": ",", "unknown_tokens": ","}
    scored = {"model": result} | ({"baseline": result["baseline"]} if "baseline" in result else {})
    rows = [["", *scored]]
    rows += [[name, *(format(each[name], spec) for each in scored.values())] for name, spec in formats.items()]
    if "p_values" in result:
        for row, cell in zip(rows, ["p", f"{result['p_values'][metric]:.3f}", "", "", ""], strict=True):
            row.append(cell)
    return "\n".join([table(rows), *(f"{name}: {each['signatures'][metric]}" for name, each in scored.items())])
