"""The text and the inline codes of a source, as pieces."""

import re
from collections.abc import Iterator, Sequence

from ...parts import Kind, Piece
from .elements import Element, escaped

SEGMENT = "segment"  # names the marker with which XLIFF 1.2 divides a source

_HOLDS_TEXT = ("g", "mrk", "pc")
_OPENS, _CLOSES = ("bpt", "bx", "sc", "sm"), ("ec", "em", "ept", "ex")
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
_BLANKS = ("lb", "pb", "x-tab", "x-br", "xlf:lb", "xlf:pb")
_NOT_PLAIN = re.compile(r"([&<>]|(?<![ \t])[ \t]*[\r\n][ \t\r\n]*)")


class InlineReader:
    """Reads the sources of one unit in order, since a marker can switch translating off until a later one."""

    def __init__(self, document: str, translates: bool) -> None:
        self.document = document
        self._switches = {"": translates}  # by the marker's id; the last one counts
        self._names: dict[str, str] = {}

    @property
    def translates(self) -> bool:
        return next(reversed(self._switches.values()))

    def pieces(self, source: Element, keeps_space: bool) -> list[Piece]:
        pieces = list(self._content(source, keeps_space))
        if any(code.get("canReorder") == "no" for code in source.descendants()):
            return [
                piece if piece.text or piece.name == "kept" else piece._replace(kind=Kind.POINT) for piece in pieces
            ]
        return list(_with_clinging_codes_fixed(pieces))

    def _content(self, parent: Element, keeps_space: bool) -> Iterator[Piece]:
        for each in parent.content:
            if isinstance(each, Element):
                yield from self._element(each, keeps_space)
            elif self.translates:
                yield from _text_pieces(each, keeps_space)
            else:
                yield Piece(Kind.LITERAL, escaped(each), name="kept") if each.strip() else Piece(Kind.TEXT, each, each)

    def _element(self, element: Element, keeps_space: bool) -> Iterator[Piece]:
        raw, switch = self.document[element.start : element.end], _switch(element)
        if element.name not in _HOLDS_TEXT or not element.content:
            if element.name == "sm" and switch is not None:
                self._switches[element.get("id")] = switch
            elif element.name == "em" and element.get("startRef"):
                self._switches.pop(element.get("startRef"), None)
            yield self._code(element, raw)
        elif switch is False and not any(map(_switch, element.descendants())):
            yield Piece(Kind.LITERAL, raw, name="kept")
        else:
            if switch is not None:
                self._switches[element.opening] = switch
            name = SEGMENT if element.get("mtype") == "seg" else element.name
            yield Piece(Kind.OPEN, element.opening, name=name)
            yield from self._content(element, keeps_space)
            yield Piece(Kind.CLOSE, raw[raw.rindex("<") :], name=name)
            self._switches.pop(element.opening, None)

    def _code(self, code: Element, raw: str) -> Piece:
        if code.name in _OPENS + _CLOSES:
            key = code.get("startRef") or code.get("rid") or code.get("id")
            return self._paired(code.name in _OPENS, raw, key)
        if tag := _ANGULAR_TAG.fullmatch(code.get("id")):
            return self._paired(tag[1] == "START", raw, tag[2])
        if (code.get("ctype") or code.get("subType")) in _BLANKS:
            return Piece(Kind.BREAK, raw, " ")
        return Piece(Kind.LITERAL if code.name in ("x", "ph") else Kind.POINT, raw)

    def _paired(self, opens: bool, raw: str, key: str) -> Piece:
        name = self._names.setdefault(key, f"pair{len(self._names)}")
        return Piece(Kind.OPEN if opens else Kind.CLOSE, raw, name=name)


def _switch(element: Element) -> bool | None:
    return False if element.get("mtype") == "protected" else {"yes": True, "no": False}.get(element.get("translate"))


def _text_pieces(text: str, keeps_space: bool) -> Iterator[Piece]:
    for index, stretch in enumerate(_NOT_PLAIN.split(text)):
        if index % 2 and stretch.isspace():
            yield Piece(Kind.BREAK if keeps_space else Kind.WRAP, escaped(stretch), " ")
        elif stretch:
            yield Piece(Kind.TEXT, escaped(stretch), stretch)


def _with_clinging_codes_fixed(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """A code that touches a word is a tab, a note's mark or the like, and no word of the sentence."""
    for index, piece in enumerate(pieces):
        if piece.kind is Kind.LITERAL and not piece.name:
            before = pieces[index - 1].text[-1:] if index else ""
            after = pieces[index + 1].text[:1] if index + 1 < len(pieces) else ""
            if before.strip() and after.isalpha():
                piece = piece._replace(kind=Kind.BREAK, text=" ")
            elif before.isalpha() or after.isupper():
                piece = piece._replace(kind=Kind.POINT)
        yield piece


def codes_of(pieces: Sequence[Piece]) -> list[str]:
    return [piece.raw for piece in pieces if is_code(piece)]


def is_code(piece: Piece) -> bool:
    return piece.raw.startswith("<") or piece.name == "kept"


def with_codes(pieces: Sequence[Piece]) -> str:
    """As a memory has it: the text as it is read, and the codes as they are written."""
    return "".join(piece.raw if is_code(piece) else piece.text for piece in pieces)
