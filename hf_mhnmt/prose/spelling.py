"""How a language spells: a character n-gram model of its words, and where it puts capitals."""

import json
import lzma
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Self

from .tables.spelling_tables import spelling_table

UNKNOWN = "\ufffd"

# Only what lies beyond ASCII is ever asked about, so only the histories that hold such a character are long.
PLAIN_HISTORY = 2
LONG_HISTORY = 4
DISCOUNT = 0.9
LEAST_COUNT = 3
NATIVE_SHARE = 3e-5
# The chance, at any place, of a character of which the model knows nothing.
UNKNOWN_CHANCE = 2e-6

_SAME = str.maketrans("şţ’123456789", "șț'000000000")
_WORD_GAP = re.compile(rf"[^\w{UNKNOWN}]")
_WORD_END = re.compile(rf"[^\w{UNKNOWN}-]|-(?!\w)")
_WORD = re.compile(r"\w+(?:-\w+)*")
_WORD_WITH_SIGN = re.compile(r"(?:\b\w+)?[^\w\s\x00-\x7f]\w*")
_SENTENCE_START = re.compile(r"(^|[.!?:…«„“]|\s\")\W*$")

Counts = dict[str, dict[str, int]]


class Spelling:
    """Counts from a language's text.

    Attributes:
        followers: For each history, how often each character came next, without regard to case.
        capitals: For each description of a letter and its place, how often it was `small` and `capital`.
    """

    def __init__(self, followers: Counts, capitals: Counts) -> None:
        self.followers = followers
        self.capitals = capitals
        self._totals = {history: sum(counts.values()) for history, counts in followers.items()}

    @classmethod
    def learn(cls, sentences: Iterable[str]) -> Self:
        words: Counter[str] = Counter()
        capitals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            folded = fold(sentence)
            words.update(_WORD.findall(folded) + _WORD_WITH_SIGN.findall(folded))
            for match in re.finditer(r"[^\W\d_a-zA-Z]|\b[a-zA-Z]", sentence):
                for key in _case_keys(sentence, match.start()):
                    capitals[key]["capital" if match[0].isupper() else "small"] += 1
        followers: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for word, count in words.items():
            padded = f" {word} "
            for index in range(1, len(padded)):
                for history in _histories(padded, index):
                    # The root keeps common words from drowning what rare ones say about new ones.
                    followers[history][padded[index]] += math.isqrt(count)
        kept = {history: dict(counts) for history, counts in followers.items() if counts.total() >= LEAST_COUNT}
        return cls(kept, {key: dict(counts) for key, counts in capitals.items() if counts.total() >= LEAST_COUNT})

    def to_bytes(self) -> bytes:
        table = {"followers": self.followers, "capitals": self.capitals}
        return lzma.compress(json.dumps(table, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode())

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**json.loads(lzma.decompress(content)))

    def special_characters(self) -> list[str]:
        """The language's characters beyond ASCII and the pairs that they form, also with capitals."""
        singles = [c for c, count in self.followers[""].items() if count >= LEAST_COUNT and not c.isascii()]
        pairs = [a + b for a in singles for b in singles if self.followers.get(a, {}).get(b, 0) >= LEAST_COUNT]
        forms = {form for small in singles + pairs for form in (small, small.capitalize(), small.upper())}
        return sorted(form for form in forms if not any(c.isascii() or c == UNKNOWN for c in form))

    def is_native(self, run: str) -> bool:
        """Whether the language's own words use these characters, and not only the odd foreign name."""
        return all(self.followers[""].get(c, 0) >= NATIVE_SHARE * self._totals[""] for c in fold(run))

    def chance(self, before: str, middle: str, after: str) -> float:
        """Proportional to the probability that `middle` stands between the other two."""
        left = f" {_WORD_GAP.split(fold(before))[-1]}"[-LONG_HISTORY:]
        right = f"{_WORD_END.split(fold(after))[0]} "[:LONG_HISTORY]
        word = left + fold(middle) + right
        chance = math.prod(self._next(word, index) for index in range(len(left), len(word)))
        text = before + middle + after
        return chance * math.prod(self._case(text, len(before) + offset) for offset in range(len(middle)))

    def _next(self, word: str, index: int) -> float:
        """Interpolated absolute discounting (Ney, Essen and Kneser 1994)."""
        if word[index] == UNKNOWN:
            return UNKNOWN_CHANCE
        chance = 1 / len(self.followers[""])
        for history in _histories(word, index):
            if counts := self.followers.get(history):
                seen = max(counts.get(word[index], 0) - DISCOUNT, 0)
                chance = (seen + DISCOUNT * len(counts) * chance) / self._totals[history]
        return chance

    def _case(self, text: str, index: int) -> float:
        letter = text[index]
        if letter.lower() == letter.upper():
            return 1.0
        case, chance = "capital" if letter.isupper() else "small", 0.5
        for key in _case_keys(text, index):
            counts = self.capitals.get(key, {})
            chance = (counts.get(case, 0) + chance) / (sum(counts.values()) + 1)
        return chance


@cache
def shipped_spelling(language: str) -> Spelling | None:
    table = spelling_table(language)
    return Spelling.from_bytes(table) if table else None


def fold(text: str) -> str:
    return text.lower().translate(_SAME)


def starts_sentence(text: str, index: int) -> bool:
    return bool(_SENTENCE_START.search(text, max(index - 8, 0), index))


def _histories(word: str, index: int) -> list[str]:
    """Shortest first."""
    histories = (word[index - length : index] for length in range(min(index, LONG_HISTORY) + 1))
    return [history for history in histories if len(history) <= PLAIN_HISTORY or not history.isascii()]


def _case_keys(text: str, index: int) -> list[str]:
    """Ever closer descriptions of a letter: its place, itself, and the word that it begins."""
    # On each side stands a capital (A), a small letter (a), the start of a sentence (^) or something else (_).
    sides = (text[max(index - 1, 0) : index], text[index + 1 : index + 2])
    left, right = ("A" if side.isupper() else "a" if side.islower() else "_" for side in sides)
    place = ("^" if left == "_" and starts_sentence(text, index) else left) + right
    if text[index].isascii():
        return [place]
    word = _WORD_GAP.split(fold(text[index : index + 8]))[0]
    return [place, place + word[:1], *([place + word] if place == "_a" else [])]
