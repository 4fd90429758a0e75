"""Train from the start, or go on from the last checkpoint of a stopped run."""

import dataclasses
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import Trainer, TrainerCallback, TrainerState

from .weights import load_average

logger = logging.getLogger(__name__)


def settings_of_stopped_run(checkpoints: Sequence[Path]) -> dict[str, bool]:
    """A run goes on with the gates that its checkpoints have, whatever the default is."""
    if not checkpoints:
        return {}
    stored = json.loads((checkpoints[-1] / "config.json").read_bytes())
    return {"highway_identity_start": stored["highway_identity_start"]}


def save_state(state: TrainerState, folder: Path) -> None:
    """The best checkpoint is recorded by its name alone, since a path would show the user's folders."""
    best = state.best_model_checkpoint and Path(state.best_model_checkpoint).name
    partial = folder / ".trainer_state.json"
    dataclasses.replace(state, best_model_checkpoint=best).save_to_json(str(partial))
    partial.replace(folder / "trainer_state.json")


class PathlessCheckpoints(TrainerCallback):
    """Checkpoints that can be shared or moved: they do not say where they were made."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if best := state.best_model_checkpoint:
            state.best_model_checkpoint = str(Path(args.output_dir, Path(best).name))

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.should_save:
            folder = Path(args.output_dir, f"checkpoint-{state.global_step}")
            (folder / "training_args.bin").unlink(missing_ok=True)  # resuming does not read it
            save_state(state, folder)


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
    load_average(trainer.model, [checkpoints[-1].with_name(Path(best).name) if best else checkpoints[-1]])
    trainer.state = state
