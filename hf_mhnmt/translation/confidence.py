"""How likely a translation is to be right in meaning, from what its search and its checks saw anyway."""

import math
from typing import Any

from .cases import Attempt

LOW = 0.7  # about a fifth of mixed text falls below this

# A logistic regression on the default model's German. docs/confidence.md says how it was fitted.
BIAS = 1.21
PER_SURPRISE = -1.10
PER_SURPRISE_OF_WORST_WORDS = -1.49
PER_GROWTH = 0.77
WORST_WORDS = 3
LEAST_GROWTH, MOST_GROWTH = -0.3, 0.4
KEPT_PER_FAULT_WEIGHT = 0.8  # set by hand, so that a sentence with a warning is low

_WORD_STARTS = "▁Ġ"  # SentencePiece's and byte-level BPE's


def confidence(attempt: Attempt, tokenizer: Any) -> float:
    """From 0 to 1. One wrong word spoils a sentence, however sure the model was of the others."""
    chosen = attempt.hypothesis.chosen
    tokens = tokenizer.convert_ids_to_tokens([id_ for id_, _ in chosen])
    surprises = [-log_prob for _, log_prob in chosen]
    words = [0.0]
    for token, surprise in zip(tokens, surprises, strict=True):
        words += [words.pop() + surprise] if _continues_a_word(token) else [surprise]
    growth = math.log(max(1, len(attempt.hypothesis.text)) / len(attempt.masked.text))
    log_odds = (
        BIAS
        + PER_SURPRISE * math.log(0.02 + sum(surprises) / max(1, len(surprises)))
        + PER_SURPRISE_OF_WORST_WORDS * math.log(0.1 + sum(sorted(words)[-WORST_WORDS:]))
        + PER_GROWTH * min(max(growth, LEAST_GROWTH), MOST_GROWTH)
    )
    return round(KEPT_PER_FAULT_WEIGHT**attempt.weight / (1 + math.exp(-log_odds)), 2)


def _continues_a_word(token: str | None) -> bool:
    return bool(token and token[0].isalpha() and token[0] not in _WORD_STARTS)
