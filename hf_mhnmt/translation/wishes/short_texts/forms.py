"""The form that a label, a sound or an order has in the target language."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from ...checks import Fault
from ..memory import UNUSUAL, Example, misuses
from ..wish import Steer, Wish

LEAST_LENGTH = 0.8  # of a label's characters: German and French are seldom shorter than English
FAILURE_LOST = Fault(5, "the translation no longer says that something cannot be done.")

_IMPERATIVE = regex.compile(r"\p{L}+n Sie\b|(?!Assez|Chez|Veuillez)\p{L}+ez\b")
_PREPOSITION = regex.compile(r"(?i)(?<!unable|failed|how) (?:as|at|by|for|from|in|into|on|to|with) ")
_TARGET_PREPOSITION = regex.compile(
    r"(?i)\b(?:als|a[mn]|auf|aus|beim?|durch|für|i[mn]s?|mit|nach|über|um|unter|vo[mn]|zu[mr]?"
    r"|à|aux?|avec|comme|d|dans|des?|depuis|du|en|par|pour|sous|sur|vers)\b"
)
INABILITY = regex.compile(r"(?i)^(?:can(?:not|['’]t)|could(?: not|n['’]t)|unable to)(?= )")
_TARGET_INABILITY = regex.compile(r"(?i)k[aoö]nn|möglich|Lage|impossible|incapable|\bp(?:eu|ouv|u\b)")
_END = regex.compile(r"(?<![\s.,;:…!?])[\s.,;:…!?]*$")


@dataclass
class Short(Wish):
    """It begins and ends as its source does.

    Attributes:
        steers: The first leads the draft, and the others are remedies.
        phrases: The examples that show how its words are translated.
        names: Words that the model read in lower case. If it copies one, that gets its capital back.
    """

    source: str
    steers: Sequence[Steer]
    phrases: Sequence[Example] = ()
    may_be_copied: bool = False
    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.steer = self.steers[0]

    def repaired(self, translation: str) -> str:
        if not (words := without_ending(translation)):
            return translation
        for name in self.names:
            words = regex.sub(rf"\b{name.lower()}\b", name, words)
        first = words[0].upper() if self.source[0].isupper() else words[0]
        return first + words[1:] + self.source.removeprefix(without_ending(self.source))

    def faults(self, translation: str) -> list[Fault]:
        is_copy = translation.lower() == self.source.lower() and not self.may_be_copied
        is_off = any(misuses(self.source, translation, self.phrases))
        return [UNUSUAL] * (is_off + (is_copy or not without_ending(translation)))

    def remedies(self, translation: str, turn: int) -> Sequence[Steer]:
        return () if turn else self.steers[1:]


class Label(Short):
    """A command is an infinitive. The model thinks that it is writing a list, and may drop words or add an item."""

    def faults(self, translation: str) -> list[Fault]:
        flaws = (
            _IMPERATIVE.match(translation),
            any(translation.count(sign) > self.source.count(sign) for sign in ";:"),
            (" " in self.source and len(translation) < LEAST_LENGTH * len(self.source))
            or translation.count("(") < self.source.count("("),
            _PREPOSITION.search(self.source) and not _TARGET_PREPOSITION.search(translation),
        )
        is_command = bool(INABILITY.match(self.source)) and not _TARGET_INABILITY.search(translation)
        return super().faults(translation) + [UNUSUAL for flaw in flaws if flaw] + [FAILURE_LOST] * is_command


def without_ending(text: str) -> str:
    return _END.sub("", text)
