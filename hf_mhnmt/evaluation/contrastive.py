"""Does the model prefer the correct translation to ones that differ only in what the context decides?"""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ..corpora.examples import encode_groups, sources_to_draft
from ..corpora.records import ContrastiveExample
from ..corpora.windows import Window, contrastive_window
from ..distributed import map_by_length
from ..portable import guidance
from ..portable.sentence_decoder import DEFAULT_BATCH_SIZE, SentenceDecoder
from ..portable.two_pass import Observer, context_inputs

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
    size = decoder.window if context else 0
    windows = [contrastive_window(example, size) for example in examples]
    own_draft = context and getattr(decoder.model.config, "draft_attention", False)
    sources = list(dict.fromkeys(sources_to_draft(windows, own_draft)))
    observer.begin("drafting", len(sources))
    drafts = decoder.draft(sources, observer.advance)

    def prefers_correct(windows: list[Window]) -> list[bool]:
        inputs = decoder.codec.source_inputs([window.source for window in windows])
        for row, window in zip(inputs, windows if context and decoder.revises else (), strict=False):
            earlier = [(pair.source, pair.target or drafts[pair.source]) for pair in window.context]
            row |= context_inputs(decoder, window.source, drafts[window.source] if own_draft else None, earlier)
        return _prefers_correct(decoder, windows, inputs, observer)

    controlled = context and decoder.revises and len(windows) > 1
    return Outcomes(prefers_correct(windows), prefers_correct(swap_contexts(windows)) if controlled else None)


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


def _prefers_correct(
    decoder: SentenceDecoder, windows: list[Window], inputs: list[dict[str, Any]], observer: Observer
) -> list[bool]:
    candidates = encode_groups(decoder.codec.encode_targets, [[w.target, *w.incorrect] for w in windows])

    def score(indices: list[int]) -> list[list[float]]:
        return candidate_scores(decoder, [inputs[index] for index in indices], [candidates[index] for index in indices])

    observer.begin("scoring", len(windows))
    size = min(decoder.batch_size, DEFAULT_BATCH_SIZE)
    scores = map_by_length(score, range(len(windows)), lambda i: len(candidates[i][0]), size, observer.advance)
    # Candidates that tokenise alike are a tie, whatever rounding says.
    return [found[0] > max(found[1:]) and ids[0] not in ids[1:] for found, ids in zip(scores, candidates, strict=True)]


def candidate_scores(
    decoder: SentenceDecoder, inputs: list[dict[str, Any]], candidates: list[list[list[int]]]
) -> list[list[float]]:
    """The summed log-probability of each input's candidates, under the distribution that revises drafts."""
    rows = [row | {"labels": ids} for row, group in zip(inputs, candidates, strict=True) for ids in group]
    labels = [row["labels"] for row in rows]
    if decoder.guidance and any(row.get("source_context_ids") for row in rows):
        scores = (scored.score for scored in guidance.score(decoder, rows, labels))
    else:
        scores = (
            float(found[range(len(ids)), ids].sum()) for found, ids in zip(decoder.read(rows), labels, strict=True)
        )
    return [[next(scores) for _ in group] for group in candidates]
