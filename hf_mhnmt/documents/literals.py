"""Make pieces of what must be copied and not translated."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import regex

from ..prose.literals import SYMBOL, literal_matches
from .parts import Kind, Piece, cut_at, raw_of, text_of

Found = tuple[int, int, Piece]  # a stretch of text, and what it becomes once it is given its raw form
Finder = Callable[[str], Iterable[Found]]

_ARGUMENTS_END = regex.compile(r" (?:&&|[|>]|\\$|\.\.?(?!\S))")


def is_command_line(text: str) -> bool:
    """Whether it is all one shell command. A program whose name is also a word, such as make, needs a prompt."""
    if not text.startswith("$ "):
        opening = next(literal_matches(text.removeprefix("sudo ")), None) if text[:1].islower() else None
        if not (opening and opening["command"] and opening.start() == 0):
            return False
    command = _ARGUMENTS_END.split(text.removeprefix("$ "), 1)[0]
    cued = f"run {command.lower()}"  # after this word, its arguments belong to a command
    return any(match["command"] and match.span() == (len("run "), len(cued)) for match in literal_matches(cued))


def find_literals(text: str) -> Iterator[Found]:
    if is_command_line(text):
        yield 0, len(text), Piece(Kind.LITERAL, "")
        return
    if not (matches := list(literal_matches(text))):
        return
    paired = set(regex.findall(r"</([\w:-]+)>", text)) & set(regex.findall(r"<([\w:-]+)", text))
    for match in matches:
        if match["tag"] and match["name"] in paired and not match[0].endswith("/>"):
            piece = Piece(Kind.CLOSE if match[0][1] == "/" else Kind.OPEN, "", name=f"<{match['name']}")
        else:
            piece = Piece(Kind.POINT if match["colour"] else Kind.LITERAL, "", name=SYMBOL if match[SYMBOL] else "")
        yield *match.span(), piece


def protect(pieces: Sequence[Piece], find: Finder) -> list[Piece]:
    """Replace what `find` finds in each run of text."""
    result: list[Piece] = []
    for is_text, group in groupby(pieces, key=lambda piece: piece.is_text):
        run = list(group)
        if not is_text or not (found := list(find(text_of(run)))):
            result += run
            continue
        stretches = cut_at(run, [offset for start, end, _ in found for offset in (start, end)])
        result += stretches[0]
        for (_, _, piece), inside, after in zip(found, stretches[1::2], stretches[2::2], strict=True):
            result += [piece._replace(raw=raw_of(inside)), *after]
    return result
