"""Find a sentence's facts, and wish for a translation that keeps them."""

from collections.abc import Iterator, Sequence
from itertools import count

import regex

from ....documents.splicing import Sentence
from ....portable.masking import Masked
from ...checks import Fault
from ...searches import Searches
from ..wish import Steer, Wish
from .clock import without_times
from .dates import dates_in
from .fact import Fact
from .names import names_in
from .notation import notation_of
from .numbers import CHECKED_FULLY, numbers_in
from .opposites import Judge, opposites_in
from .units import units_in

ALTERNATIVES = 4


class KeepFacts(Wish):
    """The first draft is not steered, so a sentence that the model gets right is left as it is."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts = facts
        self._troubled: dict[Fact, None] = {}

    def hear(self, draft: str) -> None:
        for fact in self.facts:
            fact.hear(draft)

    def repaired(self, translation: str) -> str:
        for fact in self._troubled:
            if fact.stand_in:
                stand_in, original = fact.stand_in
                translation = regex.sub(rf"(?<!\d){stand_in}(?!\d)", original, translation)
        for fact in self.facts:
            translation = fact.repaired(translation)
        return translation

    def faults(self, translation: str) -> list[Fault]:
        return list(dict.fromkeys(fact.fault for fact in self._lost(translation)))

    def remedies(self, translation: str, turn: int) -> list[Steer]:
        """Each turn has a plainer wording of all that has been lost so far."""
        self._troubled |= dict.fromkeys(self._lost(translation))
        reworded = [fact for fact in self._troubled if fact.plainer]
        if turn and all(len(fact.plainer) <= turn for fact in reworded):
            return []
        rewordings = tuple((fact.said, fact.plainer[min(turn, len(fact.plainer) - 1)]) for fact in reworded)
        return [Steer(rewordings=rewordings, alternatives=ALTERNATIVES)]

    def last_resort(self, translation: str) -> str:
        for fact in self._lost(translation):
            translation = fact.last_resort(translation)
        return translation

    def _lost(self, translation: str) -> list[Fact]:
        return [fact for fact in self.facts if not fact.is_kept(translation)]


class FactFinder:
    """The facts that rules can check. Between other languages than English and German or French, only numbers."""

    def __init__(self, languages: tuple[str, str]) -> None:
        self.languages = languages
        self.is_thorough = languages[0] == "en" and languages[1] in CHECKED_FULLY
        self.surnames: set[str] = set()

    def __call__(self, text: str) -> list[Fact]:
        source, target = map(notation_of, self.languages)
        facts, rest = without_times(text, target) if source.language == "en" else ([], text)
        facts += numbers_in(rest, source, target, (str(n) for n in count(731) if str(n) not in text))
        if self.is_thorough:
            facts += units_in(text, target)
            facts += dates_in(text, target.language)
            facts += names_in(text, self.surnames)
        return facts


class FactAdvisor:
    def __init__(self, searches: Searches) -> None:
        self.find, self.judge = FactFinder(searches.languages), Judge(searches)
        self.asks_model = self.find.is_thorough and searches.options.retries and not searches.decoder.codec.graphs

    def __call__(self, document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterator[Wish | None]:
        if not goes_on:
            self.find.surnames.clear()
        for _, masked in document:
            facts = self.find(masked.without_stand_ins(masked.text))
            if self.asks_model:
                facts += opposites_in(masked.text, self.judge)
            yield KeepFacts(facts) if facts else None
