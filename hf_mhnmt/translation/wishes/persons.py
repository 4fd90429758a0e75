"""Context decides the gender of an *it*. It has no say in that of a *he* or a *she*."""

from collections.abc import Iterator, Sequence

import regex

from ...documents.splicing import Sentence
from ...portable.masking import Masked
from ..checks import Fault
from ..searches import Searches
from .wish import Advisor, Wish

PRONOUNS = {"de": {"he": "er", "she": "sie"}, "fr": {"he": "il", "she": "elle"}}
OTHER_PERSON = Fault(1, "")  # enough for the draft to stand

_WORD = regex.compile(r"\w+")


def _words(text: str) -> set[str]:
    return {*_WORD.findall(text.lower())}


class KeepPersons(Wish):
    def __init__(self, pronouns: set[str]) -> None:
        self.pronouns = pronouns

    def hear(self, draft: str) -> None:
        self.pronouns &= _words(draft)

    def faults(self, translation: str) -> list[Fault]:
        return [] if self.pronouns <= _words(translation) else [OTHER_PERSON]


def person_advisor(searches: Searches) -> Advisor | None:
    source, target = searches.languages

    def advise(document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterator[Wish | None]:
        for _, masked in document:
            pronouns = {PRONOUNS[target][word] for word in _words(masked.text) & PRONOUNS[target].keys()}
            yield KeepPersons(pronouns) if pronouns else None

    return advise if source == "en" and target in PRONOUNS else None
