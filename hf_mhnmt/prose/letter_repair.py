"""Put back the letters that a model could not write."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from .spelling import UNKNOWN, Spelling, shipped_spelling, starts_sentence

# A model without the ligature writes either the unknown token or the two letters.
LIGATURES = {"fr": {"oe": "œ", "Oe": "Œ", "OE": "Œ"}}
# The share of the probability that a reading needs. Below it, a warning serves the reader better than a guess.
CONFIDENCE = 0.6
FOREIGN_CONFIDENCE = 0.95
REACH = 16  # the characters that are read on each side


class LetterRepair:
    """For one language and one vocabulary. Nothing is loaded until a text needs it.

    Args:
        lacking: Picks, from some runs of characters, those for which the model writes one unknown token.
    """

    def __init__(self, language: str, lacking: Callable[[Sequence[str]], list[str]]) -> None:
        self.language = language
        self.lacking = lacking

    def __call__(self, text: str) -> str:
        """`text` with each U+FFFD that can be told from its surroundings filled in, and its ligatures joined."""
        return self._join(self._fill(text))

    @property
    def _spelling(self) -> Spelling | None:
        return shipped_spelling(self.language)

    @cached_property
    def _candidates(self) -> list[str]:
        return self.lacking(self._spelling.special_characters()) if self._spelling else []

    @cached_property
    def _ligatures(self) -> dict[str, str]:
        return {pair: joined for pair, joined in LIGATURES.get(self.language, {}).items() if self.lacking([joined])}

    def _fill(self, text: str) -> str:
        if UNKNOWN not in text or not self._candidates:
            return text
        return re.sub(UNKNOWN, lambda gap: self._choose(gap, self._candidates), text)

    def _join(self, text: str) -> str:
        if not any(pair in text for pair in LIGATURES.get(self.language, {})) or not self._ligatures:
            return text

        def joined(pair: re.Match[str]) -> str:
            return pair[0] if _in_name(pair) else self._choose(pair, [self._ligatures[pair[0]]])

        return re.sub("|".join(self._ligatures), joined, text)

    def _choose(self, written: re.Match[str], candidates: list[str]) -> str:
        assert self._spelling is not None
        start, end = written.span()
        before, after = written.string[max(start - REACH, 0) : start], written.string[end : end + REACH]
        chances = {option: self._spelling.chance(before, option, after) for option in (written[0], *candidates)}
        best = max(chances, key=chances.__getitem__)
        confidence = CONFIDENCE if self._spelling.is_native(best) else FOREIGN_CONFIDENCE
        in_any_case = sum(chance for option, chance in chances.items() if option.lower() == best.lower())
        return best if in_any_case >= confidence * sum(chances.values()) else written[0]


def _in_name(match: re.Match[str]) -> bool:
    """Whether the word has a capital that the start of a sentence does not explain."""
    start = match.start()
    while start > max(match.start() - REACH, 0) and match.string[start - 1].isalpha():
        start -= 1
    return match.string[start].isupper() and not starts_sentence(match.string, start)
