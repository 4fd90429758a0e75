"""Quicker training steps on a CPU for a frozen backbone, with the same loss and gradients."""

from typing import Any

import torch
from torch import Tensor
from transformers import Trainer, TrainerCallback

from .frozen_pass import FrozenPass, has_frozen_backbone


class FrozenEngine(TrainerCallback):
    """All that the trainer knows of this package."""

    @staticmethod
    def suits(trainer: Trainer, with_context: bool) -> bool:
        is_alone = trainer.accelerator.num_processes == 1 and not (trainer.label_smoother or trainer.compute_loss_func)
        on_cpu = trainer.args.device.type == "cpu" and trainer.model.dtype == torch.float32
        return is_alone and on_cpu and has_frozen_backbone(trainer.model, with_context)

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.frozen_pass = FrozenPass(kwargs["model"], args.distillation, args.frozen_int8)

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # A run that resumes from here starts with none, and states computed in another batch round differently.
        self.frozen_pass.frozen.known.clear()

    def loss(self, inputs: dict[str, Any], token_count: Tensor | None) -> Tensor:
        """The whole loss, with distillation."""
        with torch.autocast("cpu", enabled=False):
            return self.frozen_pass(inputs, token_count)
