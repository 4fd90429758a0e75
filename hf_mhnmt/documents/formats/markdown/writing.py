"""Write a model's text so that it is no markup, and so that the emphasis around it stays emphasis."""

import re
from collections.abc import Sequence
from functools import cache

import regex
from markdown_it import MarkdownIt

from ...parts import Kind, Piece

_SPECIAL = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<!\S)#(?=#*\s*$)")
_BLOCK_START = re.compile(r"^(\s*\d*)((?<=\d)[.)](?!\S)|(?<!\d)(?:[-+#>=:]|!(?=!!)|\?(?=\?\?)|/(?=//)))")
_MARKS = ("*", "**", "_", "__", "~~")
_PUNCTUATION = regex.compile(r"[\p{P}\p{S}]")
# Older parsers, GitHub's among them, take a symbol outside ASCII for a letter.
_SEPARATES = regex.compile(r"[\s\p{P}!-/:-@\[-`{-~]|$")
_LEADING = regex.compile(r"[^\P{P}\\&#;]+(?=[\p{L}\p{N}])")
_TRAILING = regex.compile(r"(?<=[\p{L}\p{M}\p{N}])[^\P{P}\\&#;]+$")


def escape_markdown(text: str, starts_line: bool) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", text)
    text = text[:-2] + "&#92;" if text.endswith("\\") else text  # a table would read it with the next bar
    return _BLOCK_START.sub(r"\1\\\2", text) if starts_line else text


def escape_mdx(text: str, starts_line: bool) -> str:
    text = re.sub(r"[{}]", r"\\\g<0>", escape_markdown(text, starts_line))
    return f"&#{ord(text[0])};{text[1:]}" if starts_line and re.match(r"(?:import|export)\b", text) else text


def join_markdown(pieces: Sequence[Piece], written: list[str]) -> str:
    """Whether `*` opens or closes depends on the characters on both sides of it."""
    pieces, written = [piece for piece, text in zip(pieces, written, strict=True) if text], [*filter(None, written)]
    marks = [index for index, piece in enumerate(pieces) if _is_mark(piece)]
    pairs = _pairs(pieces, marks)
    for index in range(1, len(pieces)):
        if _is_translated(pieces[index - 1]) and written[index - 1].endswith("!") and pieces[index].raw == "[":
            written[index - 1] = written[index - 1][:-1] + r"\!"  # or the link would be a picture
    if len(marks) == 2 * len(pairs) and _all_pair_up(pieces, written, pairs):
        return "".join(written)
    for pair in pairs:
        if not all(_SEPARATES.match(_outside(pieces, written, index)[1]) for index in pair):
            for index in pair:  # `_` cannot touch a letter
                written[index] = written[index].replace("_", "*")
    for index in marks:
        _free(pieces, written, index)
    if not _all_pair_up(pieces, written, pairs):
        for first, last in pairs:
            written[first], written[last] = f"<{pieces[first].name}>", f"</{pieces[last].name}>"
    return "".join(written)


def _is_mark(piece: Piece) -> bool:
    return piece.kind in (Kind.OPEN, Kind.CLOSE) and piece.raw in _MARKS


def _is_translated(piece: Piece) -> bool:
    return piece.kind is Kind.TEXT and not piece.raw


def _pairs(pieces: Sequence[Piece], marks: list[int]) -> list[tuple[int, int]]:
    pairs, opened = [], []
    for index in marks:
        if pieces[index].kind is Kind.OPEN:
            opened.append(index)
        elif opened:
            pairs.append((opened.pop(), index))
    return pairs


def _beside(pieces: Sequence[Piece], written: list[str], index: int, step: int) -> tuple[int, str]:
    """The piece and the character next to the run of marks that this one is in."""
    mark = written[index][0]
    while 0 <= index < len(pieces) and _is_mark(pieces[index]) and written[index][0] == mark:
        index += step
    if not 0 <= index < len(pieces):
        return index, ""
    return index, written[index][0 if step > 0 else -1]


def _outside(pieces: Sequence[Piece], written: list[str], index: int) -> tuple[int, str]:
    return _beside(pieces, written, index, -1 if pieces[index].kind is Kind.OPEN else 1)


def _free(pieces: Sequence[Piece], written: list[str], index: int) -> None:
    """A mark with punctuation inside it and a letter outside is text. Move the one out, or disguise the other."""
    opens = pieces[index].kind is Kind.OPEN
    inner, inside = _beside(pieces, written, index, 1 if opens else -1)
    outer, outside = _outside(pieces, written, index)
    if _SEPARATES.match(outside) or not (_PUNCTUATION.match(inside) or "_" in written[index]):
        return
    text = written[inner] if inside and _is_translated(pieces[inner]) else ""
    if opens and (moved := _LEADING.match(text)):
        written[outer], written[inner] = written[outer] + moved[0], text[moved.end() :]
    elif not opens and (moved := _TRAILING.search(text)):
        written[inner], written[outer] = text[: moved.start()], moved[0] + written[outer]
    elif pieces[outer].kind is Kind.TEXT:
        entity = f"&#{ord(outside)};"
        written[outer] = written[outer][:-1] + entity if opens else entity + written[outer][1:]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["emphasis", "strikethrough"])


def _all_pair_up(pieces: Sequence[Piece], written: list[str], pairs: list[tuple[int, int]]) -> bool:
    """Whether a parser finds the same emphasis. Of the other pieces, only the first and last characters matter."""
    if not pairs:
        return True
    paired = {index for pair in pairs for index in pair}
    outline = [text if index in paired else _sort(text[0]) + _sort(text[-1]) for index, text in enumerate(written)]
    found = [token.tag for token in _parser().parseInline("".join(outline))[0].children or () if token.nesting]
    return sorted(found) == sorted(pieces[index].name for index in paired)


def _sort(character: str) -> str:
    return "." if character in "*_~\\" else " " if character.isspace() else character
