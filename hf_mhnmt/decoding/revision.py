"""Check drafts against their context in one parallel pass, so that only what it disputes is searched again."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..models.batching import Example
from .packed_model import Reading
from .sentence_states import SentenceStates, decoder_inputs, draft_of

# Context disputes a token if it puts the token so much further behind the best one, in log-probability.
DISPUTE = 1.0


class Verdict(NamedTuple):
    agreed: int  # how many of the draft's first tokens stand
    score: float  # their log-probability
    disputes: tuple[tuple[int, int], ...]  # each one's position, and the token that context prefers there


def check_drafts(
    states: SentenceStates, examples: Sequence[Example], readings: Sequence[Reading]
) -> dict[int, Verdict]:
    """By example. A token is compared with the rivals that it had in the first pass, not with the whole vocabulary."""
    drafts = {index: draft_of(example) for index, example in enumerate(examples) if example.get("draft_ids")}
    if not (drafts and states.are_the_backbones):
        return {}
    model, verdicts = states.model, {}
    inputs = [readings[index]._replace(ids=decoder_inputs(pair.target, model.config)) for index, pair in drafts.items()]
    found = zip(model.decoder.read(inputs), states.rivals(list(drafts.values())), strict=True)
    for (index, draft), ((last, _), rivals) in zip(drafts.items(), found, strict=True):
        written = torch.tensor(draft.target, device=last.device)[:, None]
        # A token that was not even a rival is held to have been level with the last of them.
        is_rival = rivals.tokens == written
        before = rivals.scores.where(is_rival, rivals.scores[:, -1:]).amax(1) - rivals.scores[:, 0]
        logits = model.logits_of(last[0], torch.cat([written, rivals.tokens], 1))
        logits[:, 1:].masked_fill_(is_rival, -torch.inf)
        best, places = logits.max(1)
        positions = (logits[:, 0] - best < before - DISPUTE).nonzero()[:, 0]
        disputes = tuple(zip(positions.tolist(), rivals.tokens[positions, places[positions] - 1].tolist(), strict=True))
        agreed = disputes[0][0] if disputes else len(written)
        verdicts[index] = Verdict(agreed, float(logits[:agreed].log_softmax(1)[:, 0].sum()), disputes)
    return verdicts
