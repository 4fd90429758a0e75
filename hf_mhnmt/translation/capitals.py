"""Models know words in capitals far less well, so they are given them in normal case."""

from collections.abc import Mapping
from typing import NamedTuple

import regex

from ..documents.alignment import matching_span
from ..portable.vocabulary import Vocabulary
from ..prose.spans import Span

_CAPITALS = r"\b\p{Lu}+(?:['’-]\p{Lu}+)*\b"
_WORD = regex.compile(_CAPITALS)
# One such word is most often an acronym, unless it is a label or a cry.
_RUN = regex.compile(rf"{_CAPITALS}(?: {_CAPITALS})+|^\p{{Lu}}{{4,}}(?=[:!])")
_TWO_CAPITALS = regex.compile(r"\p{Lu}\p{Lu}")
_LOWER = regex.compile(r"\p{Ll}")


class Calmed(NamedTuple):
    text: str
    is_whole: bool = False  # all of the sentence was in capitals
    runs: tuple[Span, ...] = ()  # or else these parts of it

    def phrases(self) -> list[str]:
        return [span.of(self.text) for span in self.runs]

    def restore(self, translation: str, glosses: Mapping[str, str]) -> str:
        for run in self.runs:
            if span := matching_span(self.text, run, translation, glosses.get(run.of(self.text), "")):
                translation = translation[: span.start] + span.of(translation).upper() + translation[span.end :]
        return translation.upper() if self.is_whole else translation


def calm(text: str, vocabulary: Vocabulary) -> Calmed:
    if not _TWO_CAPITALS.search(text):
        return Calmed(text)
    if not _LOWER.search(text):
        words = [word for word in _WORD.findall(text) if len(word) > 1]
        is_cry = text[-1] in ".!?" or len(text) > 2
        if len(words) > 2 or (is_cry and any(map(vocabulary.is_common, words))):
            return Calmed(_lowered(text, Span(0, len(text)), vocabulary), is_whole=True)
        return Calmed(text)
    runs = []
    for run in _RUN.finditer(text):
        words = [word for word in run[0].split() if len(word) > 1]
        common = sum(map(vocabulary.is_common, words))
        if common >= max(len(words) / 2, min(2, len(run[0].split()))):
            runs.append(Span(*run.span()))
            text = _lowered(text, runs[-1], vocabulary)
    return Calmed(text, runs=tuple(runs))


def _lowered(text: str, span: Span, vocabulary: Vocabulary) -> str:
    first = _WORD.search(text)

    def lowered(match: regex.Match[str]) -> str:
        word = match[0]
        if not span.start <= match.start() < span.end or vocabulary.lacking(word) or len(word.lower()) != len(word):
            return word
        starts = first is not None and match.start() == first.start() and not _LOWER.search(text, 0, match.start())
        return word.capitalize() if starts or regex.match(r"I\b", word) else word.lower()

    return _WORD.sub(lowered, text)
