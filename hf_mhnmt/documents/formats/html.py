"""HTML, cut at its tags and never rebuilt, so that quotes, entities and omitted end tags stay as they were."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ...languages import find_language
from ...prose.literals import SYMBOL
from ..controls import BLOCK, FIELD, passages
from ..parts import MAX_NESTING, Conversion, Encoded, FormatError, Kind, Part, Piece, fold, raw_of, text_of
from . import tags
from .tags import BLOCKS, ENDED_BY, FIELDS, INLINE, MARKUP, RAW_TEXT, Tag, escape_text, parse_tag, text_pieces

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
    is_word: bool = False  # it is kept, tags and all, and stands in the sentence as one word

    @property
    def translates(self) -> bool:
        return self.is_allowed and self.is_source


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

    @property
    def translates(self) -> bool:
        return self._open[-1].translates

    def take(self) -> list[Piece]:
        for element in reversed(self._open):
            self._finish(element)
        pieces, self._pieces = self._pieces, []
        return pieces

    def forget(self, is_forgotten: Callable[[str], bool]) -> None:
        """End the innermost elements for as long as their names pass the test."""
        while len(self._open) > 1 and is_forgotten(self._open[-1].tag.name):
            self._close(len(self._open) - 1)

    def add(self, *pieces: Piece) -> None:
        if self.translates:
            self._pieces += pieces
        elif raw := raw_of(pieces):
            self._pieces.append(Piece(Kind.POINT, raw, name=BLOCK))

    def add_markup(self, raw: str, offset: int) -> bool:
        """Take a tag, a comment or a declaration, and tell whether it ends the block."""
        if tag := parse_tag(raw):
            return self.add_tag(tag, offset)
        kind = Kind.LITERAL if raw.startswith(("<?=", "<?php echo")) else Kind.POINT
        self.add(Piece(kind, tags.with_charset(raw, self.conversion.charset)))
        return False

    def add_tag(self, tag: Tag, offset: int) -> bool:
        if tag.is_end:
            self._end(tag)
        else:
            self._start(tag, offset)
        if tag.is_inline or tag.name in FIELDS or tag.has_icon_font:
            return False
        return not any(element.tag.name in ("svg", "math", *_WHOLE) for element in self._open)

    def _start(self, tag: Tag, offset: int) -> None:
        self._end_implied(tag)
        if len(self._open) > MAX_NESTING and not tag.is_empty:
            raise FormatError(offset, f"elements are nested more than {MAX_NESTING} deep")
        if tag.name in _WHOLE and sum(each.tag.name in _WHOLE for each in self._open) >= MAX_FIELD_NESTING:
            raise FormatError(offset, f"form fields are nested more than {MAX_FIELD_NESTING} deep")
        element = self._element(tag, offset)
        is_word = tag.is_inline and not tag.is_empty and (tag.is_kept or not element.translates)
        element.is_word = is_word and self.translates
        if self.translates or (element.translates and not is_word):
            element.start = len(self._pieces)
        if is_word or element.start is None:
            self._pieces.append(Piece(Kind.POINT, element.tag.raw, name=BLOCK))
        else:
            inner = tags.translated_attributes(element.tag, offset, self.conversion) if element.translates else None
            self._pieces.append(element.tag.piece()._replace(inner=inner))
        if not tag.is_empty:
            element.is_allowed &= not tag.is_kept
            self._open.append(element)

    def _end(self, tag: Tag) -> None:
        depth = next((d for d in reversed(range(len(self._open))) if self._open[d].tag.name == tag.name), 0)
        if depth and not tag.is_inline:
            self._close(depth + 1)
        self.add(tag.piece())
        if depth:
            self._close(depth)

    def _end_implied(self, tag: Tag) -> None:
        depth = len(self._open)
        while depth > 1 and not tag.is_inline:
            depth -= 1
            if tag.name in ENDED_BY.get(self._open[depth].tag.name, ()):
                self._close(depth)
            elif self._open[depth].tag.name not in INLINE:
                break

    def _close(self, depth: int) -> None:
        while len(self._open) > depth:
            element = self._open.pop()
            if element.is_word and element.start is not None:
                self._make_word(element.start)
            self._finish(element)

    def _make_word(self, start: int) -> None:
        if any(piece.name != BLOCK or piece.inner for piece in self._pieces[start:]):
            return  # something inside it is translated after all
        raw, before = raw_of(self._pieces[start:]), self._pieces[start - 1].text if start else ""
        # A superscript is a footnote, unless it follows a number or a unit.
        is_note = raw[:4].lower() == "<sup" and not re.search(r"\d$|\b\w\w?$", before[-4:])
        self._pieces[start:] = [Piece(Kind.POINT if is_note or _ASIDE.match(raw) else Kind.LITERAL, raw)]

    def _finish(self, element: _Element) -> None:
        """Make one piece of an element whose text is no part of the sentence around it."""
        start, element.start, tag = element.start, None, element.tag
        if start is None or element.is_word:
            return
        if tag.name in FIELDS or (tag.name == "option" and "value" not in tag.attributes):
            pieces = [piece._replace(name=BLOCK) if piece.name == FIELD else piece for piece in self._pieces[start:]]
            raw, inner = raw_of(pieces), list[Part](passages(element.offset, pieces, escape_text))
            if tag.name == "option":
                inner = [Encoded(element.offset, inner, partial(tags.keeping_value, raw))]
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
            self._turn(element, tags.direction_of(self.conversion.source), tags.direction_of(self.conversion.target))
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
            yield from passages(offset + start, flow.take(), escape_text)
            start = position
    flow.add(*text_pieces(text[position:]))
    yield from passages(offset + start, flow.take(), escape_text)
