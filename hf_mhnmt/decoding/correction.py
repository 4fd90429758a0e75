"""Revision that keeps a draft's wording: context replaces single tokens, and the drafting model writes the rest."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..errors import InputError
from ..portable.batching import Example
from .revision import check_drafts
from .sentence_states import SentenceStates

CONTEXT_INPUTS = ("draft_ids", "source_context_ids", "target_context_ids")


class Start(NamedTuple):
    """A translation up to its corrected token."""

    example: Example  # without context
    ids: list[int]
    score: float


def revisable_ids(config: Any, tokenizer: Any) -> frozenset[int]:
    tokens = getattr(config, "revisable_tokens", None) or []
    if tokens and config.context_memory != "backbone":
        raise InputError('revisable_tokens is for a model with context_memory="backbone".')
    ids = [tokenizer.convert_tokens_to_ids(token) for token in tokens]
    for token, id_ in zip(tokens, ids, strict=True):
        if id_ in (None, tokenizer.unk_token_id):
            raise InputError(f"revisable_tokens has {token!r}, which is not a token of the model's vocabulary.")
    return frozenset(ids)


def correct_drafts(
    states: SentenceStates,
    examples: Sequence[Example],
    revisable: frozenset[int],
    finish: Callable[[list[Start]], list[list[int]]],
    text_of: Callable[[list[int]], str],
) -> list[list[int]]:
    """Replace each draft's first disputed token, `finish` the sentence, and check what follows that token again."""
    written = [list(example["draft_ids"]) for example in examples]
    settled = dict.fromkeys(range(len(examples)), 0)  # how many tokens stand
    while pending := [index for index in settled if not revisable.isdisjoint(written[index][settled[index] :])]:
        rows = [{**examples[index], "draft_ids": written[index]} for index in pending]
        verdicts, starts = check_drafts(states, rows, states.readings(rows), revisable), {}
        for index, verdict in zip(pending, verdicts.values(), strict=True):
            disputes = [
                (position, token)
                for position, token in verdict.disputes
                if position >= settled[index] and _first_visible(written[index][position:], text_of) in revisable
            ]
            if disputes:
                position, token = disputes[0]
                alone = {name: value for name, value in examples[index].items() if name not in CONTEXT_INPUTS}
                starts[index] = Start(alone, [*written[index][:position], token], verdict.score)
        for (index, start), ids in zip(starts.items(), finish(list(starts.values())), strict=True):
            if ids and _fits(written[index], ids, len(start.ids) - 1, text_of):
                written[index] = ids
        settled = {index: len(start.ids) for index, start in starts.items()}
    return written


def _first_visible(ids: list[int], text_of: Callable[[list[int]], str]) -> int | None:
    """A bare space is a token, and starts other words than "er": it is revisable only with what it starts."""
    return next((id_ for id_ in ids if text_of([id_]).strip()), None)


def _fits(old: list[int], new: list[int], position: int, text_of: Callable[[list[int]], str]) -> bool:
    """The token's word must change. Inside a sentence the next must stay, or it was no pronoun: "la" is an article."""
    is_space = not text_of([old[position]]).strip()
    words = len(text_of(old[: position + 1 + is_space]).split())
    if text_of(old).lower().split()[:words] == text_of(new).lower().split()[:words]:
        return False  # other tokens for the same word
    opens_sentence = not any(map(str.isalnum, text_of(old[:position])))
    return opens_sentence or text_of(old[position:]).split()[1:2] == text_of(new[position:]).split()[1:2]
