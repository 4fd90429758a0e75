"""`Trainer` for one long text: segments in order, Transformer-XL's memory between them, and exact validation."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import Trainer

from ..atomic import write_file
from ..models.highway.modeling_highway_lm import Memory
from ..training.cpu_steps import quick_layers


class LanguageModelTrainer(Trainer):
    """Trains on `Segments` with a stream for each row of each process's batch.

    `score` is given the model at each evaluation, and returns the metrics.
    """

    def __init__(self, *args: Any, score: Callable[[Any], dict[str, float]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.score = score
        self.memory: Memory | None = None
        self.model.config.use_cache = True  # the Trainer turns it off, and checkpoints would keep that

    def get_train_dataloader(self) -> DataLoader[Any]:
        loader = DataLoader(
            self.train_dataset,
            self.args.train_batch_size,
            num_workers=self.args.dataloader_num_workers,
            pin_memory=self.args.dataloader_pin_memory,
            generator=torch.Generator(),  # or starting an epoch would draw from the generator that dropout uses
        )
        return self.accelerator.prepare(loader)

    def training_step(self, model: nn.Module, *args: Any, **kwargs: Any) -> Tensor:
        with quick_layers(model) if self.args.device.type == "cpu" else nullcontext():
            return super().training_step(model, *args, **kwargs)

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
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in self.score(self.model).items()}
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
