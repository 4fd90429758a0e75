"""Does the model prefer the correct translation to ones that differ only in what the context decides?"""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from ..corpora.examples import encode_groups, encode_windows, sources_to_draft
from ..corpora.records import ContrastiveExample
from ..corpora.windows import Window, contrastive_window
from ..decoding.decoder import TunedDecoder
from ..distributed import map_by_length
from ..portable.batching import pad_batch
from ..portable.sentence_decoder import DEFAULT_BATCH_SIZE, SentenceDecoder
from ..portable.two_pass import Observer, reads_context

RESAMPLES = 1000


class Outcomes(NamedTuple):
    """For each example, whether the correct translation scored highest. A tie is wrong."""

    right: list[bool]
    right_with_wrong_context: list[bool] | None

    def by_metric(self) -> dict[str, list[int]]:
        kinds = zip(("accuracy", "wrong_context_accuracy"), self, strict=True)
        return {name: list(map(int, found)) for name, found in kinds if found}


def contrastive_outcomes(
    decoder: SentenceDecoder, examples: Sequence[ContrastiveExample], context: bool, observer: Observer
) -> Outcomes:
    """A context model reads the example's reference context and its own draft, which is the same for all candidates.

    It is then scored again with another example's context, to show what context did not earn.
    """
    context = context and reads_context(decoder.model.config)
    windows = [contrastive_window(example, decoder.model.config.window if context else 0) for example in examples]
    drafts = _drafts(decoder, windows, observer) if context else None
    right = _prefers_correct(decoder, windows, drafts, observer)
    controlled = context and len(windows) > 1
    return Outcomes(right, _prefers_correct(decoder, swap_contexts(windows), drafts, observer) if controlled else None)


def accuracy_scores(outcomes: Outcomes, examples: Sequence[ContrastiveExample]) -> dict[str, Any]:
    """`accuracy` and `wrong_context_accuracy` from 0 to 1, overall and under `categories`."""
    kinds = outcomes.by_metric()

    def scores(indices: Sequence[int]) -> dict[str, Any]:
        means = {name: fmean(found[index] for index in indices) for name, found in kinds.items()}
        return means | {"examples": len(indices)}

    names = sorted({example.category for example in examples if example.category is not None})
    categories = {name: scores([i for i, example in enumerate(examples) if example.category == name]) for name in names}
    return scores(range(len(examples))) | {"categories": categories}


def paired_p_value(first: Sequence[bool], second: Sequence[bool]) -> float:
    """Two-sided paired bootstrap: how often resampling moves the difference by as much as its own size."""
    gains = np.array(first, dtype=int) - np.array(second, dtype=int)
    rng = np.random.default_rng(0)
    moved = sum(abs(rng.choice(gains, len(gains)).sum() - gains.sum()) >= abs(gains.sum()) for _ in range(RESAMPLES))
    return float(moved + 1) / (RESAMPLES + 1)


def swap_contexts(windows: Sequence[Window]) -> list[Window]:
    """Give every window another's context, by one fixed random cycle."""
    order = random.Random(0).sample(range(len(windows)), len(windows))
    donors = dict(zip(order, order[1:] + order[:1], strict=True))
    return [window._replace(context=windows[donors[index]].context) for index, window in enumerate(windows)]


def _drafts(decoder: SentenceDecoder, windows: list[Window], observer: Observer) -> dict[str, str]:
    sources = list(dict.fromkeys(sources_to_draft(windows)))
    observer.begin("drafting", len(sources))
    return decoder.draft(sources, observer.advance)


def _prefers_correct(
    decoder: SentenceDecoder, windows: list[Window], drafts: dict[str, str] | None, observer: Observer
) -> list[bool]:
    inputs = encode_windows(windows, decoder.codec, drafts)
    candidates = encode_groups(decoder.codec.encode_targets, [[w.target, *w.incorrect] for w in windows])

    def score(indices: list[int]) -> list[list[float]]:
        return candidate_scores(decoder, [inputs[index] for index in indices], [candidates[index] for index in indices])

    observer.begin("scoring", len(windows))
    size = min(decoder.batch_size, DEFAULT_BATCH_SIZE)
    scores = map_by_length(score, range(len(windows)), lambda i: len(candidates[i][0]), size, observer.advance)
    # Candidates that tokenise alike are a tie, whatever rounding says.
    return [found[0] > max(found[1:]) and ids[0] not in ids[1:] for found, ids in zip(scores, candidates, strict=True)]


@torch.inference_mode()
def candidate_scores(
    decoder: SentenceDecoder, inputs: list[dict[str, Any]], candidates: list[list[list[int]]]
) -> list[list[float]]:
    """The summed log-probability of each input's candidates. An input is encoded once for all of them."""
    if isinstance(decoder, TunedDecoder) and decoder.settings:
        return decoder.log_probabilities(inputs, candidates)
    model, pad = decoder.model, decoder.codec.tokenizer.pad_token_id or 0
    batch = {name: tensor.to(model.device) for name, tensor in pad_batch(inputs, pad).items() if name != "labels"}
    encoded = (getattr(model, "encode", None) or model.get_encoder())(**batch)

    # The candidates are laid out as beams are, so every input needs as many.
    width = max(map(len, candidates))
    rows = [{"labels": ids} for group in candidates for ids in group + group[:1] * (width - len(group))]
    labels = pad_batch(rows, pad)["labels"].to(model.device)
    encoded["last_hidden_state"] = encoded["last_hidden_state"].repeat_interleave(width, 0)
    names = ["attention_mask", *decoder.codec.language_ids]
    repeated = {name: batch[name].repeat_interleave(width, 0) for name in names}
    logits = model(encoder_outputs=encoded, labels=labels, **repeated).logits
    losses = nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
    scores = (-losses.view(len(candidates), width, -1).sum(-1)).tolist()
    return [found[: len(group)] for found, group in zip(scores, candidates, strict=True)]
