"""Context decides the gender of an *it*. It has no say in that of a *he* or a *she*."""

from collections.abc import Iterator, Sequence
from unicodedata import normalize

import regex

from ...documents.splicing import Sentence
from ...portable.masking import Masked
from ..checks import Fault
from ..searches import Searches
from .wish import Advisor, Wish

PRONOUNS = {"de": {"he": "er", "she": "sie"}, "fr": {"he": "il", "she": "elle"}}
OTHER_PERSON = Fault(1, "")  # enough for the draft to stand

_HE_IS = regex.compile(r"(?i)\bhe(?:['’]s| is| was| became| works as| has been| will be)\b")
_WORD = regex.compile(r"\w+")


def _words(text: str) -> set[str]:
    return {*_WORD.findall(text.lower())}


def is_feminine_of(word: str, other: str) -> bool:
    """As Ärztin is of Arzt, and actrice of acteur."""
    word, other = (normalize("NFD", each.lower()).encode("ascii", "ignore").decode() for each in (word, other))
    return len(word) > len(other) >= 3 and word[:3] == other[:3] and word.endswith(("in", "innen", "e", "es"))


class KeepPersons(Wish):
    """`is_of_a_man` if the sentence says what a *he* is."""

    def __init__(self, pronouns: set[str], is_of_a_man: bool) -> None:
        self.pronouns, self.is_of_a_man = pronouns, is_of_a_man
        self.drafted: set[str] = set()

    def hear(self, draft: str) -> None:
        self.drafted = _words(draft)

    def faults(self, translation: str) -> list[Fault]:
        words = _words(translation)
        new, lost = words - self.drafted, self.drafted - words
        is_made_female = self.is_of_a_man and any(is_feminine_of(word, old) for word in new for old in lost)
        return [OTHER_PERSON] * bool(is_made_female or self.pronouns & lost)


def person_advisor(searches: Searches) -> Advisor | None:
    source, target = searches.languages

    def advise(document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterator[Wish | None]:
        for _, masked in document:
            pronouns = {PRONOUNS[target][word] for word in _words(masked.text) & PRONOUNS[target].keys()}
            yield KeepPersons(pronouns, bool(_HE_IS.search(masked.text))) if pronouns else None

    return advise if source == "en" and target in PRONOUNS else None
