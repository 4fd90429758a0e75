"""HTML, cut at its tags and never rebuilt, so that quotes, entities and omitted end tags stay as they were."""

import re
from collections.abc import Iterator
from html import escape, unescape
from typing import NamedTuple

from ..languages import find_language
from .parts import MAX_NESTING, Conversion, Encoded, FormatError, Kind, Part, Passage, Piece, passages, plain

# What is never closed runs to the end of the file, as in a browser. That also keeps the search linear.
_MARKUP = re.compile(
    r"""<!--(?:-?>|.*?(?:-->|\Z)) | <!\[CDATA\[.*?(?:\]\]>|\Z) | <\?php.*?(?:\?>|\Z) | <[!?][^>]*+>?
    | <(?P<end>/)?(?P<name>[a-zA-Z][^\s/>]*+)(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+>?""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(
    r"""(?P<name>[^\s"'/=>]++)(?:\s*+=\s*+(?P<quote>["']?)(?P<value>(?<=")[^"]*|(?<=')[^']*|[^\s>]*))?"""
)
_NOT_PLAIN = re.compile(r"(&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w{1,31});?|(?<![ \t])[ \t]*[\r\n][ \t\r\n]*)")
CHARSET = re.compile(r"""(?i)(?:<meta\s[^>]{0,200}?charset|<\?xml\s[^>]{0,200}?encoding)\s*=\s*["']?([\w.:-]+)""")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_PHRASING = _names("a abbr b bdi bdo big cite data del dfn em font i ins mark nobr q s small span strike strong time u")
_KEPT_INLINE = _names("code kbd math rp rt samp sub sup svg tt var")
_ASIDE = re.compile(r"(?i)<(?:rp|rt|svg)\b")  # inside a sentence, and no word of it
_INLINE = _PHRASING | _KEPT_INLINE | _names("br img ruby wbr")
_RAW_TEXT = _names("script style textarea xmp")
_KEPT = _KEPT_INLINE | _RAW_TEXT | {"pre"}
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_BLOCKS = _names(
    "address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr main nav "
    "ol p pre section table ul"
)
# The elements whose end tag may be left out, and the start tags that end them.
_ENDED_BY = {
    "p": _BLOCKS | _names("dd dt li td th tr"),
    "li": _names("li"),
    "option": _names("option optgroup"),
    "tr": _names("tr tbody tfoot"),
    "head": _names("body"),
    **dict.fromkeys(("dd", "dt"), _names("dd dt")),
    **dict.fromkeys(("td", "th"), _names("td th tr tbody tfoot")),
    **dict.fromkeys(("rp", "rt"), _names("rp rt")),
}
_PROSE_ATTRIBUTES = _names("alt aria-description aria-label label placeholder title")
_PROSE_META = _names("description og:description og:title twitter:description twitter:title")


def escape_text(text: str, starts_line: bool) -> str:
    return escape(text, quote=False)


def _escape_attribute(text: str, starts_line: bool) -> str:
    return escape(text)


def text_pieces(raw: str) -> list[Piece]:
    """Text with its entities and line ends as pieces of their own."""
    pieces = []
    for index, stretch in enumerate(_NOT_PLAIN.split(raw)):
        if index % 2 and stretch[0] != "&":
            pieces.append(Piece(Kind.WRAP, stretch, " "))
        elif stretch:
            pieces.append(Piece(Kind.TEXT, stretch, unescape(stretch)) if index % 2 else plain(stretch))
    return pieces


class _Element(NamedTuple):
    name: str
    translates: bool


class Flow:
    """Gathers the pieces of a block, following the elements that are open. Markdown uses it for its HTML too."""

    def __init__(self, conversion: Conversion) -> None:
        self.conversion = conversion
        self._open: list[_Element] = []
        self._pieces: list[Piece] = []
        self._kept: list[str] = []  # an element that is not translated, so far

    @property
    def translates(self) -> bool:
        return not self._open or self._open[-1].translates

    def take(self) -> list[Piece]:
        self._end_kept()
        pieces, self._pieces = self._pieces, []
        return pieces

    def forget_inline_elements(self) -> None:
        while self._open and (self._open[-1].name not in _BLOCKS):
            self._open.pop()

    def add(self, *pieces: Piece) -> None:
        if self.translates:
            self._end_kept()
            self._pieces += pieces
        else:
            self._kept += [piece.raw for piece in pieces]

    def add_markup(self, raw: str, offset: int) -> bool:
        """Take a tag, a comment or a declaration, and tell whether it ends the block."""
        tag = _MARKUP.match(raw)
        if tag is None or not tag["name"]:
            self.add(Piece(Kind.LITERAL if raw.startswith(("<?=", "<?php echo")) else Kind.POINT, self._declared(raw)))
            return False
        name = tag["name"].lower()
        in_foreign = any(element.name in ("svg", "math") for element in self._open)
        if tag["end"]:
            self.add(Piece(Kind.CLOSE if name in _PHRASING else Kind.POINT, raw, name=name))
            if depth := next((d for d in range(len(self._open), 0, -1) if self._open[d - 1].name == name), 0):
                del self._open[depth - 1 :]
        else:
            self._start(name, raw, offset)
        if self.translates:
            self._end_kept()
        return name not in _INLINE and not in_foreign

    def _start(self, name: str, raw: str, offset: int) -> None:
        self._end_implied(name)
        attributes = {match["name"].lower(): match for match in _ATTRIBUTE.finditer(raw, 1 + len(name))}
        values = {key: (match["value"] or "").lower() for key, match in attributes.items()}
        translates = self._allows_translation(name, values)
        if is_empty := name in _VOID or _closes_itself(raw):
            kind = Kind.BREAK if name == "br" else Kind.POINT
        else:
            kind = Kind.OPEN if name in _PHRASING else Kind.POINT
            if len(self._open) >= MAX_NESTING:
                raise FormatError(offset, f"elements are nested more than {MAX_NESTING} deep")
        inner = self._with_attributes(name, raw, offset, attributes) if translates else None
        piece = Piece(kind, raw, " " * (name == "br"), name, inner)
        # An inline element that is kept takes its tags along, and stands in the sentence as one word.
        if name not in _INLINE:
            self.add(piece)
        if not is_empty:
            self._open.append(_Element(name, translates and name not in _KEPT))
        if name in _INLINE:
            self.add(piece)

    def _end_implied(self, name: str) -> None:
        depth = len(self._open)
        while depth and name not in _INLINE:
            depth -= 1
            if name in _ENDED_BY.get(self._open[depth].name, ()):
                del self._open[depth:]
            elif self._open[depth].name not in _INLINE:
                break

    def _allows_translation(self, name: str, values: dict[str, str]) -> bool:
        if values.get("translate") == "no" or "notranslate" in values.get("class", "").split():
            return False
        if name not in ("html", "body") and values.get("lang") and not self._is_source(values["lang"]):
            return False
        return self.translates or values.get("translate") in ("yes", "")

    def _is_source(self, language: str) -> bool:
        return find_language(self.conversion.source, [language]) is not None

    def _with_attributes(
        self, name: str, raw: str, offset: int, attributes: dict[str, re.Match[str]]
    ) -> list[Part] | None:
        if name == "meta" and CHARSET.match(raw):
            return [self._declared(raw)]
        kinds = {(attributes[key]["value"] or "").lower() for key in ("name", "property", "type") if key in attributes}
        prose = set(_PROSE_ATTRIBUTES)
        prose |= {"content"} if name == "meta" and kinds & _PROSE_META else set()
        prose |= (
            {"value"}
            if name == "input" and kinds & {"button", "reset", "submit"} and "name" not in attributes
            else set()
        )
        parts: list[Part] = []
        position = 0
        for key, match in sorted(attributes.items(), key=lambda item: item[1].start()):
            if not (value := match["value"]):
                continue
            if key in ("lang", "xml:lang") and self.conversion.target:
                parts += [raw[position : match.start("value")], self.conversion.target]
            elif key in prose:
                passage = Passage(offset + match.start("value"), text_pieces(value), _escape_attribute)
                quoted = passage if match["quote"] else Encoded(passage.offset, [passage], _quoted_if_needed)
                parts += [raw[position : match.start("value")], quoted]
            else:
                continue
            position = match.end("value")
        return [*parts, raw[position:]] if parts else None

    def _declared(self, raw: str) -> str:
        match = CHARSET.match(raw)
        if match is None or match[1].lower() == self.conversion.charset:
            return raw
        return raw[: match.start(1)] + self.conversion.charset + raw[match.end(1) :]

    def _end_kept(self) -> None:
        if raw := "".join(self._kept):
            before = self._pieces[-1].text if self._pieces else ""
            # A superscript is a footnote, unless it follows a number or a unit.
            is_note = raw[:4].lower() == "<sup" and not re.search(r"\d$|\b\w\w?$", before[-4:])
            self._pieces.append(
                Piece(Kind.POINT if is_note or _ASIDE.match(raw) or raw[0] != "<" else Kind.LITERAL, raw)
            )
            self._kept = []


def _closes_itself(tag: str) -> bool:
    return tag.endswith("/>") and "=" not in re.split(r"[\s\"']", tag)[-1]


def _quoted_if_needed(value: str) -> str:
    return f'"{value}"' if re.search(r"[\s=`]", value) else value


def read_html(text: str, conversion: Conversion) -> Iterator[Part]:
    return html_parts(text, 0, Flow(conversion))


def html_parts(text: str, offset: int, flow: Flow) -> Iterator[Part]:
    start = position = 0
    while match := _MARKUP.search(text, position):
        flow.add(*text_pieces(text[position : match.start()]))
        ends_block = flow.add_markup(match[0], offset + match.start())
        position = match.end()
        if (name := (match["name"] or "").lower()) in _RAW_TEXT and not match["end"] and not _closes_itself(match[0]):
            closing = re.compile(rf"(?i)</{name}(?![^\s/>])|\Z").search(text, position)
            assert closing is not None
            flow.add(Piece(Kind.POINT, text[position : closing.start()]))
            position = closing.start()
        if ends_block:
            yield from passages(offset + start, flow.take(), escape_text)
            start = position
    flow.add(*text_pieces(text[position:]))
    yield from passages(offset + start, flow.take(), escape_text)
