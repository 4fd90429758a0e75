"""A sentence on its way through the model, with the best attempt at it so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..documents.splicing import Sentence
from ..portable.masking import Masked
from ..portable.sentence_decoder import Hypothesis
from ..portable.two_pass import Passes
from ..prose.spans import has_words
from .capitals import Calmed
from .checks import Fault
from .wishes.steering import Request


class Attempt(NamedTuple):
    masked: Masked
    hypothesis: Hypothesis
    faults: list[Fault]

    @property
    def weight(self) -> int:
        return sum(fault.weight for fault in self.faults)


@dataclass
class Case:
    """A sentence that the model is shown."""

    sentence: Sentence
    calmed: Calmed
    request: Request
    passes: Passes
    earlier: Sequence[Passes]
    expected: Sequence[str] = ()  # words, of which a retry must have one
    best: Attempt = field(init=False)
    asked: set[tuple[bool, tuple[str, ...]]] = field(init=False)

    def __post_init__(self) -> None:
        self.best, self.asked = self.attempt(self.masked, [self.passes]), {(False, (self.masked.text,))}

    @property
    def masked(self) -> Masked:
        return self.request.masked

    def attempt(self, masked: Masked, pieces: Sequence[Passes]) -> Attempt:
        """The revision, unless the draft has fewer faults."""
        final = Attempt(masked, *self.request.judged(_joined([each.final[0] for each in pieces]), masked))
        if not final.faults:
            return final
        draft = Attempt(masked, *self.request.judged(_joined([each.draft[0] for each in pieces]), masked))
        return min(final, draft, key=lambda attempt: attempt.weight)


def is_readable(masked: Masked) -> bool:
    """Not if it is all in another script, of which a vocabulary may have the odd letter."""
    left = masked.without_stand_ins(masked.text)
    return has_words(left) and (len(masked.hidden) < 4 or letters("".join(masked.hidden.values())) < 4 * letters(left))


def letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _joined(hypotheses: Sequence[Hypothesis]) -> Hypothesis:
    texts, ids, unfinished = zip(*((each.text, each.ids, each.unfinished) for each in hypotheses), strict=True)
    ids = tuple(id_ for each in ids for id_ in each)
    chosen = [token for each in hypotheses for token in each.chosen]
    return Hypothesis(" ".join(texts), list(ids), any(unfinished), chosen)
