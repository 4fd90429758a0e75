"""Fit an approved translation to the pieces of a sentence, so that it can be written in the file's format."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

import regex

from .parts import Kind, Piece

_WORD_LIKE = regex.compile(r"[\p{L}\p{N}\p{So}/~.]")  # an address, a term or an emoji, which a translator may change
_PLACEHOLDER = regex.compile(r"(?<![\d%])%(?:\d+\$|\(\w+\))?[\d.]*[sdif]|\{\w*\}")


def approved_text(pieces: Sequence[Piece], recall: Callable[[str], str | None]) -> str | None:
    """With a token for each literal. None if there is no translation, or if its placeholders or tags are others."""
    source = "".join(piece.raw if piece.kind is Kind.LITERAL else piece.text for piece in pieces)
    if (target := recall(source)) is None:
        return None
    literals = [piece for piece in pieces if piece.kind is Kind.LITERAL]
    tokens: dict[str, deque[str]] = defaultdict(deque)
    for piece in literals:
        tokens[piece.raw].append(piece.text)

    def token(match: regex.Match[str]) -> str:
        waiting = tokens[match[0]]
        return waiting.popleft() if len(waiting) > 1 else waiting[0]

    text = regex.sub(r"\s*[\r\n]\s*", " ", target.strip())
    text = regex.sub(r"\L<literals>", token, text, literals=list(tokens)) if tokens else text
    is_whole = all(text.count(piece.text) == 1 or _WORD_LIKE.match(piece.raw) for piece in literals)
    return text if is_whole and not _PLACEHOLDER.search(text) else None


def with_markup_as_literals(pieces: Sequence[Piece]) -> list[Piece]:
    """For a translation that has the same tags, and so says where they go."""
    markup = (Kind.OPEN, Kind.CLOSE)
    return [piece._replace(kind=Kind.LITERAL) if piece.kind in markup and piece.raw else piece for piece in pieces]
