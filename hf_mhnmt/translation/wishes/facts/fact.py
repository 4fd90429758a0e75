"""One thing that a sentence states, and the ways to get it back."""

from collections.abc import Iterable, Sequence

import regex

from ...checks import Fault

Rewording = tuple[str, str]


class Fact:
    """
    Attributes:
        said: As the source has it.
        plainer: What the model may read in its place, the most natural first.
        stand_in: The one of those that the model is meant to copy, and what then replaces it.
    """

    plainer: Sequence[str] = ()
    stand_in: Rewording | None = None

    def __init__(self, said: str) -> None:
        self.said = said

    @property
    def fault(self) -> Fault:
        return Fault(4, f'the translation changes or lacks "{self.said}".')

    def is_kept(self, translation: str) -> bool:
        raise NotImplementedError

    def hear(self, draft: str) -> None: ...

    def repaired(self, translation: str) -> str:
        return translation

    def last_resort(self, translation: str) -> str:
        return translation


def any_of(words: Iterable[str]) -> str:
    """A pattern in which the longest word wins."""
    return "|".join(regex.escape(word, literal_spaces=True) for word in sorted({*words}, key=lambda w: (-len(w), w)))


def replaced(text: str, span: tuple[int, int], new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]
