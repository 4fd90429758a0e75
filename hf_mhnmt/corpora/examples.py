"""Windows to the token ids that a model reads."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from ..models.sentence_codec import SentenceCodec
from .windows import Window


def sources_to_draft(windows: Sequence[Window]) -> list[str]:
    """Every window's own sentence, and the context sentences that have no translation."""
    return [
        source
        for window in windows
        for source in (window.source, *(pair.source for pair in window.context if not pair.target))
    ]


def encode_window(window: Window, codec: SentenceCodec, drafts: Mapping[str, str] | None) -> dict[str, Any]:
    """The model's inputs and labels. Without `drafts` they are those of a sentence-level model."""
    context = [] if drafts is None else window.context
    translated = [] if drafts is None else [drafts[window.source], *(t or drafts[s] for s, t in context)]
    input_ids, *source_context = codec.encode_sources([window.source, *(pair.source for pair in context)])
    labels, *targets = codec.encode_targets([window.target, *translated])
    return {
        "input_ids": input_ids,
        "labels": labels,
        "draft_ids": targets[0] if targets else [],
        "source_context_ids": source_context,
        "target_context_ids": targets[1:],
    }


def contested_positions(correct: list[int], rivals: Sequence[list[int]]) -> set[int]:
    """The positions in the correct translation at which some incorrect one departs from it."""
    return {
        position
        for rival in rivals
        for change, start, end, _, _ in SequenceMatcher(None, correct, rival, autojunk=False).get_opcodes()
        if change != "equal"
        for position in range(min(start, len(correct) - 1), min(max(end, start + 1), len(correct)))
    }
