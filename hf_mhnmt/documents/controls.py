"""Divide a block into passages. A button, field or link may be part of a sentence, or stand alone."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from ..prose.spans import has_words
from .parts import Escape, Join, Kind, Passage, Piece, concatenated, raw_of

BLOCK = "block"  # names a piece that no sentence passes
FIELD = "field"  # names a whole control that shows no words of the sentence, such as a menu

_BREAKS_OFF = regex.compile(r"[\p{L}\p{M}\p{N},、，(\p{Pi}]\s*$|\s[\"']$")
_GOES_ON = regex.compile(r"[\s\"')\p{Pf}]*[\p{Ll}\p{Lo}.,;!?、，。]")


def is_control(name: str) -> bool:
    """A custom element has a hyphen in its name, and a JSX component a capital or a dot."""
    return name in ("button", "label", "output") or "-" in name or "." in name or name[:1].isupper()


def passages(offset: int, block: Sequence[Piece], escape: Escape, join: Join = concatenated) -> Iterator[Passage]:
    """A forced line break ends a passage unless the sentence runs on, and so does each link of a menu."""
    for pieces in _split_at_controls(block):
        for start, end in pairwise([0, *(_link_ends(pieces) or _line_ends(pieces)), len(pieces)]):
            if start < end:
                yield Passage(offset, pieces[start:end], escape, join)
                offset += len(raw_of(pieces[start:end]))


def _line_ends(pieces: Sequence[Piece]) -> list[int]:
    ends, following = [], ""
    for index in reversed(range(len(pieces))):
        if pieces[index].kind is Kind.BREAK:
            if not following.islower():
                ends.append(index + 1)
            following = ""
        following = pieces[index].text.lstrip()[:1] or following
    return ends[::-1]


def _link_ends(pieces: Sequence[Piece]) -> list[int]:
    """Where each link ends, if there are several and no word stands outside them."""
    ends, in_link = [], False
    for index, piece in enumerate(pieces):
        if piece.name == "a":
            in_link = piece.kind is Kind.OPEN
            ends += [] if in_link else [index + 1]
        elif not in_link and has_words(piece.text):
            return []
    return sorted({*ends[:-1], *_line_ends(pieces)})


def _split_at_controls(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """Stretches that no sentence leaves. A field inside a sentence becomes a literal."""
    pieces = list(pieces)
    ends = {index for index, piece in enumerate(pieces) if piece.name == BLOCK}
    controls, unpaired = _controls(pieces)
    for row in _rows(pieces, controls):
        before, after = _text_beside(pieces, row[0][0], -1), _text_beside(pieces, row[-1][1], 1)
        joins = _BREAKS_OFF.search(before[-8:]), _GOES_ON.match(after)
        is_single_pair = len(row) == 1 and pieces[row[0][0]].name != FIELD
        for first, last in row:
            if not (any(joins) if is_single_pair else all(joins)):
                ends |= {first, last}
            elif first == last:
                pieces[first] = pieces[first]._replace(kind=Kind.LITERAL)
    start = 0
    for end in sorted(ends | unpaired):
        yield [*pieces[start:end], pieces[end]._replace(kind=Kind.POINT)]
        start = end + 1
    yield pieces[start:]


def _controls(pieces: Sequence[Piece]) -> tuple[dict[int, int], set[int]]:
    """The last piece of each control by its first, and the tags whose partners are in another block."""
    controls, unpaired, opened = {}, set[int](), list[int]()
    for index, piece in enumerate(pieces):
        if piece.name == FIELD:
            controls[index] = index
        elif piece.name == BLOCK:
            unpaired.update(opened)
            opened.clear()
        elif piece.kind is Kind.OPEN and is_control(piece.name):
            opened.append(index)
        elif piece.kind is Kind.CLOSE and is_control(piece.name):
            if opened and pieces[opened[-1]].name == piece.name:
                controls[opened.pop()] = index
            else:
                unpaired.add(index)
    return controls, unpaired.union(opened)


def _rows(pieces: Sequence[Piece], controls: dict[int, int]) -> Iterator[list[tuple[int, int]]]:
    """Controls with only space between them."""
    left = dict(controls)
    for first in sorted(controls):
        row = []
        while first in left:
            row.append((first, left.pop(first)))
            first = row[-1][1] + 1
            while first < len(pieces) and pieces[first].is_text and not pieces[first].text.strip():
                first += 1
        if row:
            yield row


def _text_beside(pieces: Sequence[Piece], index: int, step: int) -> str:
    """The text that touches a control, even from outside the emphasis that encloses it."""
    enclosing = Kind.CLOSE if step > 0 else Kind.OPEN
    found = []
    for position in range(index + step, len(pieces) if step > 0 else -1, step):
        piece = pieces[position]
        if piece.is_text:
            found.append(piece.text)
        elif piece.kind is not enclosing or is_control(piece.name):
            break
    return "".join(found[::step])
