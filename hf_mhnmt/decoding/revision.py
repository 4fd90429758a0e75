"""Check drafts against their context in one parallel pass, so that only the rest of a disputed one is searched again."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from .packed_model import PackedModel, Reading
from .sentence_states import Known, decoder_inputs

# Context disputes a token if it puts the token so much further behind the best one, in log-probability.
DISPUTE = 0.5


class Verdict(NamedTuple):
    agreed: int  # how many of the draft's first tokens stand
    score: float  # their log-probability


def check_drafts(
    model: PackedModel, readings: Sequence[Reading], drafts: Sequence[Sequence[int]], known: Sequence[Known]
) -> list[Verdict]:
    """A draft's token is compared with the rivals that it had in the first pass, rather than with the whole vocabulary."""
    inputs = [r._replace(ids=decoder_inputs(draft, model.config)) for r, draft in zip(readings, drafts, strict=True)]
    verdicts = []
    for states, draft, first in zip(model.decoder.read(inputs), drafts, known, strict=True):
        assert first.rivals is not None and first.rival_scores is not None
        written = first.rivals == torch.tensor(draft, device=first.rivals.device)[:, None]
        scores = model.logits_of(states.last[0], first.rivals).log_softmax(1)
        now, before = (((s - s.amax(1, keepdim=True)).where(written, 0)).sum(1) for s in (scores, first.rival_scores))
        agreed = int((now >= before - DISPUTE).cumprod(0).sum())
        verdicts.append(Verdict(agreed, float(scores.where(written, 0)[:agreed].sum())))
    return verdicts
