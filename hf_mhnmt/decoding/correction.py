"""Revision that keeps a draft's wording: context replaces single tokens, and the drafting model writes the rest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ..portable.batching import Example
from .revision import check_drafts
from .sentence_states import SentenceStates

CONTEXT_INPUTS = ("draft_ids", "source_context_ids", "target_context_ids")


class Start(NamedTuple):
    """A translation up to its corrected token."""

    example: Example  # without context
    ids: list[int]
    score: float


class Revisable(Protocol):
    """Which exchanges of tokens are allowed."""

    @property
    def ids(self) -> frozenset[int]: ...

    def may_change(self, ids: list[int], position: int) -> bool: ...

    def accepts(self, old: list[int], new: list[int], position: int) -> bool: ...


def correct_drafts(
    states: SentenceStates,
    examples: Sequence[Example],
    revisable: Revisable,
    finish: Callable[[list[Start]], list[list[int]]],
) -> list[list[int]]:
    """Replace each draft's first disputed token, `finish` the sentence, and check what follows that token again."""
    written = [list(example["draft_ids"]) for example in examples]
    settled = dict.fromkeys(range(len(examples)), 0)  # how many tokens stand
    while pending := [index for index in settled if not revisable.ids.isdisjoint(written[index][settled[index] :])]:
        rows = [{**examples[index], "draft_ids": written[index]} for index in pending]
        verdicts, starts = check_drafts(states, rows, states.readings(rows), revisable.ids), {}
        for index, verdict in zip(pending, verdicts.values(), strict=True):
            disputes = [
                (position, token)
                for position, token in verdict.disputes
                if position >= settled[index] and revisable.may_change(written[index], position)
            ]
            if disputes:
                position, token = disputes[0]
                alone = {name: value for name, value in examples[index].items() if name not in CONTEXT_INPUTS}
                starts[index] = Start(alone, [*written[index][:position], token], verdict.score)
        for (index, start), ids in zip(starts.items(), finish(list(starts.values())), strict=True):
            if ids and revisable.accepts(written[index], ids, len(start.ids) - 1):
                written[index] = ids
        settled = {index: len(start.ids) for index, start in starts.items()}
    return written
