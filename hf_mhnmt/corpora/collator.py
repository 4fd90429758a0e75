"""Examples to a padded training batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from transformers import PreTrainedTokenizerBase

from ..portable.batching import Example, pad_batch


@dataclass
class DocumentCollator:
    """Pads the rows of `prepare_dataset`, with or without context, for any Trainer."""

    tokenizer: PreTrainedTokenizerBase

    def __call__(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        return pad_batch(examples, self.tokenizer.pad_token_id)
