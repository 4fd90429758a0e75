"""HTML, cut at its tags and never rebuilt, so that quotes, entities and omitted end tags stay as they were."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ...languages import find_language
from ..controls import BLOCK, FIELD, is_control, split_at_controls
from ..literals import SYMBOL
from ..parts import (
    MAX_NESTING,
    Conversion,
    Encoded,
    Escape,
    FormatError,
    Join,
    Kind,
    Part,
    Passage,
    Piece,
    concatenated,
    fold,
    passages,
    raw_of,
    text_of,
)
from .tags import (
    BLOCKS,
    CHARSET,
    ENDED_BY,
    FIELDS,
    INLINE,
    MARKUP,
    PHRASING,
    RAW_TEXT,
    Tag,
    direction_of,
    escape_text,
    keeping_value,
    parse_tag,
    text_pieces,
    translated_attributes,
    with_charset,
)

__all__ = ["CHARSET", "Flow", "escape_text", "html_parts", "read_html", "text_pieces"]

MAX_FIELD_NESTING = 20

_WHOLE = FIELDS | {"option"}  # each becomes one piece
_ASIDE = re.compile(r"(?i)<(?:rp|rt|svg)\b")  # inside a sentence, and no word of it
_ICON_PIECES = 5  # two tags, a name, and a line end on each side of it
_LANGUAGE = re.compile(r"""(?i)<(?!html\b|body\b)[a-z][^<>]{0,500}?[\s:]lang\s*=\s*["']?([\w-]+)""")


@dataclass
class _Element:
    tag: Tag
    offset: int = 0
    is_allowed: bool = True  # to be translated
    is_source: bool = True  # in its language
    old_direction: str = "ltr"
    direction: str = "ltr"
    start: int | None = None  # among the block's pieces, if it began in this block

    @property
    def translates(self) -> bool:
        return self.is_allowed and self.is_source


def _is_inline(name: str) -> bool:
    return name in INLINE or is_control(name)


class Flow:
    """Gathers the pieces of a block, following the elements that are open. Markdown uses it for its HTML too.

    Args:
        page: The text, if it is all HTML.
    """

    def __init__(self, conversion: Conversion, page: str = "") -> None:
        self.conversion, self._is_page = conversion, bool(page)
        # Templates often name the wrong language. A page that marks its parts in the source language means it.
        self._trusts_root = any(map(self._is_source, {match[1] for match in _LANGUAGE.finditer(page)}))
        self._open = [_Element(Tag("", "", False, False, {}))]  # the first is the document
        self._pieces: list[Piece] = []
        self._kept: list[str] = []  # an element that is not translated, so far
        self._keeps_from_start = False

    @property
    def translates(self) -> bool:
        return self._open[-1].translates

    def take(self) -> list[Piece]:
        self._end_kept()
        for element in reversed(self._open):
            self._finish(element)
        pieces, self._pieces = self._pieces, []
        return pieces

    def take_passages(self, offset: int, escape: Escape = escape_text, join: Join = concatenated) -> Iterator[Passage]:
        return _passages(offset, self.take(), escape, join)

    def forget(self, is_forgotten: Callable[[str], bool]) -> None:
        """End the innermost elements for as long as their names pass the test."""
        while len(self._open) > 1 and is_forgotten(self._open[-1].tag.name):
            self._close(len(self._open) - 1)

    def add(self, *pieces: Piece) -> None:
        if self.translates:
            self._end_kept()
            self._pieces += pieces
        else:
            self._kept += [piece.raw for piece in pieces]

    def add_markup(self, raw: str, offset: int) -> bool:
        """Take a tag, a comment or a declaration, and tell whether it ends the block."""
        if tag := parse_tag(raw):
            return self.add_tag(tag, offset)
        kind = Kind.LITERAL if raw.startswith(("<?=", "<?php echo")) else Kind.POINT
        self.add(Piece(kind, with_charset(raw, self.conversion.charset)))
        return False

    def add_tag(self, tag: Tag, offset: int) -> bool:
        if tag.is_end:
            self._end(tag)
        else:
            self._start(tag, offset)
        if self.translates:
            self._end_kept()
        if _is_inline(tag.name) or tag.name in FIELDS or tag.has_icon_font:
            return False
        return not any(element.tag.name in ("svg", "math", *_WHOLE) for element in self._open)

    def _start(self, tag: Tag, offset: int) -> None:
        self._end_implied(tag.name)
        if len(self._open) > MAX_NESTING and not tag.is_empty:
            raise FormatError(offset, f"elements are nested more than {MAX_NESTING} deep")
        if tag.name in _WHOLE and sum(each.tag.name in _WHOLE for each in self._open) >= MAX_FIELD_NESTING:
            raise FormatError(offset, f"form fields are nested more than {MAX_FIELD_NESTING} deep")
        element = self._element(tag, offset)
        inner = translated_attributes(element.tag, offset, self.conversion) if element.translates else None
        piece = _piece(element.tag)._replace(inner=inner)
        # An inline element that is kept takes its tags along, and stands in the sentence as one word.
        is_word = _is_inline(tag.name) and not tag.is_empty and (tag.is_kept or not element.translates)
        if is_word or not (self.translates or element.translates):
            self._keeps_from_start |= self.translates
            self._kept.append(piece.raw)
        else:
            self._end_kept()
            element.start = len(self._pieces)
            self._pieces.append(piece)
        if not tag.is_empty:
            element.is_allowed &= not tag.is_kept
            self._open.append(element)

    def _end(self, tag: Tag) -> None:
        depth = next((d for d in reversed(range(len(self._open))) if self._open[d].tag.name == tag.name), 0)
        if depth and not _is_inline(tag.name):
            self._close(depth + 1)
        if self.translates or _is_inline(tag.name) or not depth or self._open[depth].start is None:
            self.add(_piece(tag))
        else:
            self._end_kept()
            self._pieces.append(_piece(tag))
        if depth:
            self._close(depth)

    def _end_implied(self, name: str) -> None:
        depth = len(self._open)
        while depth > 1 and not _is_inline(name):
            depth -= 1
            if name in ENDED_BY.get(self._open[depth].tag.name, ()):
                self._close(depth)
            elif self._open[depth].tag.name not in INLINE:
                break

    def _close(self, depth: int) -> None:
        while len(self._open) > depth:
            self._finish(self._open.pop())

    def _finish(self, element: _Element) -> None:
        """Make one piece of an element whose text is no part of the sentence around it."""
        start, element.start, tag = element.start, None, element.tag
        if start is None:
            return
        if tag.name in FIELDS or (tag.name == "option" and "value" not in tag.attributes):
            self._end_kept()
            pieces = [piece._replace(name=BLOCK) if piece.name == FIELD else piece for piece in self._pieces[start:]]
            raw, inner = raw_of(pieces), list[Part](_passages(element.offset, pieces, escape_text, concatenated))
            if tag.name == "option":
                inner = [Encoded(element.offset, inner, partial(keeping_value, raw))]
            self._pieces[start:] = [Piece(Kind.POINT, raw, name=FIELD if tag.name in FIELDS else BLOCK, inner=inner)]
        elif len(self._pieces) - start <= _ICON_PIECES:
            pieces = self._pieces[start:]
            if tag.draws_icon(text_of(pieces)):
                self._pieces[start:] = [fold(Kind.LITERAL, pieces, SYMBOL)]

    def _element(self, tag: Tag, offset: int) -> _Element:
        parent = self._open[-1]
        element = _Element(tag, offset, parent.is_allowed, parent.is_source, parent.old_direction, parent.direction)
        if tag.value("translate") == "no" or "notranslate" in (tag.value("class") or "").split():
            element.is_allowed = False
        elif tag.value("translate") in ("yes", ""):
            element.is_allowed = True
        if tag.language and (self._trusts_root or tag.name not in ("html", "body")):
            element.is_source = self._is_source(tag.language)
        if self.conversion.target:
            self._turn(element, direction_of(self.conversion.source), direction_of(self.conversion.target))
        return element

    def _turn(self, element: _Element, source: str, target: str) -> None:
        """Give what is translated the target's direction, and let code and other languages keep their own."""
        tag, given = element.tag, element.tag.value("dir")
        if source == target or tag.is_empty or tag.name == "bdo":
            return
        if given:
            element.old_direction = element.direction = given
        if element.translates and not tag.is_kept:
            is_outer = self._is_page and (tag.name in BLOCKS or tag.name in ("html", "body"))
            turns = given == source if given else bool(tag.language) or (is_outer and element.direction == source)
            wanted = target if turns else element.direction
        else:
            wanted = element.old_direction if tag.language or tag.name == "pre" else element.direction
        if wanted != element.direction:
            element.tag, element.direction = tag.with_direction(wanted), wanted

    def _is_source(self, language: str) -> bool:
        return find_language(self.conversion.source, [language]) is not None

    def _end_kept(self) -> None:
        is_whole, self._keeps_from_start = self._keeps_from_start and self.translates, False
        if not (raw := "".join(self._kept)):
            return
        before = self._pieces[-1].text if self._pieces else ""
        # A superscript is a footnote, unless it follows a number or a unit.
        is_note = raw[:4].lower() == "<sup" and not re.search(r"\d$|\b\w\w?$", before[-4:])
        kind = Kind.LITERAL if is_whole and not is_note and not _ASIDE.match(raw) else Kind.POINT
        self._pieces.append(Piece(kind, raw, name="" if is_whole else BLOCK))
        self._kept = []


def _piece(tag: Tag) -> Piece:
    if tag.name in FIELDS:
        return Piece(Kind.POINT, tag.raw, name=FIELD if tag.is_empty else BLOCK)
    if not _is_inline(tag.name):
        return Piece(Kind.POINT, tag.raw, name=BLOCK)
    if tag.is_empty and is_control(tag.name):
        return Piece(Kind.POINT, tag.raw, name=FIELD)
    if tag.name == "br":
        return Piece(Kind.BREAK, tag.raw, " ", tag.name)
    if not tag.is_empty and (tag.name in PHRASING or is_control(tag.name)):
        return Piece(Kind.CLOSE if tag.is_end else Kind.OPEN, tag.raw, name=tag.name)
    return Piece(Kind.POINT, tag.raw, name=tag.name)


def _passages(offset: int, pieces: list[Piece], escape: Escape, join: Join) -> Iterator[Passage]:
    for stretch in split_at_controls(pieces):
        yield from passages(offset, stretch, escape, join)
        offset += len(raw_of(stretch))


def read_html(text: str, conversion: Conversion) -> Iterator[Part]:
    return html_parts(text, 0, Flow(conversion, page=text))


def html_parts(text: str, offset: int, flow: Flow) -> Iterator[Part]:
    start = position = 0
    while match := MARKUP.search(text, position):
        flow.add(*text_pieces(text[position : match.start()]))
        ends_block = flow.add_markup(match[0], offset + match.start())
        position = match.end()
        name = (match["name"] or "").lower()
        if name in RAW_TEXT and (tag := parse_tag(match[0])) and not (tag.is_end or tag.is_empty):
            closing = re.compile(rf"(?i)</{name}(?![^\s/>])|\Z").search(text, position)
            assert closing is not None
            flow.add(Piece(Kind.POINT, text[position : closing.start()]))
            position = closing.start()
        if ends_block:
            yield from flow.take_passages(offset + start)
            start = position
    flow.add(*text_pieces(text[position:]))
    yield from flow.take_passages(offset + start)
