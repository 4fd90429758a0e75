"""Approved translations, found by their exact source or by one that is like it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple
from unicodedata import normalize

import regex
from rapidfuzz import fuzz, process

from ..prose.spans import starts_after_stops
from .parts import Approved

LEAST_LIKENESS = 60  # percent of the characters
LONGEST_PHRASE = 6  # words
MOST_COMPARED = 200  # of the phrases that have a word

_WORD = regex.compile(r"\p{L}{3,}")
_ENDING = regex.compile(r"(?<=\p{L}{3})(?:(?<=(\p{L}))\1?(?:ing|ed)|e?s|e)$")
_INNER_STOP = regex.compile(r"[.!?]\S* |[。！？].")


class Match(NamedTuple):
    likeness: float
    source: str
    target: str


class Memory:
    """Of two translations of one source, the later counts. A segment's lines and sentences are entries too."""

    def __init__(self, pairs: Iterable[Approved]) -> None:
        self._whole: dict[str, dict[str, str]] = {}  # by source, and then by context
        self._inner: dict[str, str] = {}
        for source, target, context in pairs:
            self._whole.setdefault(_one_line(source), {})[context] = target
            self._inner.update(_inner_pairs(source, target))

    def exact(self, source: str, context: str = "") -> str | None:
        """A translation that was approved for another context is no exact match."""
        if targets := self._whole.get(key := _one_line(source)):
            return targets.get(context) or targets.get("") or (None if context else next(iter(targets.values())))
        return self._inner.get(key)

    def similar(self, source: str, most: int) -> list[Match]:
        """The likest first."""
        pairs, folded = self._searched
        found = process.extract(source.lower(), folded, scorer=fuzz.ratio, limit=most, score_cutoff=LEAST_LIKENESS)
        return [Match(likeness, pairs[index][0], _one_line(pairs[index][1])) for _, likeness, index in found]

    def with_stem(self, stem: str, source: str) -> Match | None:
        """Of the phrases that show how a word of `source` is translated, the one that is most like it."""
        pairs, folded = self._searched
        phrases = {index: folded[index] for index in self._phrases.get(stem, ())[-MOST_COMPARED:]}
        found = process.extractOne(source.lower(), phrases, scorer=fuzz.ratio)
        return Match(found[1], pairs[found[2]][0], _one_line(pairs[found[2]][1])) if found else None

    @cached_property
    def _phrases(self) -> dict[str, list[int]]:
        phrases = defaultdict(list)
        for index, source in enumerate(self._searched[1]):
            for stem in stems(source) if source.count(" ") < LONGEST_PHRASE else ():
                phrases[stem].append(index)
        return phrases

    @cached_property
    def _searched(self) -> tuple[list[tuple[str, str]], list[str]]:
        pairs = self._inner | {source: next(iter(targets.values())) for source, targets in self._whole.items()}
        return list(pairs.items()), [source.lower() for source in pairs]


def stems(text: str) -> list[str]:
    """Its words of three letters or more, without English endings."""
    return list(dict.fromkeys(map(_stem, _WORD.findall(text.lower()))))


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _one_line(text: str) -> str:
    return " ".join(normalize("NFC", text).split())


def _inner_pairs(source: str, target: str) -> Iterator[tuple[str, str]]:
    """The lines and the sentences, where both sides have as many, of lengths that go together."""
    if "\n" in source or _INNER_STOP.search(source):
        for split in (_lines, _sentences):
            sources, targets = split(source), split(target)
            if 1 < len(sources) == len(targets):
                pairs, growth = list(zip(sources, targets, strict=True)), len(target) / len(source)
                if all(abs(growth * len(s) - len(t)) < 10 + 0.4 * len(t) for s, t in pairs):
                    yield from ((_one_line(s), t) for s, t in pairs)


def _lines(text: str) -> list[str]:
    """None if a sentence runs on from one into the next, since their words may then have changed lines."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return [] if any(line[0].islower() for line in lines[1:]) else lines


def _sentences(text: str) -> list[str]:
    text = " ".join(text.splitlines())
    starts = [0, *starts_after_stops(text)]
    return list(filter(None, (text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True))))
