"""Put a sentence's tags, cue ends and line ends at the matching words of its translation.

The model never sees markup. It translates the sentence, and then, as *glosses*, each marked phrase alone and the
sentence without them. A word of the translation goes with the gloss that has a word like it, and position settles the
rest. So this needs nothing from the model but text.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import accumulate, cycle, groupby, islice, pairwise
from math import inf
from typing import NamedTuple

import regex

from ..prose.literals import TOKEN, TOKENS
from ..prose.spans import UNSPACED, Span, has_words, trimmed
from .controls import is_control
from .parts import Kind, Piece, plain, text_of

DEEPEST_PAIR = 20

_LETTER = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{N}}\p{{M}}])"
_WORD = regex.compile(rf"{_LETTER}+(?:[-'’.,:]{_LETTER}+)*|[{TOKENS}]|[{UNSPACED}]\p{{M}}*")
_SPACE = regex.compile(r"[^\S\xa0\u202f]+")
_DETACHED_UNIT = regex.compile(r" ([%‰°\p{Sc}])(?![\p{L}\p{N}])")  # 50% becomes 50 %
# A line that begins with a letter cannot be taken for a list item or a heading.
_WRAP_POINT = regex.compile(rf" +(?=[\p{{L}}„“\"«(])|(?<=[{UNSPACED}。、，])(?=[{UNSPACED}])(?!\p{{M}})")


@dataclass
class _Phrase:
    """A stretch of the source: what a pair of tags encloses, or what lies between two cuts."""

    span: Span
    children: list["_Phrase"] = field(default_factory=list)
    tags: tuple[Piece, Piece] | None = None

    @property
    def least_words(self) -> int:
        return max(1, sum(child.least_words for child in self.children))

    def own_text(self, source: str) -> str:
        """What is in none of its children."""
        edges = [self.span.start, *(offset for child in self.children for offset in child.span), self.span.end]
        return " ".join(" ".join(source[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)).split())

    def walk(self) -> Iterator["_Phrase"]:
        yield self
        for child in self.children:
            yield from child.walk()


class _Insertion(NamedTuple):
    span: Span  # of the translation; it is replaced
    pieces: Sequence[Piece]


class Markup:
    """A sentence's markup: pairs, which may change places, and cuts, which keep their order and divide it into clauses.

    A cue end is a cut, and so is a tag whose partner is in another sentence or beyond another cut.
    """

    def __init__(self, pieces: Sequence[Piece], deepest: int = DEEPEST_PAIR) -> None:
        self.pieces, self.deepest = pieces, deepest
        self.text = text_of(pieces)
        pairs, others = self._find_pairs(pieces)
        self.clauses: list[_Phrase] = []
        self.cuts: list[list[Piece]] = [[]]  # before each clause, and after the last
        self.wraps: list[tuple[int, Piece]] = []
        start = 0
        for is_blank, group in groupby(others, key=lambda item: not item[1].text.strip()):
            offsets, run = zip(*group, strict=True)
            if is_blank and not all(piece.is_text for piece in run):
                self._add_clause(Span(start, offsets[0]), pairs)
                self.cuts[-1] += run
                start = offsets[0]
            elif is_blank:
                self.wraps += [(offsets[0], piece) for piece in run if piece.kind is Kind.WRAP]
        self._add_clause(Span(start, len(self.text)), pairs)

    def _find_pairs(self, pieces: Sequence[Piece]) -> tuple[list[_Phrase], list[tuple[int, Piece]]]:
        """The outermost pairs, and every piece that is in no pair with its offset."""
        pairs: list[_Phrase] = []
        others: dict[int, tuple[int, Piece]] = {}
        opened: list[tuple[int, int]] = []  # the piece's index, and how many pairs there were before it
        offset = 0
        for index, piece in enumerate(_with_spaces_apart(pieces)):
            others[index] = offset, piece
            offset += len(piece.text)
            if piece.kind is Kind.OPEN and len(opened) < self.deepest:
                opened.append((index, len(pairs)))
            elif piece.kind is Kind.CLOSE and opened and self._closes(*others[opened[-1][0]], offset, piece):
                first, count = opened.pop()
                (start, opening), _ = others.pop(first), others.pop(index)
                pairs[count:] = [_Phrase(trimmed(self.text, start, offset), pairs[count:], (opening, piece))]
            elif piece.kind in (Kind.OPEN, Kind.CLOSE, Kind.POINT, Kind.BREAK):
                opened.clear()
        return pairs, list(others.values())

    def _closes(self, start: int, opening: Piece, end: int, closing: Piece) -> bool:
        return opening.name == closing.name and _WORD.search(self.text, start, end) is not None

    def _add_clause(self, span: Span, pairs: list[_Phrase]) -> None:
        if _WORD.search(self.text, *span):
            inside = [pair for pair in pairs if span.start <= pair.span.start < span.end]
            self.clauses.append(_Phrase(trimmed(self.text, *span), inside))
            self.cuts.append([])

    def phrases(self) -> list[str]:
        """What `put_into` wants glosses of."""
        wanted = [each for clause in self.clauses for each in clause.walk() if each.tags or len(self.clauses) > 1]
        texts = [phrase.span.of(self.text) for phrase in wanted]
        texts = [clause.own_text(self.text) for clause in self.clauses if clause.children] + texts
        return [_prose(text) for text in texts if has_words(text)]

    def put_into(self, translation: str, glosses: Mapping[str, str]) -> list[Piece]:
        """The translation in pieces, with the markup between them."""
        words = len(_WORD.findall(translation))
        markup = self
        if self._least_words() > words and all(map(_may_be_empty, self.pieces)):
            markup = Markup(self.pieces, deepest=0)
            markup._merge_clauses(words)
        # A cue or a link must not be empty, so it says its own phrase again.
        if (missing := markup._least_words() - words) > 0:
            spare = _WORD.findall(" ".join(glosses.get(phrase, phrase) for phrase in self.phrases()))
            spare = spare or _WORD.findall(TOKEN.sub(" ", self.text))
            translation = " ".join([translation, *islice(cycle(spare[-missing:]), missing)])
        return markup._insert(translation, glosses)

    def _least_words(self) -> int:
        return sum(clause.least_words for clause in self.clauses)

    def _merge_clauses(self, count: int) -> None:
        """Do without the last clauses of their cues until `count` are left. Their tags then enclose nothing."""
        for index in reversed(range(1, len(self.clauses))):
            if len(self.clauses) > count and not any(piece.kind is Kind.BREAK for piece in self.cuts[index]):
                del self.clauses[index]
                self.cuts[index : index + 2] = [[p for p in self.cuts[index] if not p.text] + self.cuts[index + 1]]

    def _insert(self, translation: str, glosses: Mapping[str, str]) -> list[Piece]:
        target = _Target(self.text, translation, glosses)
        ranges = target.partition(self.clauses, range(len(target.words)))
        insertions: list[_Insertion] = []
        wraps: list[_Insertion] = []
        for clause, words, cut in zip(self.clauses, ranges, self.cuts, strict=False):
            tags = list(target.place_pairs(clause, words, Span(0, len(translation))))
            if words.start:
                insertions.append(target.cut_before(words.start, cut))
            elif cut:
                insertions.append(_at(min([target.words[0].start, *(tag.span.start for tag in tags)]), cut))
            insertions += tags
            wraps += target.place_wraps(clause.span, words, self.wraps)
        if self.cuts[-1]:
            insertions.append(_at(max([target.words[-1].end, *(each.span.end for each in insertions)]), self.cuts[-1]))

        pieces, position = [], 0
        for span, inserted in sorted(insertions + wraps, key=lambda insertion: insertion.span.start):
            pieces += [Piece(Kind.TEXT, "", translation[position : span.start]), *inserted]
            position = max(position, span.end)
        return [*pieces, Piece(Kind.TEXT, "", translation[position:])]


def matching_span(source: str, span: Span, translation: str, gloss: str) -> Span | None:
    """The words of `translation` that render `span` of `source`, given its translation alone."""
    target = _Target(source, translation, {span.of(source): gloss})
    words = target.best_window(_Phrase(span), [source[: span.start] + source[span.end :]], [range(len(target.words))])
    return None if words is None else Span(target.words[words[0]].start, target.words[words[-1]].end)


def _may_be_empty(piece: Piece) -> bool:
    """An empty link or button is lost, and Markdown has no empty emphasis."""
    is_lost = piece.name == "a" or is_control(piece.name)
    return piece.kind is not Kind.OPEN or (not is_lost and piece.raw.startswith(("<", "{")))


def _prose(text: str) -> str:
    return " ".join(TOKEN.sub(" ", text).split())


def _at(offset: int, pieces: Sequence[Piece]) -> _Insertion:
    return _Insertion(Span(offset, offset), pieces)


def _with_spaces_apart(pieces: Sequence[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        if piece.kind is Kind.TEXT and piece.raw == piece.text:
            yield from map(plain, regex.findall(r"\s+|\S+", piece.text))
        else:
            yield piece


def _trigrams(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[index : index + 3] for index in range(len(word))}


@lru_cache(maxsize=1 << 14)
def likeness(first: str, second: str) -> float:
    """From 0 to 1. Inflected forms and the parts of a compound count."""
    ours, theirs = _trigrams(first), _trigrams(second)
    is_part = min(len(first), len(second)) > 3 and (first in second or second in first)
    score = max(2 * len(ours & theirs) / (len(ours) + len(theirs)), 0.8 * is_part)
    return score if score >= 0.45 else 0.0


class _Target:
    """A translation, word by word."""

    def __init__(self, source: str, text: str, glosses: Mapping[str, str]) -> None:
        self.source, self.text, self.glosses = source, text, glosses
        self.words = [Span(*match.span()) for match in _WORD.finditer(text)]
        self._evidence = cache(self._weigh)

    def _gloss(self, text: str) -> list[str]:
        return [*_WORD.findall(self.glosses.get(_prose(text)) or _prose(text)), *TOKEN.findall(text)]

    def _weigh(self, text: str) -> list[float]:
        """How strongly each word belongs to this part of the source. Short words say little, and literals are proof."""
        expected = {word.casefold() for word in (*self._gloss(text), *_WORD.findall(text))}

        def evidence(word: str) -> float:
            if TOKEN.match(word):
                return 3.0 * (word in expected)
            weight = 1.0 if word[0].isdigit() else min(len(word) + 1, 8) / 8
            return weight * max((likeness(word.casefold(), other) for other in expected), default=0.0)

        return [evidence(span.of(self.text)) for span in self.words]

    def _gap(self, index: int) -> Span:
        """What lies before this word."""
        start = self.words[index - 1].end if index else 0
        return Span(start, self.words[index].start if index < len(self.words) else len(self.text))

    def _space(self, index: int) -> Span:
        """The space in the gap before this word. Punctuation before it belongs to the last word."""
        gap = self._gap(index)
        if index in (0, len(self.words)):
            return Span(gap.end, gap.end) if index else Span(0, 0)
        match = _SPACE.search(self.text, *gap)
        return Span(*match.span()) if match else Span(gap.end, gap.end)

    def partition(self, phrases: list[_Phrase], words: range) -> list[range]:
        """Share out the words in order."""
        if len(phrases) == 1:
            return [words]
        whole = Span(phrases[0].span.start, phrases[-1].span.end)
        best: dict[int, tuple[float, list[range]]] = {words.start: (0.0, [])}  # by where the last phrase ended
        for phrase in phrases:
            evidence = [0.0, *accumulate(self._evidence(phrase.span.of(self.source)))]
            expected = words.start + len(words) * (phrase.span.end - whole.start) / (whole.end - whole.start)
            pause = 0.4 if self.source[phrase.span.end - 1].isalnum() else 1.5
            reached = {}
            score, start = -inf, 0  # the best start so far
            for end in range(min(best) + phrase.least_words, words.stop + 1):
                if (latest := end - phrase.least_words) in best:
                    score, start = max((score, start), (best[latest][0] - evidence[latest], latest))
                fit = pause * bool(self._gap(end).of(self.text).strip()) - 0.3 * abs(end - expected)
                reached[end] = score + evidence[end] + fit, [*best[start][1], range(start, end)]
            best = reached
        return best[words.stop][1]

    def cut_before(self, index: int, pieces: list[Piece]) -> _Insertion:
        space = self._space(index)
        if any(piece.text for piece in pieces):  # the cut brings its own space
            return _Insertion(space, pieces)
        return _at(space.end if pieces[0].kind is Kind.OPEN else space.start, pieces)

    def best_window(self, phrase: _Phrase, rest: list[str], free: list[range]) -> range | None:
        """The run of free words that is most like the phrase and least like the `rest` of its sentence."""
        text = phrase.span.of(self.source)
        against = map(max, zip(*map(self._evidence, rest), strict=True))
        # A word that no gloss has is more likely the phrase's, which was translated with the least context.
        gains = [
            ours - 0.8 * theirs if ours or theirs else 0.1
            for ours, theirs in zip(self._evidence(text), against, strict=True)
        ]
        gloss, middle = self._gloss(text), (phrase.span.start + phrase.span.end) / 2 / len(self.source)

        length = len(" ".join(gloss))

        def score(words: range) -> float:
            shift = abs((words.start + words.stop) / 2 / len(self.words) - middle)
            excess = self.words[words[-1]].end - self.words[words.start].start - length  # characters
            return sum(gains[words.start : words.stop]) - max(0.04 * excess, -0.015 * excess) - 0.6 * shift

        windows = (
            range(start, stop)
            for room in free
            for start in room
            for stop in range(start + phrase.least_words, min(room.stop, start + 2 * len(gloss) + 4) + 1)
        )
        return max(windows, key=score, default=None)

    def _windows(self, parent: _Phrase, words: range) -> list[range]:
        """Each pair's words. Short phrases choose first, since they are the surest."""
        pairs, free, chosen = parent.children, [words], {}
        texts = [*(pair.span.of(self.source) for pair in pairs), parent.own_text(self.source)]
        for index in sorted(range(len(pairs)), key=lambda index: pairs[index].span.end - pairs[index].span.start):
            rest = texts[:index] + texts[index + 1 :]
            if (window := self.best_window(pairs[index], rest, free)) is None:
                return self.partition(pairs, words)
            chosen[index] = window
            room = next(room for room in free if window.start in room)
            free.remove(room)
            free += [range(room.start, window.start), range(window.stop, room.stop)]
        if chosen and not _WORD.search(texts[-1]):  # no word was outside the pairs, so none may be now
            order = sorted(chosen, key=lambda index: chosen[index].start)
            edges = [words.start, *(chosen[index].stop for index in order[:-1]), words.stop]
            chosen = {index: range(*ends) for index, ends in zip(order, pairwise(edges), strict=True)}
        return [chosen[index] for index in range(len(pairs))]

    def place_pairs(self, parent: _Phrase, words: range, bounds: Span) -> Iterator[_Insertion]:
        pairs = parent.children
        covers_all = len(pairs) == 1 and len({len(_WORD.findall(self.source, *p.span)) for p in (parent, *pairs)}) == 1
        windows = [words] if covers_all else self._windows(parent, words)
        for window, pair in sorted(zip(windows, pairs, strict=True), key=lambda item: item[0].start):
            assert pair.tags is not None
            # Punctuation goes inside the tags if the source had some there.
            first, last = (_WORD.match(self.source[offset]) for offset in (pair.span.start, pair.span.end - 1))
            start = self.words[window.start].start if first else max(self._space(window.start).end, bounds.start)
            end = self.words[window[-1]].end if last else min(self._space(window.stop).start, bounds.end)
            if unit := _DETACHED_UNIT.match(self.text, end, bounds.end):
                end = unit.end() if unit[1] in pair.span.of(self.source) else end
            yield _at(start, pair.tags[:1])
            yield from self.place_pairs(pair, window, Span(start, end))
            yield _at(end, pair.tags[1:])

    def place_wraps(self, clause: Span, words: range, wraps: list[tuple[int, Piece]]) -> Iterator[_Insertion]:
        start, end = self.words[words.start].start, self.words[words[-1]].end
        points = [Span(*match.span()) for match in _WRAP_POINT.finditer(self.text, start + 1, end)]
        for offset, piece in wraps:
            if clause.start <= offset < clause.end and points:
                wanted = start + (end - start) * (offset - clause.start) / (clause.end - clause.start)
                nearest = min(points, key=lambda point: abs(point.start - wanted))
                points = points[points.index(nearest) + 1 :]
                yield _Insertion(nearest, [piece])
