"""A recipe's `training` section as the Trainer's arguments."""

from dataclasses import dataclass, field, fields
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError
from transformers import Seq2SeqTrainingArguments

from ..distributed import was_launched
from ..errors import InputError
from .recipe import AdaptationRecipe, Recipe, refuse_unknown_keys, settings_of

CHECKPOINTS = "checkpoints"
_PLAIN_TYPES = (bool, int, float, int | None, float | None, bool | None)


def _option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class RecipeArguments(Seq2SeqTrainingArguments):
    batch_tokens: int | None = _option(None, "Padded tokens a side in a batch. Replaces per_device_train_batch_size.")
    distillation: float = _option(0.0, "Weight of the divergence from what the model predicts without context.")
    frozen_int8: bool = _option(False, "On a CPU, multiply by the weights of a frozen backbone in 8 bits.")
    early_stopping_patience: int | None = _option(None, "Stop after so many validations with no improvement.")
    average_checkpoints: int = _option(1, "The final model is the mean of so many last checkpoints.")
    adapter_strength: float = _option(1.0, "The final model keeps this share of what its adapters have learnt.")


def training_arguments(recipe: Any, metric: str, section: str = "training") -> RecipeArguments:
    """`metric` picks the best checkpoint unless the recipe names another. `section` is for messages."""
    settings = recipe.training
    fixed: dict[str, Any] = {"output_dir": str(recipe.output_dir / CHECKPOINTS), "seed": recipe.seed}
    fixed["remove_unused_columns"] = False
    on_cpu = settings.get("use_cpu", not torch.accelerator.is_available())
    if settings.get("bf16") == "auto":
        settings = settings | {"bf16": _computes_in_bf16(on_cpu) and not settings.get("fp16")}
    _check_keys(settings, fixed, section)

    adapts = isinstance(recipe, AdaptationRecipe)
    validates = bool(adapts or recipe.data.validation) and settings.get("eval_strategy") != "no"
    stops_early, averages = settings.get("early_stopping_patience"), settings.get("average_checkpoints", 1) > 1
    mistakes = {
        "hub_token would be saved with the run. Use `hf auth login` or $HF_TOKEN": settings.get("hub_token"),
        "label_smoothing_factor would bypass the model's loss. Set model.config.label_smoothing": (
            settings.get("label_smoothing_factor")
        ),
        "distillation needs a multi-hop model with a frozen backbone": (
            settings.get("distillation") and not recipe.model.is_frozen
        ),
        "adapter_strength belongs to a sentence-level stage that has model.config.adapter_rank": (
            "adapter_strength" in settings
            and not adapts
            and (not recipe.model.adds_adapters or recipe.model.architecture == "multihop")
        ),
        "adapter_strength must be above 0, and at most 1": not 0 < settings.get("adapter_strength", 1) <= 1,
        "eval_strategy needs data.validation": settings.get("eval_strategy", "no") != "no" and not validates,
        "early_stopping_patience needs data.validation and an eval_strategy": stops_early and not validates,
        "average_checkpoints needs checkpoints, and save_strategy is no": averages
        and settings.get("save_strategy") == "no",
        "average_checkpoints is more than save_total_limit keeps": (
            settings.get("average_checkpoints", 1) > (settings.get("save_total_limit") or float("inf"))
        ),
    }
    if mistake := next((message for message, made in mistakes.items() if made), None):
        raise InputError(f"{section}.{mistake}.")

    defaults: dict[str, Any] = {
        "lr_scheduler_type": "inverse_sqrt",
        "warmup_steps": 0.05,
        "learning_rate": 5e-4,
        "eval_strategy": ("steps" if "eval_steps" in settings else "epoch") if validates else "no",
        "prediction_loss_only": True,
        "save_total_limit": settings.get("average_checkpoints", 1) + 1,
        "use_cpu": on_cpu,
        "dataloader_pin_memory": not on_cpu,
        "restore_callback_states_from_checkpoint": True,  # early stopping keeps its count
        "hub_strategy": "end",
        "hub_model_id": recipe.output_dir.resolve().name,
    }
    if on_cpu and was_launched():
        defaults["ddp_backend"] = "gloo"
    if stops_early or settings.get("load_best_model_at_end"):
        # The best weights are known only if each validation is saved.
        defaults |= {"metric_for_best_model": metric, "load_best_model_at_end": not averages}
        defaults["save_strategy"] = settings.get("eval_strategy", defaults["eval_strategy"])
        defaults["save_steps"] = settings.get("eval_steps", settings.get("logging_steps", 500))
    with settings_of(section):
        return RecipeArguments(**defaults | settings | fixed)


def _computes_in_bf16(on_cpu: bool) -> bool:
    """Elsewhere it is emulated, which is slower than fp32."""
    if on_cpu:
        # Older versions of PyTorch do not tell.
        features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
        return any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def _check_keys(settings: dict[str, Any], fixed: dict[str, Any], section: str) -> None:
    if key := next((key for key in settings if key in fixed), None):
        advice = f"Set {key} at the top level of the recipe." if key in Recipe.model_fields else "Leave it out."
        raise InputError(f"{section}.{key} cannot be set. {advice}")
    types: dict[str, Any] = {each.name: each.type for each in fields(RecipeArguments) if each.name not in fixed}
    refuse_unknown_keys(settings, types, f"{section}: ")
    for name, value in settings.items():
        if types[name] in _PLAIN_TYPES:
            try:
                TypeAdapter(types[name]).validate_python(value, strict=True)
            except ValidationError as error:
                raise InputError(f"{section}.{name}: {error.errors()[0]['msg']}, not {value!r}.") from None
