"""Find sentences as offsets, so that whatever lies between them can be put back exactly."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

# For the `regex` module: the scripts that put no spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED_LANGUAGES = ("ja", "km", "lo", "my", "th", "yue", "zh")

_ENCLOSING = re.compile(r"""["“”„«»()\[\]]|(?<!\w)['‘’]|['‘’](?!\w)""")
# Places to cut an over-long sentence, best first.
_CUTS = [
    re.compile(pattern)
    for pattern in (r"[.!?;:]\s+|[。！？；]", r"[,)–—]\s+|[，、]", r"(?<=[a-z])\s+(?=[A-Z][a-z]*\s[a-z])", r"\s+")
]
# Abbreviations that lead up to something, and after which the splitter would start a sentence.
LEADING_ABBREVIATION = re.compile(r"(?i)\b(?:approx|appr|avg|ca|cf|dept|esp|est|excl|ext|incl|max|tel|viz|vs)\.(?= )")
_SPACES = re.compile(r"[^\S\xa0\u202f]+")
_SEPARATORS = "|·•"
_BRACKETS = {"(": ")", "[": "]"}
_SMILES = (":)", ";)", ":-)", ";-)")
_PROSE = regex.compile(r"\p{L}\p{M}*\p{L}|\p{Lo}")  # a lone letter, as in 4B, is a label
# A stop, unless it ends an initial, a dotted abbreviation or a title, and then no word in lower case.
_SENTENCE_GAP = regex.compile(
    r"(?:[!?]|(?<!\b(?:[A-HJ-Z]|\p{L}\.\p{L}|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Capt|Col|Lt|Sgt|Inc|Ltd|Co))"
    r"(?<!\b(?:No|Fig|Vol|pp?|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)(?=\. \d))\.)"
    r"[\"'”’»)\]]* +(?=[^\p{Ll}\s.])|[。！？][」』”）]*+"
)


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        """The span's text on one line."""
        return _SPACES.sub(" ", text[self.start : self.end])


def trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return Span(start, start + len(piece.strip()))


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def starts_after_stops(prose: str) -> list[int]:
    """Where sentences start, by a short rule that knows English abbreviations."""
    return [gap.end() for gap in _SENTENCE_GAP.finditer(prose)]


def sentence_spans(text: str, span: Span, find_starts: Callable[[str], list[int]] = starts_after_stops) -> list[Span]:
    """The sentences of a stretch of running prose. Together they cover all of it but white space."""
    prose = re.sub(r"\s", " ", text[span.start : span.end])
    starts = {0, *find_starts(prose), len(prose)}
    # The splitter keeps a quotation or a bracket whole, and a model that is given several sentences at once drops some.
    unquoted = _ENCLOSING.sub(" ", prose)
    if unquoted != prose:
        for start in find_starts(unquoted):
            gap = slice(max(0, start - 3), start)
            if prose[gap].endswith(" ") and prose[gap] == unquoted[gap]:
                starts.add(start)
    starts -= {
        m.end() + 1 for m in LEADING_ABBREVIATION.finditer(prose) if not prose[m.end() + 1 : m.end() + 2].isupper()
    } - {len(prose)}
    spans = (trimmed(text, span.start + start, span.start + end) for start, end in pairwise(sorted(starts)))
    return [span for span in spans if span.end > span.start]


def pieces_that_fit(text: str, span: Span, fits: Callable[[str], bool]) -> Iterator[Span]:
    """Halve a sentence, at punctuation near its middle if there is any, until every piece `fits`."""
    length = span.end - span.start
    if length < 2 or fits(span.of(text)):
        yield span
        return
    middle = span.start + length // 2
    cut = middle
    for pattern in _CUTS:
        if ends := [match.end() for match in pattern.finditer(text, span.start + length // 5, span.end - length // 5)]:
            cut = min(ends, key=lambda end: abs(end - middle))
            break
    cut = min(cut, span.end - 1)
    yield from pieces_that_fit(text, trimmed(text, span.start, cut), fits)
    yield from pieces_that_fit(text, trimmed(text, cut, span.end), fits)


def translatable_pieces(text: str, sentence: Span, fits: Callable[[str], bool]) -> Iterator[Span]:
    """What a model is shown of a sentence."""
    pieces = pieces_that_fit(text, sentence, fits)
    return (_without_brackets(text, span) for span in pieces if _PROSE.search(text, *span))


def _without_brackets(text: str, span: Span) -> Span:
    """Models drop brackets that enclose a whole sentence, and close those that it leaves open. Separators go too."""
    start, end = span
    start, end = trimmed(text, start + (text[start] in _SEPARATORS), end - (text[end - 1] in _SEPARATORS))
    for opening, closing in _BRACKETS.items():
        inside = text[start + 1 : end - 1]
        if opening not in inside and closing not in inside:
            first, last = text[start] == opening, text[end - 1] == closing and not text.endswith(_SMILES, start, end)
            start, end = trimmed(text, start + first, end - last)
    return Span(start, end)
