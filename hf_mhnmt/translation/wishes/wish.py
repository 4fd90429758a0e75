"""What a wish can ask of the model, and how it judges the answer. All text here has stand-ins for its literals."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from ...documents.splicing import Sentence
from ...portable.masking import Masked
from ..checks import Fault


class Steer(NamedTuple):
    """A way to lead the model.

    Attributes:
        examples: Sources with their translations. The model reads them before the sentence, as if it had written them.
        rewordings: Each stretch of the source, and what the model reads in its place.
        banned: Words that the model may not write. Of a word that has several tokens, the longest is banned.
        start: What the translation must begin with. The model may go on with its last word.
        alternatives: How many of the search's best translations are judged.
    """

    examples: tuple[tuple[str, str], ...] = ()
    rewordings: tuple[tuple[str, str], ...] = ()
    banned: tuple[str, ...] = ()
    start: str = ""
    alternatives: int = 1


def combined(steers: Iterable[Steer]) -> Steer:
    examples, rewordings, banned, starts, alternatives = zip(Steer(), *steers, strict=True)
    joined = (tuple(dict.fromkeys(chain(*each))) for each in (examples, rewordings, banned))
    return Steer(next(joined), next(joined), next(joined), max(starts, key=len), max(alternatives))


class Wish:
    """One thing that is wanted of one sentence. This one wants nothing.

    Attributes:
        steer: Leads the first draft.
        given: The translation to use, with the literals of its `Sentence`. The model is not asked, and only this wish
            may repair it, when the other sentences have been drafted.
    """

    steer = Steer()
    given: str | None = None

    def hear(self, draft: str) -> None:
        """Every wish hears its first draft before any is asked for faults, so a document's can agree on something."""

    def repaired(self, translation: str) -> str:
        """With what can be put right by rule. It is applied before `faults`, perhaps more than once."""
        return translation

    def faults(self, translation: str) -> Iterable[Fault]:
        return ()

    def remedies(self, translation: str, turn: int) -> Sequence[Steer]:
        """For the best translation so far, which has faults. Each turn's take the place of `steer`, and all are tried.

        The one with the fewest faults wins, and among equals the one that the model finds likeliest.
        """
        return ()

    def variants(self, translation: str, found: str) -> Iterable[str]:
        """More texts to judge, made of the best `translation` so far and what a remedy `found`, or itself again."""
        return ()

    def last_resort(self, translation: str) -> str:
        """For a translation that still has faults when all is tried. Its warnings stand unless this mends them."""
        return translation


class Advisor(Protocol):
    def __call__(self, document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterable[Wish | None]:
        """A wish for each sentence. A long document comes in pieces, and each after the first `goes_on`."""
