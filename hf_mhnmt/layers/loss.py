"""From labels to decoder inputs and to the training loss."""

import torch
from torch import Tensor, nn

from .configuration import TransformerConfig

IGNORED = -100


def shift_right(labels: Tensor, config: TransformerConfig) -> Tensor:
    """The decoder inputs [b, n] under which `labels` [b, n] are predicted."""
    labels = labels.masked_fill(labels == IGNORED, config.pad_token_id)
    if config.start_from_last_label:
        last = (labels != config.pad_token_id).sum(-1, keepdim=True) - 1
        start = labels.gather(-1, last.clamp(min=0))
    else:
        start = torch.full_like(labels[:, :1], config.decoder_start_token_id)
    return torch.cat([start, labels[:, :-1]], -1)


def translation_loss(
    logits: Tensor, labels: Tensor, smoothing: float, weights: Tensor | None, token_count: Tensor | int | None
) -> Tensor:
    """Smoothed cross-entropy a token. `token_count` covers all accumulated batches when the Trainer gives it."""
    labels = labels.to(logits.device)
    losses = nn.functional.cross_entropy(
        logits.flatten(0, 1).float(), labels.flatten(), reduction="none", label_smoothing=smoothing
    )
    if weights is not None:
        losses = losses * weights.flatten().to(losses.device)
    if token_count is None:
        token_count = (labels != IGNORED).sum()
    return losses.sum() / torch.as_tensor(token_count, device=losses.device).clamp(min=1)
