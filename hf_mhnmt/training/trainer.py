"""The trainers of the two tasks, over what they share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import Seq2SeqTrainer, TrainerCallback

from ..atomic import write_file
from ..corpora.sampler import TokenBatchSampler
from ..layers.loss import IGNORED
from .arguments import RecipeArguments
from .cpu import FrozenEngine
from .score_rate import slow_down_scores
from .weights import whole_model

Score = Callable[[Any], dict[str, float]]


class RecipeTrainer(Seq2SeqTrainer):
    """`score` is given the model at each evaluation, and returns metrics."""

    args: RecipeArguments

    def __init__(self, *args: Any, score: Score = lambda _: {}, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.score = score
        self.model.config.use_cache = True  # the Trainer turns it off, and checkpoints would keep that

    def _scores(self, prefix: str) -> dict[str, float]:
        return {f"{prefix}_{name}": value for name, value in self.score(whole_model(self.model)).items()}

    def _loader(self, **batching: Any) -> DataLoader[Any]:
        loader = DataLoader(
            self.train_dataset,
            num_workers=self.args.dataloader_num_workers,
            pin_memory=self.args.dataloader_pin_memory,
            generator=torch.Generator(),  # or starting an epoch would draw from the generator that dropout uses
            **batching,
        )
        return self.accelerator.prepare(loader)


def _trainable(loss: Tensor) -> Tensor:
    """A batch may have no context for any trained weight to read, and must still go through the backward pass."""
    return loss.requires_grad_()


@dataclass
class _SetEpoch(TrainerCallback):
    """When several processes resume within an epoch, the Trainer's own call does not reach the sampler."""

    sampler: TokenBatchSampler

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.sampler.set_epoch(int(state.epoch or 0))


class TranslationTrainer(RecipeTrainer):
    """Trains on tokenised windows with a `length` column, in batches by tokens, with a pull towards the backbone.

    `with_context=False` says that no row has any context or draft.
    """

    def __init__(self, *args: Any, with_context: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.engine = FrozenEngine() if FrozenEngine.suits(self, with_context) else None
        if self.engine:
            self.add_callback(self.engine)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(*args, **kwargs)
        if is_new:
            slow_down_scores(optimizer, self.model)
        return optimizer

    def get_train_dataloader(self) -> DataLoader[Any]:
        args = self.args
        if not args.batch_tokens:
            return super().get_train_dataloader()
        lengths = self.train_dataset.select_columns("length").with_format("arrow")[:]["length"].to_numpy()
        sampler = TokenBatchSampler(lengths, args.batch_tokens, args.seed, self.accelerator.num_processes)
        self.remove_callback(_SetEpoch)
        self.add_callback(_SetEpoch(sampler))
        # The sampler evens the batches out itself. accelerate 1.3 cannot, when their sizes differ.
        was_even, self.accelerator.even_batches = self.accelerator.even_batches, False
        try:
            return self._loader(batch_sampler=sampler, collate_fn=self.data_collator)
        finally:
            self.accelerator.even_batches = was_even

    def evaluation_loop(self, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> Any:
        output = super().evaluation_loop(*args, metric_key_prefix=metric_key_prefix, **kwargs)
        output.metrics.update(self._scores(metric_key_prefix))
        return output

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | None = None,
    ) -> Any:
        if self.engine and model.training and not return_outputs:
            return _trainable(self.engine.loss(inputs, num_items_in_batch))
        teacher = self._backbone_logits(model, inputs) if self.args.distillation and model.training else None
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


class LanguageModelTrainer(RecipeTrainer):
    """Trains on `Segments` in order, with a stream for each row of each process's batch and a memory between them."""

    memory: tuple[Tensor, ...] | None = None

    def get_train_dataloader(self) -> DataLoader[Any]:
        return self._loader(batch_size=self.args.train_batch_size)

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Tensor],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | None = None,
    ) -> Any:
        memory = self.memory if inputs.pop("continues")[0] else None
        given = {**inputs, "memory": memory, "use_memory": True}
        loss, outputs = super().compute_loss(model, given, True, num_items_in_batch)
        self.memory = outputs.get("memory")
        return (loss, outputs) if return_outputs else loss

    def evaluate(self, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> dict[str, float]:
        metrics = self._scores(metric_key_prefix)
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def save_model(self, output_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
        """The memory is saved too: earlier weights made it, so a resumed run could not compute it again."""
        if output_dir is not None and self.memory is not None:
            write_file(self._memory_file(output_dir), save({"memory": torch.stack(self.memory)}))
        super().save_model(output_dir, *args, **kwargs)

    def train(self, resume_from_checkpoint: str | None = None, **kwargs: Any) -> Any:
        if resume_from_checkpoint and (path := self._memory_file(resume_from_checkpoint)).exists():
            memory = load_file(path)["memory"]  # [layers, b, positions, d]
            if self.model.config.has_memory and memory.shape[1] == self.args.train_batch_size:  # the recipe may change
                self.memory = tuple(memory.to(self.args.device))
        return super().train(resume_from_checkpoint, **kwargs)

    def _memory_file(self, checkpoint: str) -> Path:
        return Path(checkpoint, f"memory-{self.args.process_index}.safetensors")
