"""`Seq2SeqTrainer` with token-budget batches and a pull towards the backbone."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments

from ..corpora.collator import DocumentCollator
from ..corpora.sampler import TokenBatchSampler
from ..models.loss import IGNORED


@dataclass
class TranslationTrainingArguments(Seq2SeqTrainingArguments):
    batch_tokens: int | None = field(
        default=None, metadata={"help": "Padded tokens a side in a batch. Replaces per_device_train_batch_size."}
    )
    distillation: float = field(
        default=0.0, metadata={"help": "Weight of the divergence from what the model predicts without context."}
    )
    context_dropout: float = field(
        default=0.0, metadata={"help": "Share of training examples that lose their context and draft."}
    )


class TranslationTrainer(Seq2SeqTrainer):
    """Trains on a data set of tokenised windows with a `length` column."""

    args: TranslationTrainingArguments

    def get_train_dataloader(self) -> DataLoader[Any]:
        args = self.args
        batches: dict[str, Any] = {"batch_size": args.per_device_train_batch_size, "shuffle": True}
        if args.batch_tokens:
            lengths = self.train_dataset.data["length"].to_numpy()
            batches = {"batch_sampler": TokenBatchSampler(lengths, args.batch_tokens, args.seed)}
            self.accelerator.even_batches = False  # accelerate evens out batches of a fixed size only
        collator = DocumentCollator(self.data_collator.pad_token_id, args.context_dropout)
        loader = DataLoader(self.train_dataset, collate_fn=collator, num_workers=args.dataloader_num_workers, **batches)
        return self.accelerator.prepare(loader)

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Tensor],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | None = None,
    ) -> Any:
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
        return (loss, outputs) if return_outputs else loss

    @torch.no_grad()
    def _backbone_logits(self, model: nn.Module, inputs: dict[str, Tensor]) -> Tensor:
        decoder_input_ids = self.model.prepare_decoder_input_ids_from_labels(inputs["labels"])
        try:
            return model.eval()(
                inputs["input_ids"], inputs["attention_mask"], decoder_input_ids, use_cache=False
            ).logits
        finally:
            model.train()
