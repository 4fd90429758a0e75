"""From a step's states to each beam's best next tokens."""

import torch
from torch import Tensor, nn

from .packed_model import PackedModel
from .settings import SearchSettings

BLOCK = 128
ROWS_AT_ONCE = 96  # their logits then fit the processor's cache


def best_tokens(
    model: PackedModel, states: Tensor, ids: Tensor, count: int, settings: SearchSettings, exact: bool
) -> tuple[Tensor, Tensor]:
    """The log-probabilities [R, count], best first, and the tokens. `ids` [R, length] are the beams so far.

    Unless `exact`, the softmax is taken over the best blocks of the vocabulary alone. Every token is still scored.
    """
    parts = zip(*(rows.tensor_split(-(-len(states) // ROWS_AT_ONCE)) for rows in (states, ids)), strict=True)
    found = [_best(model.logits(part), written, count, settings, exact) for part, written in parts]
    scores, tokens = zip(*found, strict=True)
    return torch.cat(scores), torch.cat(tokens)


def _best(logits: Tensor, ids: Tensor, count: int, settings: SearchSettings, exact: bool) -> tuple[Tensor, Tensor]:
    normalises = exact and settings.num_beams > 1  # a greedy search compares only a row's own tokens
    if normalises and not settings.renormalize_logits:
        logits = logits.log_softmax(1)
    if settings.banned:
        logits[:, settings.banned] = -torch.inf
    if 0 < (size := settings.no_repeat_ngram_size) <= ids.shape[1]:
        ngrams = ids.unfold(1, size, 1)
        repeats = (ngrams[..., :-1] == ngrams[:, -1:, 1:]).all(2).nonzero(as_tuple=True)
        logits[repeats[0], ngrams[..., -1][repeats]] = -torch.inf
    if normalises and settings.renormalize_logits:
        logits = logits.log_softmax(1)

    # The best tokens lie in the blocks with the best maxima, and a maximum is far quicker to find than a top-k.
    if spare := -logits.shape[1] % BLOCK + BLOCK * max(0, count + logits.shape[1] // -BLOCK):
        logits = nn.functional.pad(logits, (0, spare), value=-torch.inf)
    blocks = logits.view(len(logits), -1, BLOCK)
    chosen = blocks.amax(2).topk(count).indices
    rows = torch.arange(len(logits), device=logits.device)[:, None] * blocks.shape[1] + chosen
    kept = blocks.view(-1, BLOCK).index_select(0, rows.flatten()).view(len(logits), -1)
    scores, places = (kept if normalises else kept.log_softmax(1)).topk(count)
    return scores, chosen.gather(1, places // BLOCK) * BLOCK + places % BLOCK
