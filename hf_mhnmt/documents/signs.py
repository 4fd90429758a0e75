"""Tags around a lone sign. No word of the translation matches it, so the sign and its tags travel as one piece."""

from collections.abc import Sequence

import regex

from ..prose.literals import SYMBOL
from ..prose.spans import has_words
from .parts import Kind, Piece, fold, text_of

FULL_STOP = "full stop"  # names a piece that hides the end of a sentence

_WORD_END = regex.compile(r"[\p{L}\p{M}]{2}[.,;:!?)\"”’]*$|\d[.,;:!?)]+$")
_NOTE_NUMBER = regex.compile(r"[\[(]?\d{1,3}[\])]?")


def fold_signs(pieces: Sequence[Piece]) -> list[Piece]:
    result: list[Piece] = []
    opened: list[int] = []  # the tags with nothing but signs and digits after them so far
    for index, piece in enumerate(pieces):
        result.append(piece)
        if piece.kind is Kind.OPEN:
            opened.append(len(result) - 1)
        elif piece.kind is Kind.CLOSE and opened and result[opened[-1]].name == piece.name:
            start = opened.pop()
            before, after = text_of(result[max(0, start - 6) : start]), text_of(pieces[index + 1 : index + 4])
            if folded := _folded(result[start:], before[-8:], after[:1]):
                result[start:] = [folded]
            else:
                opened = opened[-1:] if _NOTE_NUMBER.fullmatch(text_of(result[start:])) else []
        elif not _is_sign(piece):
            opened.clear()
    return result


def _is_sign(piece: Piece) -> bool:
    if piece.is_text:
        return not has_words(piece.text)
    return piece.name == SYMBOL or piece.kind is Kind.POINT


def _folded(pair: Sequence[Piece], before: str, after: str) -> Piece | None:
    text = "".join("*" if piece.name == SYMBOL else piece.text for piece in pair)
    text = text or "*" * any(piece.folded for piece in pair)
    # A mark that clings to a word is a footnote or punctuation, and no word of the sentence.
    clings = _WORD_END.search(before) and not after.isalnum() and not text[:1].isspace()
    if any(map(str.isdigit, text)):  # the grammar depends on a number, so the model sees it
        return fold(Kind.POINT, pair) if clings and _NOTE_NUMBER.fullmatch(text) else None
    if not text.strip():
        return None
    if clings:
        return fold(Kind.POINT, pair, "" if text.strip(".!?。！？ ") else FULL_STOP)
    return fold(Kind.LITERAL, pair, SYMBOL)
