"""`Seq2SeqTrainer` with token-budget batches, validation by translating, and a pull towards the backbone."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from ..corpora.sampler import TokenBatchSampler
from ..decoding.packed_model import can_pack
from ..layers.loss import IGNORED
from ..models.graph.modeling_graph import GraphSeq2SeqForConditionalGeneration
from .cpu_steps import projected_loss, quick_layers
from .frozen_pass import FrozenPass, has_frozen_backbone
from .score_rate import slow_down_scores
from .weights import whole_model


def _option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


def _trainable(loss: Tensor) -> Tensor:
    """A batch may have no context for any trained weight to read, and must still go through the backward pass."""
    return loss.requires_grad_()


@dataclass
class TranslationTrainingArguments(Seq2SeqTrainingArguments):
    batch_tokens: int | None = _option(None, "Padded tokens a side in a batch. Replaces per_device_train_batch_size.")
    distillation: float = _option(0.0, "Weight of the divergence from what the model predicts without context.")
    frozen_int8: bool = _option(False, "On a CPU, multiply by the weights of a frozen backbone in 8 bits.")
    early_stopping_patience: int | None = _option(None, "Stop after so many validations with no improvement.")
    average_checkpoints: int = _option(1, "The final model is the mean of so many last checkpoints.")
    adapter_strength: float = _option(1.0, "The final model keeps this share of what its adapters have learnt.")


@dataclass
class _SetEpoch(TrainerCallback):
    """When several processes resume within an epoch, the Trainer's own call does not reach the sampler."""

    sampler: TokenBatchSampler

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.sampler.set_epoch(int(state.epoch or 0))


class _KeepFrozenPass(TrainerCallback):
    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.loss = FrozenPass(kwargs["model"], args.distillation, args.frozen_int8)

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # A run that resumes from here starts with none, and states computed in another batch round differently.
        self.loss.frozen.known.clear()


class TranslationTrainer(Seq2SeqTrainer):
    """Trains on a data set of tokenised windows with a `length` column.

    `score` is given the model at each evaluation, and returns more metrics.
    """

    args: TranslationTrainingArguments

    def __init__(self, *args: Any, score: Callable[[Any], dict[str, float]] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.score = score
        self.model.config.use_cache = True  # the Trainer turns it off, and checkpoints would keep that
        is_graph = type(self.model) is GraphSeq2SeqForConditionalGeneration
        self._is_plain_on_cpu = (
            self.args.device.type == "cpu" and (is_graph or can_pack(self.model)) and self.model.dtype == torch.float32
        )
        self._frozen: _KeepFrozenPass | None = None
        is_alone = self.accelerator.num_processes == 1 and not (self.label_smoother or self.compute_loss_func)
        if self._is_plain_on_cpu and is_alone and not is_graph and has_frozen_backbone(self.model):
            self._frozen = _KeepFrozenPass()
            self.add_callback(self._frozen)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(*args, **kwargs)
        if is_new:
            slow_down_scores(optimizer, self.model)
        return optimizer

    def training_step(self, model: nn.Module, *args: Any, **kwargs: Any) -> Tensor:
        with quick_layers(model) if self._is_plain_on_cpu and not self._frozen else nullcontext():
            return super().training_step(model, *args, **kwargs)

    def get_train_dataloader(self) -> DataLoader[Any]:
        args = self.args
        if not args.batch_tokens:
            return super().get_train_dataloader()
        lengths = self.train_dataset.select_columns("length").with_format("arrow")[:]["length"].to_numpy()
        sampler = TokenBatchSampler(lengths, args.batch_tokens, args.seed)
        self.remove_callback(_SetEpoch)
        self.add_callback(_SetEpoch(sampler))
        loader = DataLoader(
            self.train_dataset,
            batch_sampler=sampler,
            collate_fn=self.data_collator,
            num_workers=args.dataloader_num_workers,
            pin_memory=args.dataloader_pin_memory,
            generator=torch.Generator(),  # or starting an epoch would draw from the generator that dropout uses
        )
        return self.accelerator.prepare(loader)

    def evaluation_loop(self, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> Any:
        output = super().evaluation_loop(*args, metric_key_prefix=metric_key_prefix, **kwargs)
        if self.score is not None:
            scores = self.score(whole_model(self.model))
            output.metrics.update({f"{metric_key_prefix}_{name}": value for name, value in scores.items()})
        return output

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | None = None,
    ) -> Any:
        if self._frozen and model.training and not return_outputs:
            with torch.autocast("cpu", enabled=False):
                return _trainable(self._frozen.loss(inputs, num_items_in_batch))
        teacher = self._backbone_logits(model, inputs) if self.args.distillation and model.training else None
        needs_logits = teacher is not None or self.label_smoother or self.compute_loss_func
        if model.training and self._is_plain_on_cpu and not needs_logits:
            inputs = inputs | {"_projected_loss": projected_loss}
        loss, outputs = super().compute_loss(model, inputs, True, num_items_in_batch)
        if teacher is not None:
            real = inputs["labels"] != IGNORED
            student, teacher = (logits.log_softmax(-1, torch.float32) for logits in (outputs.logits, teacher))
            divergence = (teacher.exp() * (teacher - student)).sum(-1)[real].sum()
            tokens = real.sum() if num_items_in_batch is None else num_items_in_batch
            if num_items_in_batch is not None and self.args.average_tokens_across_devices:
                tokens = tokens / self.accelerator.num_processes
            loss = loss + self.args.distillation * divergence / tokens
        return (loss, outputs) if return_outputs else _trainable(loss)

    @torch.no_grad()
    def _backbone_logits(self, model: nn.Module, inputs: dict[str, Tensor]) -> Tensor:
        decoder_input_ids = self.model.prepare_decoder_input_ids_from_labels(inputs["labels"])
        sentence = {k: v for k, v in inputs.items() if k in ("input_ids", "attention_mask") or k.endswith("_lang_ids")}
        try:
            return model.eval()(**sentence, decoder_input_ids=decoder_input_ids, use_cache=False).logits
        finally:
            model.train()
