"""Carry out a recipe, from its data to a model folder."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import EarlyStoppingCallback, set_seed

from ..distributed import is_main_process, on_main_process
from ..hub.card import public_recipe, write_card
from ..local_paths import file_name
from .adaptation.task import AdaptationTask
from .arguments import CHECKPOINTS
from .language_model_task import LanguageModelTask
from .output_folder import check_folder, final_files, start_folder
from .publishing import Publisher
from .recipe import AdaptationRecipe, LanguageModelRecipe, TranslationRecipe
from .resuming import PathlessCheckpoints, fit, save_state
from .task import Task
from .translation_task import TranslationTask
from .weights import finished_checkpoints, load_average, whole_model

logger = logging.getLogger(__name__)

_TASKS: dict[type, Callable[[Any], Task]] = {
    TranslationRecipe: TranslationTask,
    AdaptationRecipe: AdaptationTask,
    LanguageModelRecipe: LanguageModelTask,
}


def train(recipe: TranslationRecipe | LanguageModelRecipe) -> list[str]:
    """Everything is checked before any work. `recipe.output_dir` receives the final model. Returns lines to print."""
    task = _TASKS[type(recipe)](recipe)
    arguments = task.arguments()
    resumes = on_main_process(lambda: check_folder(recipe))
    task.check_inputs(_checkpoints(task) if resumes else [])
    on_main_process(Publisher(arguments).prepare)
    on_main_process(lambda: start_folder(recipe, resumes))
    for stage in task.stages():
        _train_stage(stage)
    return task.summary() if is_main_process() else []


def _train_stage(task: Task) -> None:
    recipe, arguments = task.recipe, task.arguments()
    publisher = Publisher(arguments)
    set_seed(recipe.seed)
    model = task.initial_model()
    logger.info(f"Training {model.num_parameters(only_trainable=True):,} of {model.num_parameters():,} weights.")
    _write_card(task, model, {})
    trainer = task.trainer(model, arguments)
    trainer.add_callback(PathlessCheckpoints())
    trainer.add_callback(publisher)
    if arguments.early_stopping_patience:
        trainer.add_callback(EarlyStoppingCallback(arguments.early_stopping_patience))
    fit(trainer, _checkpoints(task), recipe.resume)

    model = whole_model(trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False))
    if arguments.average_checkpoints > 1:
        averaged = _checkpoints(task)[-arguments.average_checkpoints :]
        logger.info(f"Averaging the last {len(averaged)} checkpoints.")
        load_average(model, averaged)
    _write_card(task, model, task.finish(model, arguments))
    if is_main_process():
        with final_files(recipe.output_dir) as folder:
            model.save_pretrained(folder)
            task.tokenizer.save_pretrained(folder)
            save_state(trainer.state, folder)
            task.save_more(model, folder)
        logger.info(f"Saved the model in {recipe.output_dir}.")
        publisher.push(recipe.output_dir)
    on_main_process(lambda: None)  # the next stage reads what was saved


def _checkpoints(task: Task) -> list[Path]:
    return on_main_process(lambda: finished_checkpoints(task.recipe.output_dir / CHECKPOINTS))


def _write_card(task: Task, model: Any, results: dict[str, dict[str, Any]]) -> None:
    recipe, card = task.recipe, task.recipe.card
    name, shown = card.name or file_name(str(recipe.output_dir.resolve())), public_recipe(recipe.to_yaml())
    write_card(model, name, task.base_model, card.license, task.training_data(), results, shown, card.limits)
