"""Examples to a padded training batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from ..models.batching import Example, pad_batch

_CONTEXT_FIELDS = ("source_context_ids", "target_context_ids", "draft_ids")


@dataclass
class DocumentCollator:
    """Pads examples with or without context.

    Args:
        context_dropout: The share of examples that lose their context and draft. A model whose backbone is trained
            needs some, or it forgets how to write the drafts that it depends on.
    """

    pad_token_id: int
    context_dropout: float = 0.0

    def __call__(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        if self.context_dropout:
            dropped = (torch.rand(len(examples)) < self.context_dropout).tolist()
            examples = [
                {**example, **dict.fromkeys(_CONTEXT_FIELDS)} if drop else example
                for example, drop in zip(examples, dropped, strict=True)
            ]
        return pad_batch(examples, self.pad_token_id)
