"""One HTML tag: what kind of element it starts, and which of its attributes a translation changes."""

import re
from functools import cache
from html import escape, unescape
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from langcodes import Language

from ..controls import BLOCK, FIELD, is_control
from ..parts import Conversion, Edit, Encoded, Kind, Part, Passage, Piece, edited, plain

# What is never closed runs to the end of the file, as in a browser. That also keeps the search linear.
MARKUP = re.compile(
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


PHRASING = _names("a abbr b bdi bdo big cite data del dfn em font i ins mark nobr q s small span strike strong time u")
KEPT_INLINE = _names("code kbd math rp rt samp sub sup svg tt var")
INLINE = PHRASING | KEPT_INLINE | _names("br img ruby wbr")
RAW_TEXT = _names("script style textarea xmp")
KEPT = KEPT_INLINE | RAW_TEXT | {"pre"}
VOID = _names("area base br col embed hr img input link meta param source track wbr")
BLOCKS = _names(
    "address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr main nav "
    "ol p pre section table ul"
)
# The elements whose end tag may be left out, and the start tags that end them.
ENDED_BY = {
    "p": BLOCKS | _names("dd dt li td th tr"),
    "li": _names("li"),
    "option": _names("option optgroup"),
    "tr": _names("tr tbody tfoot"),
    "head": _names("body"),
    **dict.fromkeys(("dd", "dt"), _names("dd dt")),
    **dict.fromkeys(("td", "th"), _names("td th tr tbody tfoot")),
    **dict.fromkeys(("rp", "rt"), _names("rp rt")),
}
FIELDS = _names("datalist input meter progress select textarea")
_PROSE_ATTRIBUTES = _names("alt aria-description aria-label label placeholder title")
_PROSE_META = _names("description og:description og:title twitter:description twitter:title")
# A ligature font draws a name as a picture.
_ICON_FONT = re.compile(r"(?:material|google)[- ](?:icons|symbols)")
_ICON_HINT = re.compile(r"(?<![a-z])(?:icon|symbol|glyph|ligature|fa[bsrl]?$)")
_CAPTION_HINT = re.compile("button|caption|label|text|title")
_ICON_NAME = re.compile(r"[a-z\d]+(?:[_-][a-z\d]+)*")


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


class Tag(NamedTuple):
    raw: str
    name: str
    is_end: bool
    is_empty: bool
    attributes: dict[str, re.Match[str]]  # found in `raw`

    def value(self, key: str) -> str | None:
        return (self.attributes[key]["value"] or "").strip().lower() if key in self.attributes else None

    @property
    def language(self) -> str | None:
        return self.value("lang") or self.value("xml:lang")

    @property
    def is_inline(self) -> bool:
        return self.name in INLINE or is_control(self.name)

    def piece(self) -> Piece:
        if self.name in FIELDS:
            return Piece(Kind.POINT, self.raw, name=FIELD if self.is_empty else BLOCK)
        if not self.is_inline:
            return Piece(Kind.POINT, self.raw, name=BLOCK)
        if self.is_empty and is_control(self.name):
            return Piece(Kind.POINT, self.raw, name=FIELD)
        if self.name == "br":
            return Piece(Kind.BREAK, self.raw, " ", self.name)
        if not self.is_empty and (self.name in PHRASING or is_control(self.name)):
            return Piece(Kind.CLOSE if self.is_end else Kind.OPEN, self.raw, name=self.name)
        return Piece(Kind.POINT, self.raw, name=self.name)

    def with_direction(self, direction: str) -> "Tag":
        if (given := self.attributes.get("dir")) and given["value"]:
            raw = self.raw[: given.start("value")] + direction + self.raw[given.end("value") :]
        else:
            raw = with_attribute(self.raw, self.name, f'dir="{direction}"')
        return self._replace(raw=raw, attributes=attributes_of(raw, self.name))

    @property
    def is_kept(self) -> bool:
        """Whether its content is code or the like. MDX sites have components for that."""
        return self.name.lower() in KEPT or self.name in ("CodeBlock", "InlineCode")

    @property
    def has_icon_font(self) -> bool:
        return _ICON_FONT.search(f"{self.value('class')} {self.value('style')}") is not None

    def draws_icon(self, content: str) -> bool:
        if self.has_icon_font:
            return len(content.split()) == 1
        if not _ICON_NAME.fullmatch(content.strip()):
            return False
        names = [self.name.lower(), *(self.value("class") or "").split()]
        hints = names if self.name in ("i", "span") else names[:1]
        if any(_ICON_HINT.search(name) and not _CAPTION_HINT.search(name) for name in hints):
            return True
        return self.name == "i" and ("_" in content or self.value("aria-hidden") == "true")


def parse_tag(raw: str) -> Tag | None:
    """Nothing for a comment or a declaration."""
    if (match := MARKUP.match(raw)) is None or not match["name"]:
        return None
    name = match["name"].lower()
    closes_itself = raw.endswith("/>") and "=" not in re.split(r"[\s\"']", raw)[-1]
    return Tag(raw, name, bool(match["end"]), name in VOID or closes_itself, attributes_of(raw, name))


def attributes_of(raw: str, name: str) -> dict[str, re.Match[str]]:
    return {match["name"].lower(): match for match in _ATTRIBUTE.finditer(raw, 1 + len(name))}


def with_attribute(raw: str, name: str, attribute: str) -> str:
    return f"{raw[: 1 + len(name)]} {attribute}{raw[1 + len(name) :]}"


@cache
def direction_of(language: str) -> str:
    """`ltr` or `rtl`, as CLDR has it for the language's script."""
    try:
        return Locale.parse(f"und_{Language.get(language).maximize().script}").text_direction
    except (ValueError, UnknownLocaleError):
        return "ltr"


def with_charset(raw: str, charset: str) -> str:
    match = CHARSET.match(raw)
    if match is None or match[1].lower() == charset:
        return raw
    return raw[: match.start(1)] + charset + raw[match.end(1) :]


def translated_attributes(tag: Tag, offset: int, conversion: Conversion) -> list[Part] | None:
    """The tag in parts, if it has prose or names the language or the charset."""
    if tag.name == "meta" and CHARSET.match(tag.raw):
        return [with_charset(tag.raw, conversion.charset)]
    kinds = {tag.value(key) for key in ("name", "property", "type")}
    prose = set(_PROSE_ATTRIBUTES)
    if tag.name == "meta" and kinds & _PROSE_META:
        prose.add("content")
    if tag.name == "input" and kinds & {"button", "reset", "submit"} and "name" not in tag.attributes:
        prose.add("value")
    edits: list[Edit] = []
    for key, match in sorted(tag.attributes.items(), key=lambda item: item[1].start()):
        start, end = match.span("value")
        if match["value"] and key in ("lang", "xml:lang") and conversion.target:
            edits.append((start, end, [conversion.target]))
        elif match["value"] and key in prose:
            passage = Passage(offset + start, text_pieces(match["value"]), _escape_attribute, typeset=False)
            edits.append((start, end, [passage if match["quote"] else Encoded(None, [passage], _quoted_if_needed)]))
    return list(edited(tag.raw, edits)) if edits else None


def _quoted_if_needed(value: str) -> str:
    return f'"{value}"' if re.search(r"[\s=`]", value) else value


def keeping_value(source: str, translation: str) -> str:
    """An `<option>` with no `value` submits its text, so the translated one is given the old text as its value."""
    if translation == source:
        return source
    text = MARKUP.sub(lambda match: match[0] if match[0].startswith("<?") else "", source)
    value = re.sub(r"[ \t\r\n\f]+", " ", text).strip(" ")
    quoted = f"'{value}'" if '"' in value and "'" not in value else '"' + value.replace('"', "&quot;") + '"'
    return with_attribute(translation, "option", f"value={quoted}")
