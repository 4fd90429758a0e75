"""Train from the start, or go on from the last checkpoint of a stopped run."""

import logging
from collections.abc import Sequence
from pathlib import Path

from transformers import Trainer, TrainerState

from .weights import load_average

logger = logging.getLogger(__name__)


def fit(trainer: Trainer, checkpoints: Sequence[Path], recipe_changed: bool) -> None:
    """`checkpoints` are oldest first. A changed recipe may ask for more steps than the run that ended."""
    if not checkpoints:
        trainer.train()
        return
    logger.info(f"Resuming from {checkpoints[-1]}.")
    state = TrainerState.load_from_json(str(checkpoints[-1] / "trainer_state.json"))
    if recipe_changed or not state.stateful_callbacks["TrainerControl"]["args"]["should_training_stop"]:
        trainer.train(resume_from_checkpoint=str(checkpoints[-1]))
        return
    # The run was stopped after its last step, and the Trainer would take one more.
    best = state.best_model_checkpoint if trainer.args.load_best_model_at_end else None
    load_average(trainer.model, [Path(best or checkpoints[-1])])
    trainer.state = state
