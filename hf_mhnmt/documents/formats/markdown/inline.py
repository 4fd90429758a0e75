"""The pieces of a paragraph of Markdown: its text, emphasis, links, code and tags."""

import re
from collections import Counter

from markdown_it.token import Token

from ...parts import Escape, Kind, Passage, Piece, edited, plain
from ..html import Flow
from ..tags import BLOCKS, ENDED_BY, KEPT, PHRASING, Tag, parse_tag, text_pieces
from . import jsx
from .parser import Document, Lines
from .writing import join_markdown

_TITLED_ROLE = re.compile(r"(\{(?:any|doc|download|ref|term)\}`)([^`<]*[^`<\s])(\s+<[^`<>]+>`)")
_TITLE = re.compile(r"""\s"([^"\\\n]+)"\s*\)$""")


def add_inline(flow: Flow, document: Document, lines: Lines, start: int, end: int, escape: Escape) -> None:
    """Add to `flow` what lies between two positions in `lines`."""
    content, tokens = lines.joined, document.inline_tokens(lines, start, end)
    unclosed = _unclosed_tags(tokens)
    position = label_start = start
    in_autolink = False
    for token in tokens:
        if token.markup == "autolink":
            in_autolink = token.nesting > 0
        if in_autolink:
            continue
        stop = _end_of(token, content, start, position)
        raw, offset = lines.raw(position, stop), lines.offset(position)
        tag = unclosed.get(id(token))
        if tag and _is_word(tag, content[position - 1 : position], content[stop : stop + 1]):
            flow.add(Piece(Kind.LITERAL, raw))
        elif token.type == "html_inline":
            flow.add_markup(raw, offset)
        elif token.type == "jsx" and (tag := jsx.parse_tag(raw)):
            flow.add_tag(tag, offset)
        elif token.type == "image":
            inside, label_end = Flow(flow.conversion), position + 2 + len(token.content)
            inside.add(Piece(Kind.POINT, "!["))
            add_inline(inside, document, lines, position + 2, label_end, escape)
            target = _link_end(lines.raw(label_end, stop), lines.offset(label_end), token.content)
            inside.add(target._replace(kind=Kind.POINT))
            flow.add(Piece(Kind.POINT, raw, inner=[Passage(offset, inside.take(), escape, join_markdown, False)]))
        elif token.type == "link_close" and token.markup != "autolink":
            flow.add(_link_end(raw, offset, content[label_start:position]))
        elif raw:
            flow.add(*_pieces(token, raw))
        label_start = stop if token.type == "link_open" else label_start
        position = stop
    flow.add(*text_pieces(lines.raw(position, end)))


def _unclosed_tags(tokens: list[Token]) -> dict[int, Tag]:
    """The start tags that have no end tag in this paragraph, by the identity of their tokens."""
    unclosed, ends = {}, Counter[str]()
    for token in reversed(tokens):
        if token.type == "html_inline" and (tag := parse_tag(token.content)) and not tag.is_empty:
            if tag.is_end or ends[tag.name]:
                ends[tag.name] += 1 if tag.is_end else -1
            else:
                unclosed[id(token)] = tag
    return unclosed


def _is_word(tag: Tag, before: str, after: str) -> bool:
    """Whether the text speaks of an unclosed tag. It may also be a list item or emphasis whose end is left out."""
    is_layout = tag.name not in KEPT and (tag.name in BLOCKS or tag.name in ENDED_BY or tag.name in PHRASING)
    return not is_layout or (before.isspace() and not after.isalnum() and not tag.attributes)


def _end_of(token: Token, content: str, parsed_from: int, start: int) -> int:
    if "end" in token.meta and token.type != "text":
        return parsed_from + token.meta["end"]
    if token.type in ("softbreak", "hardbreak"):
        return content.index("\n", start) + 1
    if token.type == "link_open":
        return start + 1
    return start + len(token.content if token.type in ("text", "html_inline") else token.markup)


def _pieces(token: Token, raw: str) -> list[Piece]:
    if token.type == "text":
        return [plain(raw)]
    if token.type == "text_special":
        return [Piece(Kind.TEXT, raw, token.content)]
    if token.type in ("softbreak", "hardbreak"):
        return [Piece(Kind.WRAP if token.type == "softbreak" else Kind.BREAK, raw, " ")]
    if token.type == "literal" and (role := _TITLED_ROLE.fullmatch(raw)) and "\n" not in raw:
        return [Piece(Kind.OPEN, role[1], name="a"), *text_pieces(role[2]), Piece(Kind.CLOSE, role[3], name="a")]
    if token.nesting and token.markup != "autolink":
        return [Piece(Kind.OPEN if token.nesting > 0 else Kind.CLOSE, raw, name=token.tag)]
    is_aside = token.type == "note" or (token.type == "jsx" and jsx.COMMENT.match(raw))
    return [Piece(Kind.POINT if is_aside else Kind.LITERAL, raw)]


def _link_end(raw: str, offset: int, label: str) -> Piece:
    if raw in ("]", "][]"):  # the text is also the reference's label, which must outlive it
        return Piece(Kind.CLOSE, raw, name="a", rewritten=f"][{' '.join(label.split())}]")
    if title := _TITLE.search(raw):
        prose = Passage(offset, text_pieces(title[1]), _escape_title, typeset=False)
        return Piece(Kind.CLOSE, raw, name="a", inner=list(edited(raw, [(*title.span(1), [prose])])))
    return Piece(Kind.CLOSE, raw, name="a")


def _escape_title(text: str, starts_line: bool) -> str:
    return re.sub(r'["\\|]|&(?=#?\w+;)', r"\\\g<0>", text)
