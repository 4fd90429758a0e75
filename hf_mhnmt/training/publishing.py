"""A recipe's pushes to the Hub. The Trainer's own would upload local paths, and pass over the card's checks."""

import logging
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainingArguments

from ..errors import InputError
from ..hub.push import hub_errors, push_folder
from ..hub.upload import prepare_repository, upload_checkpoint

logger = logging.getLogger(__name__)


class Publisher(TrainerCallback):
    """Takes `push_to_hub` over from a Trainer that has yet to be given `arguments`."""

    def __init__(self, arguments: TrainingArguments) -> None:
        self.is_on = arguments.push_to_hub and arguments.process_index == 0
        arguments.push_to_hub = False
        self.repo_id = str(arguments.hub_model_id or Path(arguments.output_dir).resolve().parent.name)
        self.private = arguments.hub_private_repo
        self.revision = None if arguments.hub_revision is None else str(arguments.hub_revision)

    def prepare(self) -> None:
        """A wrong name or a missing login shows before the training."""
        if self.is_on:
            with hub_errors(self.repo_id):
                prepare_repository(self.repo_id, None, self.private, self.revision)

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not self.is_on or args.hub_strategy == "end":
            return
        folder = Path(args.output_dir, f"checkpoint-{state.global_step}")
        subfolder = {"checkpoint": "last-checkpoint", "all_checkpoints": folder.name}.get(args.hub_strategy.value)
        options: dict[str, Any] = {
            "revision": self.revision,
            "commit_message": f"Training in progress, step {state.global_step}",
        }
        try:
            with hub_errors(self.repo_id):
                upload_checkpoint(folder, self.repo_id, **options)
                if subfolder:
                    upload_checkpoint(folder, self.repo_id, resumable_in=subfolder, **options)
        except (InputError, ConnectionError) as error:
            logger.warning(f"Training goes on, but {folder.name} was not pushed. {error}")

    def push(self, folder: Path) -> None:
        if self.is_on:
            logger.info(push_folder(folder, self.repo_id, self.private, self.revision))
