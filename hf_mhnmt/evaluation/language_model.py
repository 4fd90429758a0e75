"""Perplexity and bits per character of a language model on a text, alone or against a baseline."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.data import default_collate
from tqdm import tqdm

from ..corpora.running_text.reading import read_text
from ..corpora.running_text.segments import Segments
from ..corpora.running_text.vocabulary import Tokens, encode
from ..distributed import is_main_process, map_by_length
from ..errors import InputError
from .contrastive import paired_p_value

TOKENS_A_BATCH = 2048
FEWEST_BLOCKS, MOST_BLOCKS, TOKENS_A_BLOCK = 20, 1000, 200


def evaluate_text(
    models: Sequence[tuple[Any, Any]],
    name: str,
    encoding: str | None = None,
    batch_size: int | None = None,
    per_block: bool = False,
) -> dict[str, Any]:
    """The scores of the first model and tokenizer. A second's go under `baseline`, and a bootstrap under `p_values`."""
    config, other = models[0][0].config, models[-1][0].config
    if config.unit != other.unit:
        raise InputError(f"A {config.unit}-level model cannot be compared with a {other.unit}-level baseline.")
    text = read_text(name, config.unit, encoding)
    texts = [encode(text, tokenizer, config.unit) for _, tokenizer in models]
    if len(models) > 1:
        _check_comparable(texts[0], texts[1], name)
    losses, results = [], []
    for (model, _), tokens in zip(models, texts, strict=True):
        losses.append(token_losses(model, tokens.ids, batch_size, progress=True))
        blocks = {"per_sentence": {"loss": block_losses(losses[-1])}} if per_block else {}
        results.append(summary(losses[-1], tokens, model.config) | blocks)
    if len(models) == 1:
        return results[0]
    return results[0] | {"baseline": results[1], "p_values": {metric_of(config): paired_block_p_value(*losses)}}


def metric_of(config: Any) -> str:
    return "perplexity" if config.unit == "word" else "bits_per_character"


@torch.no_grad()
def token_losses(model: Any, ids: np.ndarray, batch_size: int | None = None, progress: bool = False) -> np.ndarray:
    """Each token's loss in nats, which does not depend on `batch_size`. Every process must call this."""
    config, memory = model.config, None
    segments = Segments(ids, config.bos_token_id, config.segment_length)

    def score(indices: list[int]) -> list[np.ndarray]:
        nonlocal memory
        batch = default_collate([segments[index] for index in indices])
        outputs = model(batch["input_ids"].to(model.device), use_cache=False, memory=memory, use_memory=True)
        memory, targets = outputs.memory, batch["shift_labels"].to(outputs.logits.device)
        losses = nn.functional.cross_entropy(outputs.logits.flatten(0, 1).float(), targets.flatten(), reduction="none")
        return list(losses.view_as(targets).cpu().numpy())

    model.eval()
    indices, losses = range(len(segments)), []
    quiet, interval = not (progress and is_main_process()), 0.1 if sys.stderr.isatty() else 10
    with tqdm(total=len(segments), desc="scoring", unit=" segments", mininterval=interval, disable=quiet) as bar:
        if config.has_memory:  # each segment needs the one before it
            for index in indices:
                losses += score([index])
                bar.update()
        else:
            size = batch_size or max(1, TOKENS_A_BATCH // segments.length)
            losses = map_by_length(score, indices, lambda _: segments.length, size, bar.update)
    return np.concatenate(losses)[: len(ids)].astype(np.float64)


def mean_scores(losses: np.ndarray, config: Any) -> dict[str, float]:
    loss, metric = float(losses.mean()), metric_of(config)
    return {metric: float(np.exp(loss)) if metric == "perplexity" else loss / math.log(2), "loss": loss}


def summary(losses: np.ndarray, tokens: Tokens, config: Any) -> dict[str, Any]:
    memory = f"|memory:{config.memory_length}|clamp:{config.max_distance or 'no'}" if config.has_memory else ""
    return {
        **mean_scores(losses, config),
        "tokens": len(losses),
        "unknown_tokens": int(tokens.unknown.sum()),
        "signatures": {metric_of(config): f"unit:{config.unit}|segment:{config.segment_length}{memory}"},
    }


def _check_comparable(first: Tokens, second: Tokens, name: str) -> None:
    if not np.array_equal(first.unknown, second.unknown):
        raise InputError(
            f"The two models know different tokens of {name} ({first.unknown.sum():,} and {second.unknown.sum():,} are "
            "unknown), so their scores cannot be compared. Train both with the same text and model.vocab_size."
        )
    if len(first.ids) < FEWEST_BLOCKS:
        raise InputError(f"{name} has {len(first.ids)} tokens, and a paired bootstrap needs {FEWEST_BLOCKS} or more.")


def block_losses(losses: np.ndarray) -> list[tuple[int, float]]:
    """The size and summed loss of blocks of adjacent tokens, since the losses of neighbours are not independent."""
    count = min(max(len(losses) // TOKENS_A_BLOCK, FEWEST_BLOCKS), MOST_BLOCKS, len(losses))
    return [(len(block), round(float(block.sum()), 6)) for block in np.array_split(losses, count)]


def paired_block_p_value(first: np.ndarray, second: np.ndarray) -> float:
    def millionths(losses: np.ndarray) -> Any:  # the test counts in whole numbers
        return [round(loss * 1e6) for _, loss in block_losses(losses)]

    return paired_p_value(millionths(first), millionths(second))
