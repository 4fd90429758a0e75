"""Windows to the token ids that a model reads."""

from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from ..portable.sentence_codec import SentenceCodec
from .windows import Window


def sources_to_draft(windows: Sequence[Window], own: bool = True) -> list[str]:
    """Every window's `own` sentence, and the context sentences that have no translation."""
    untranslated = [pair.source for window in windows for pair in window.context if not pair.target]
    return [window.source for window in windows if own] + untranslated


def encode_windows(
    windows: Sequence[Window], codec: SentenceCodec, drafts: Mapping[str, str] | None, own: bool = True
) -> list[dict[str, Any]]:
    """The model's inputs and labels. Without `drafts` they are those of a sentence-level model.

    `own` says whether the model reads the draft of the sentence itself.
    """
    sources: list[list[str]] = [[] for _ in windows]
    targets = [[window.target] for window in windows]
    if drafts is not None:
        for window, source, target in zip(windows, sources, targets, strict=True):
            source += [pair.source for pair in window.context]
            target += [drafts[window.source] if own else ""]
            target += [pair.target or drafts[pair.source] for pair in window.context]
    return [
        {
            **inputs,
            "labels": target[0],
            "draft_ids": target[1] if own and drafts is not None else [],
            "source_context_ids": source,
            "target_context_ids": target[2:],
        }
        for inputs, source, target in zip(
            codec.source_inputs([window.source for window in windows]),
            encode_groups(codec.encode_sources, sources),
            encode_groups(codec.encode_targets, targets),
            strict=True,
        )
    ]


def encode_groups(
    encode: Callable[[list[str]], list[list[int]]], groups: Sequence[Sequence[str]]
) -> list[list[list[int]]]:
    """Tokenise groups of sentences in one call, and each distinct sentence once."""
    distinct = list(dict.fromkeys(sentence for group in groups for sentence in group))
    ids = dict(zip(distinct, encode(distinct), strict=True))
    return [[ids[sentence] for sentence in group] for group in groups]


def contested_positions(correct: list[int], rivals: Sequence[list[int]]) -> set[int]:
    """The positions in the correct translation at which some incorrect one departs from it."""
    return {
        position
        for rival in rivals
        for change, start, end, _, _ in SequenceMatcher(None, correct, rival, autojunk=False).get_opcodes()
        if change != "equal"
        for position in range(min(start, len(correct) - 1), min(max(end, start + 1), len(correct)))
    }
