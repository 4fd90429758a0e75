"""Check drafts against their context in one parallel pass, so that only what it disputes is searched again."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..models.batching import Example
from .packed_model import Reading
from .sentence_states import SentenceStates, decoder_inputs, draft_of

# Context disputes a token if a rival is ahead of it, and has gained so much log-probability on it. Near ties stay.
DISPUTE = 2.0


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
        logits = model.logits_of(last[0], torch.cat([written, rivals.tokens], 1))
        # A token that was not even a rival is held to have been level with the last of them.
        is_written = rivals.tokens == written
        before = rivals.scores - rivals.scores.where(is_written, rivals.scores[:, -1:]).amax(1, keepdim=True)
        logits[:, 1:].masked_fill_(is_written, -torch.inf)
        now = logits[:, 1:] - logits[:, :1]
        lead, places = now.where(now - before > DISPUTE, 0).max(1)
        positions = (lead > 0).nonzero()[:, 0]
        disputes = tuple(zip(positions.tolist(), rivals.tokens[positions, places[positions]].tolist(), strict=True))
        agreed = disputes[0][0] if disputes else len(written)
        verdicts[index] = Verdict(agreed, float(logits[:agreed].log_softmax(1)[:, 0].sum()), disputes)
    return verdicts
