"""Language modelling as a task of the training run: one long text, and validation by its exact loss."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors.torch import load_file
from transformers import TokenizersBackend, TrainingArguments

from ..corpora.running_text.reading import read_text
from ..corpora.running_text.segments import Segments
from ..corpora.running_text.vocabulary import build_tokenizer, encode, line_end_id
from ..errors import InputError
from ..evaluation.language_model import mean_scores, summary, token_losses
from ..hub.card import DataUse
from ..local_paths import file_name
from ..models.architectures import LANGUAGE_MODELS
from .arguments import RecipeArguments, training_arguments
from .recipe import LanguageModelRecipe, field_names, refuse_unknown_keys, settings_of
from .resuming import settings_of_stopped_run
from .task import Task, by_file_name
from .trainer import LanguageModelTrainer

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


class LanguageModelTask(Task):
    recipe: LanguageModelRecipe

    def __init__(self, recipe: LanguageModelRecipe) -> None:
        self.recipe, section = recipe, recipe.model
        self.model_class = LANGUAGE_MODELS[section.architecture]
        refuse_unknown_keys(section.config, field_names(self.model_class.config_class), "model.config: ")
        if key := next((key for key in section.config if key in _DECIDED_BY), None):
            raise InputError(f"model.config.{key} cannot be set: {_DECIDED_BY[key]} decides it.")
        if set(section.inference_config) - set(INFERENCE_KEYS):
            raise InputError(f"model.inference_config may set only {', '.join(INFERENCE_KEYS)}.")
        self._config("model.config", section.config)
        self._config("model.inference_config", section.config | section.inference_config)

    def _config(self, section: str, settings: dict[str, Any]) -> Any:
        with settings_of(section):
            return self.model_class.config_class(**settings, unit=self.recipe.data.unit, language=self.recipe.language)

    def arguments(self) -> RecipeArguments:
        """As for translation, without what only translation uses."""
        usable = {*field_names(TrainingArguments), "early_stopping_patience", "average_checkpoints"}
        unusable = set(field_names(RecipeArguments)) - usable | _BATCHING_KEYS | _SHARDING_KEYS
        if key := next((key for key in self.recipe.training if key in unusable), None):
            hint = "" if key in _SHARDING_KEYS else " Its batch is per_device_train_batch_size streams of the text."
            raise InputError(f"training.{key} does not apply to a language model.{hint}")
        arguments = training_arguments(self.recipe, metric="loss")
        if arguments.per_device_train_batch_size < 1:
            raise InputError("training.per_device_train_batch_size must be 1 or more.")
        return arguments

    def check_inputs(self, checkpoints: list[Path]) -> None:
        data, unit = self.recipe.data, self.recipe.data.unit
        train = [read_text(section.path, unit, section.encoding) for section in data.train]
        validation = {name: read_text(s.path, unit, s.encoding) for name, s in by_file_name(data.validation).items()}
        if checkpoints:
            self.tokenizer = TokenizersBackend.from_pretrained(checkpoints[-1])
        else:
            self.tokenizer = build_tokenizer(unit, train, self.recipe.model.vocab_size)
        ids = [encode(text, self.tokenizer, unit).ids for text in train]
        self.ids, self.sizes = np.concatenate(ids), list(map(len, ids))
        self.validation = {name: encode(text, self.tokenizer, unit) for name, text in validation.items()}
        self.stored_settings = settings_of_stopped_run(checkpoints)
        if checkpoints:
            _check_fit(self.initial_model(), checkpoints[-1])

    def initial_model(self) -> Any:
        section, tokenizer = self.recipe.model, self.tokenizer
        ids = {"pad_token_id": tokenizer.pad_token_id, "bos_token_id": line_end_id(tokenizer)}
        settings = self.stored_settings | section.config | ids | {"vocab_size": len(tokenizer)}
        model = self.model_class(self._config("model.config", settings))
        model.set_attn_implementation(section.attention)
        return model

    def training_data(self) -> list[DataUse]:
        return [DataUse(file_name(s.path), size) for s, size in zip(self.recipe.data.train, self.sizes, strict=True)]

    def trainer(self, model: Any, arguments: RecipeArguments) -> LanguageModelTrainer:
        streams = arguments.train_batch_size * arguments.world_size
        train = Segments(self.ids, model.config.bos_token_id, model.config.segment_length, streams)
        validation = self.validation or None
        return LanguageModelTrainer(
            model, arguments, None, train, validation, self.tokenizer, score=self._pooled_scores
        )

    def finish(self, model: Any, arguments: RecipeArguments) -> dict[str, dict[str, Any]]:
        model.config.update(self.recipe.model.inference_config)
        return {
            name: summary(token_losses(model, tokens.ids), tokens, model.config)
            for name, tokens in self.validation.items()
        }

    def _pooled_scores(self, model: Any) -> dict[str, float]:
        losses = np.concatenate([token_losses(model, tokens.ids) for tokens in self.validation.values()])
        return mean_scores(losses, model.config)


def _check_fit(model: Any, checkpoint: Path) -> None:
    """The Trainer would resume with whatever weights happen to match."""
    if (unit := model.config_class.from_pretrained(checkpoint).unit) != model.config.unit:
        raise InputError(f"{checkpoint} is a {unit}-level model. Change data.unit back, or add overwrite=true.")
    saved = {name: w.shape for path in checkpoint.glob("model*.safetensors") for name, w in load_file(path).items()}
    if saved != {name: weight.shape for name, weight in model.named_parameters()}:
        raise InputError(
            f"model.config does not fit the weights of {checkpoint}. Change it back, or add overwrite=true."
        )
