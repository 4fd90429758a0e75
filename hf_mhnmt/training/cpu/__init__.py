"""Quicker training steps on a CPU, with the same loss and gradients. The trainers know only `Engine`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from transformers import Trainer, TrainerCallback

from ...decoding.packed_model import can_pack
from ...models.graph.modeling_graph import GraphSeq2SeqForConditionalGeneration
from .frozen_pass import FrozenPass, has_frozen_backbone
from .steps import projected_loss, quick_layers


class Engine(TrainerCallback):
    """How a training step is computed. This class is the stock path."""

    def step(self, model: nn.Module) -> AbstractContextManager[None]:
        """Surrounds the forward and the backward pass."""
        return nullcontext()

    def inputs_without_logits(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """The model's inputs for when only its loss is read."""
        return inputs

    def loss(self, inputs: dict[str, Any], token_count: Tensor | None) -> Tensor | None:
        """The whole loss, with distillation. None leaves it to the model."""
        return None


class _FullTraining(Engine):
    def step(self, model: nn.Module) -> AbstractContextManager[None]:
        return quick_layers(model)

    def inputs_without_logits(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return inputs | {"_projected_loss": projected_loss}


class _FrozenBackbone(Engine):
    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.frozen_pass = FrozenPass(kwargs["model"], args.distillation, args.frozen_int8)

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # A run that resumes from here starts with none, and states computed in another batch round differently.
        self.frozen_pass.frozen.known.clear()

    def loss(self, inputs: dict[str, Any], token_count: Tensor | None) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return self.frozen_pass(inputs, token_count)


def engine_for(trainer: Trainer) -> Engine:
    model = trainer.model
    if trainer.args.device.type != "cpu" or model.dtype != torch.float32:
        return Engine()
    is_alone = trainer.accelerator.num_processes == 1 and not (trainer.label_smoother or trainer.compute_loss_func)
    if is_alone and has_frozen_backbone(model):
        return _FrozenBackbone()
    if can_pack(model) or type(model) is GraphSeq2SeqForConditionalGeneration or not model.config.is_encoder_decoder:
        return _FullTraining()
    return Engine()
