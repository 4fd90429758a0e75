"""Carry out a language model's recipe, from its text to a model folder."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.torch import load_file
from transformers import EarlyStoppingCallback, PreTrainedTokenizerBase, TokenizersBackend, set_seed

from ..distributed import is_main_process, on_main_process
from ..errors import InputError
from ..local_paths import file_name
from ..models.highway.modeling_highway_lm import HighwayLMForCausalLM
from ..training.output_folder import check_folder, final_files, start_folder
from ..training.publishing import Publisher
from ..training.resuming import PathlessCheckpoints, fit, save_state
from ..training.weights import finished_checkpoints, load_average
from .card import write_card
from .recipe import LanguageModelRecipe, TextSection
from .scoring import mean_scores, summary, token_losses
from .segments import Segments
from .settings import model_config, trainer_arguments
from .text import Text, read_text
from .trainer import LanguageModelTrainer
from .vocabulary import Tokens, build_tokenizer, encode, line_end_id

logger = logging.getLogger(__name__)


def train(recipe: LanguageModelRecipe) -> None:
    """Everything is checked before any work. `recipe.output_dir` receives the final model."""
    model_config(recipe)
    arguments = trainer_arguments(recipe)
    resumes = on_main_process(lambda: check_folder(recipe))
    folder = Path(arguments.output_dir)
    checkpoints = on_main_process(lambda: finished_checkpoints(folder)) if resumes else []
    data = _Data(recipe, TokenizersBackend.from_pretrained(checkpoints[-1]) if checkpoints else None)
    model = _initial_model(recipe, data.tokenizer, checkpoints)
    if checkpoints:
        _check_fit(model, checkpoints[-1])
    write_card(model, recipe, data.sizes, {})

    streams, patience = arguments.train_batch_size * arguments.world_size, arguments.early_stopping_patience
    publisher = Publisher(arguments)
    on_main_process(publisher.prepare)
    on_main_process(lambda: start_folder(recipe, resumes))
    logger.info(f"Training {model.num_parameters():,} weights on {len(data.train):,} {recipe.data.unit}s.")
    trainer = LanguageModelTrainer(
        model=model,
        args=arguments,
        train_dataset=Segments(data.train, line_end_id(data.tokenizer), model.config.segment_length, streams),
        eval_dataset=data.validation or None,
        processing_class=data.tokenizer,
        callbacks=[PathlessCheckpoints(), publisher, *([EarlyStoppingCallback(patience)] if patience else [])],
        score=data.pooled_scores,
    )
    fit(trainer, checkpoints, recipe.resume)

    model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    if arguments.average_checkpoints > 1:
        averaged = on_main_process(lambda: finished_checkpoints(folder))[-arguments.average_checkpoints :]
        logger.info(f"Averaging the last {len(averaged)} checkpoints.")
        load_average(model, averaged)
    model.config.update(recipe.model.inference_config)
    write_card(model, recipe, data.sizes, data.scores(model))
    if is_main_process():
        _save(model, trainer, recipe.output_dir)
        publisher.push(recipe.output_dir)


class _Data:
    """A recipe's texts as tokens. Without a `tokenizer`, one is made from the training text."""

    def __init__(self, recipe: LanguageModelRecipe, tokenizer: PreTrainedTokenizerBase | None) -> None:
        unit = recipe.data.unit

        def read(sections: list[TextSection]) -> list[Text]:
            return [read_text(section.path, unit, section.encoding) for section in sections]

        train, validation = read(recipe.data.train), read(recipe.data.validation)
        self.tokenizer = tokenizer or build_tokenizer(unit, train, recipe.model.vocab_size)
        ids = [encode(text, self.tokenizer, unit).ids for text in train]
        self.train, self.sizes = np.concatenate(ids), list(map(len, ids))
        self.validation: dict[str, Tokens] = {}
        for number, (section, text) in enumerate(zip(recipe.data.validation, validation, strict=True), 1):
            name = file_name(section.path)
            name = f"{name} ({number})" if name in self.validation else name
            self.validation[name] = encode(text, self.tokenizer, unit)

    def scores(self, model: HighwayLMForCausalLM) -> dict[str, dict[str, Any]]:
        """By validation text, as `mhnmt evaluate` gives them."""
        return {
            name: summary(token_losses(model, tokens.ids), tokens, model.config)
            for name, tokens in self.validation.items()
        }

    def pooled_scores(self, model: HighwayLMForCausalLM) -> dict[str, float]:
        losses = np.concatenate([token_losses(model, tokens.ids) for tokens in self.validation.values()])
        return mean_scores(losses, model.config)


def _initial_model(
    recipe: LanguageModelRecipe, tokenizer: PreTrainedTokenizerBase, checkpoints: list[Path]
) -> HighwayLMForCausalLM:
    ids = {"pad_token_id": tokenizer.pad_token_id, "bos_token_id": line_end_id(tokenizer)}
    set_seed(recipe.seed)
    config = model_config(recipe, vocab_size=len(tokenizer), **ids)
    if checkpoints and "highway_identity_start" not in recipe.model.config:  # a run keeps the gates that it has
        config.highway_identity_start = config.from_pretrained(checkpoints[-1]).highway_identity_start
    model = HighwayLMForCausalLM(config)
    model.set_attn_implementation(recipe.model.attention)
    return model


def _check_fit(model: HighwayLMForCausalLM, checkpoint: Path) -> None:
    """The Trainer would resume with whatever weights happen to match."""
    if (unit := model.config_class.from_pretrained(checkpoint).unit) != model.config.unit:
        raise InputError(f"{checkpoint} is a {unit}-level model. Change data.unit back, or add overwrite=true.")
    saved = {name: w.shape for path in checkpoint.glob("model*.safetensors") for name, w in load_file(path).items()}
    if saved != {name: weight.shape for name, weight in model.named_parameters()}:
        raise InputError(
            f"model.config does not fit the weights of {checkpoint}. Change it back, or add overwrite=true."
        )


def _save(model: HighwayLMForCausalLM, trainer: LanguageModelTrainer, output_dir: Path) -> None:
    with final_files(output_dir) as folder:
        model.save_pretrained(folder)
        trainer.processing_class.save_pretrained(folder)
        save_state(trainer.state, folder)
    logger.info(f"Saved the model in {output_dir}.")
