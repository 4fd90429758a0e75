"""A language model's recipe as a config and as the Trainer's arguments."""

import dataclasses
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from transformers import TrainingArguments

from ..errors import InputError
from ..models.highway.configuration_highway_lm import HighwayLMConfig
from ..training.arguments import training_arguments
from ..training.recipe import refuse_unknown_keys
from ..training.trainer import TranslationTrainingArguments
from .recipe import LanguageModelRecipe

INFERENCE_KEYS = ("segment_length", "memory_length", "max_distance")
_DECIDED_BY = {
    "vocab_size": "model.vocab_size",
    "unit": "data.unit",
    "language": "language",
    "pad_token_id": "the vocabulary",
    "bos_token_id": "the vocabulary",
}
_BATCHING_KEYS = {"auto_find_batch_size", "dataloader_drop_last", "train_sampling_strategy"}
_SHARDING_KEYS = {"fsdp", "fsdp_config", "deepspeed"}


def model_config(recipe: LanguageModelRecipe, **from_vocabulary: Any) -> HighwayLMConfig:
    """The config to train with. `model.inference_config` is checked too."""
    section = recipe.model
    refuse_unknown_keys(section.config, _fields(HighwayLMConfig), "model.config: ")
    if key := next((key for key in section.config if key in _DECIDED_BY), None):
        raise InputError(f"model.config.{key} cannot be set: {_DECIDED_BY[key]} decides it.")
    if set(section.inference_config) - set(INFERENCE_KEYS):
        raise InputError(f"model.inference_config may set only {', '.join(INFERENCE_KEYS)}.")

    def checked(where: str, settings: dict[str, Any]) -> HighwayLMConfig:
        try:
            return HighwayLMConfig(**settings, **from_vocabulary, unit=recipe.data.unit, language=recipe.language)
        except (ValueError, TypeError, StrictDataclassError) as error:
            raise InputError(f"{where}: {' '.join(str(error).split())}") from None

    config = checked("model.config", section.config)
    checked("model.inference_config", section.config | section.inference_config)
    return config


def trainer_arguments(recipe: LanguageModelRecipe) -> TranslationTrainingArguments:
    """As for translation, without what only translation uses."""
    usable = {*_fields(TrainingArguments), "early_stopping_patience", "average_checkpoints"}
    unusable = set(_fields(TranslationTrainingArguments)) - usable | _BATCHING_KEYS | _SHARDING_KEYS
    if key := next((key for key in recipe.training if key in unusable), None):
        hint = "" if key in _SHARDING_KEYS else " Its batch is per_device_train_batch_size streams of the text."
        raise InputError(f"training.{key} does not apply to a language model.{hint}")
    arguments = training_arguments(recipe.as_recipe(), metric="loss")
    if arguments.per_device_train_batch_size < 1:
        raise InputError("training.per_device_train_batch_size must be 1 or more.")
    return arguments


def _fields(dataclass: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(dataclass)]
