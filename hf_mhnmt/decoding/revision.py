"""Check drafts against their context in one parallel pass, so that only what it disputes is searched again."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..portable.batching import Example
from .candidates import best_tokens
from .packed_model import Reading
from .sentence_states import SentenceStates, decoder_inputs, draft_of
from .settings import SearchSettings

# Context disputes a token if a rival is ahead of it, and has gained so much log-probability on it. Near ties stay.
DISPUTE = 1.0
# A token so far behind in the first pass comes from tokenising the draft's text again, and is left alone.
FAR_BEHIND = 1.5
_ANY_TOKEN = SearchSettings(decoder_start_token_id=0)


class Verdict(NamedTuple):
    agreed: int  # how many of the draft's first tokens stand
    log_probs: list[float]  # of each of them
    disputes: tuple[tuple[int, int], ...]  # each one's position, and the token that context prefers there


def check_drafts(
    states: SentenceStates, examples: Sequence[Example], readings: Sequence[Reading]
) -> dict[int, Verdict]:
    """By example. A token is compared with its rivals from the first pass, and with context's favourite."""
    drafts = {index: draft_of(example) for index, example in enumerate(examples) if example.get("draft_ids")}
    if not (drafts and states.are_the_backbones):
        return {}
    model, verdicts = states.model, {}
    inputs = [readings[index]._replace(ids=decoder_inputs(pair.target, model.config)) for index, pair in drafts.items()]
    lasts = [found.last[0] for found in model.decoder.read(inputs)]
    # What context likes best need not have been a rival in the first pass.
    rows = torch.cat(lasts)
    favourites = best_tokens(model, rows, rows[:, :0], 1, _ANY_TOKEN, exact=False)[1].split(list(map(len, lasts)))
    found = zip(lasts, favourites, states.rivals(list(drafts.values())), strict=True)
    for (index, draft), (last, favourite, rivals) in zip(drafts.items(), found, strict=True):
        tokens = torch.cat([torch.tensor(draft.target, device=last.device)[:, None], favourite, rivals.tokens], 1)
        logits = model.logits_of(last, tokens)
        # A token that was not even a rival is held to have been level with the last of them.
        same = tokens[:, :, None] == rivals.tokens[:, None]
        scores = rivals.scores[:, None].where(same, rivals.scores[:, None, -1:]).amax(2)
        logits[:, 1:].masked_fill_(tokens[:, 1:] == tokens[:, :1], -torch.inf)
        now, before = logits[:, 1:] - logits[:, :1], scores[:, 1:] - scores[:, :1]
        disputed = (now - before > DISPUTE) & (before <= FAR_BEHIND)
        lead, places = now.where(disputed, 0).max(1)
        positions = (lead > 0).nonzero()[:, 0]
        disputes = tuple(zip(positions.tolist(), tokens[positions, places[positions] + 1].tolist(), strict=True))
        agreed = disputes[0][0] if disputes else len(tokens)
        verdicts[index] = Verdict(agreed, logits[:agreed].log_softmax(1)[:, 0].tolist(), disputes)
    return verdicts
