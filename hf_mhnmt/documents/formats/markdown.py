"""Markdown and MDX. markdown-it-py says what everything is, and the text is cut at those places."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import unescape
from typing import Any

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ..encodings import LINE_END, LineIndex
from ..parts import MAX_NESTING, Conversion, Encoded, Escape, FormatError, Kind, Part, Passage, Piece, plain, verbatim
from . import jsx
from .anchors import Anchors
from .directives import comment, directive, is_myst, line_of
from .emphasis import join_markdown
from .html import Flow, html_parts
from .tags import BLOCKS, ENDED_BY, KEPT, MARKUP, PHRASING, Tag, parse_tag, text_pieces

_INLINE_NESTING = 20  # brackets that lie deeper are text
_FRONT_MATTER = re.compile(
    r"(?s)[\s\ufeff]*+(---|\+\+\+)[ \t]*(?:\r\n|\r|\n)(?=\s*(?:#[^\r\n]*+\s*+)*+[\w\"'\[{-][^\r\n]*[:=\]])"
    r".*?[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n])"
)
# After blank lines it could also be a rule and a paragraph, so it must begin with a key.
_LATE_FRONT_MATTER = re.compile(r"\s*+\S++\s*+(?:#[^\r\n]*+\s*+)*+(?:[\w\"'.-]++ *[:=]|\[)")
# Common extensions that CommonMark reads as prose. A line of the first kind is copied, and so is a margin.
_OWN_LINE = re.compile(r"\[TOC\]|\{:.*\}|import .* from ['\"].*")
_MARGIN = re.compile(r"\[[ xX]\] +|\[\^[^\]\s]+\]: *|: +|\[![A-Za-z]+\][+-]?(?: +|$)")
_CALLOUT = re.compile(r"\[![A-Za-z]+\]")
_ROLE = r"\{[\w:+-]+\}(?P<ticks>`++).{1,1000}?(?<!`)(?P=ticks)(?!`)"
_TITLED_ROLE = re.compile(r"(\{(?:any|doc|download|ref|term)\}`)([^`<]*[^`<\s])(\s+<[^`<>]+>`)")
_RAW_BLOCK = re.compile(r"(?i)<(pre|script|style|textarea)(?![^\s>])")
_END_TAG = re.compile(r"</([a-zA-Z][^\s/>]*+)")
_HTML_HEADING = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<(pre|script|style|textarea)\b.*?(?:</\1|\Z)|<h[1-6]\b[^<>]*>(?P<text>.{1,2000}?)</h[1-6]>"
)
_EXTENSION = re.compile(
    r"(?P<note>\[\^[^\]\s]+\]| \{[#.:][^{}\n]*\}$)|\$\$[^$]+\$\$|\$(?=[^\s\d])[^$\n]+(?<!\s)\$(?!\w)|\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|\[\[[^\[\]\n]+\]\](?![(\[])|https?://(?:[^\s<>()\[\]]|\([^\s()]*\))+(?<![.,;:!?*_~'\"])"
    rf"|(?s:{_ROLE})"
)
_TEXT_END = re.compile(r"[\n!$&*<\[\\\]_`{~]|https?://| \{")
_SPECIAL = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<!\S)#(?=#*\s*$)")
_BLOCK_START = re.compile(r"^(\s*\d*)((?<=\d)[.)](?!\S)|(?<!\d)(?:[-+#>=:]|!(?=!!)|\?(?=\?\?)|/(?=//)))")
_TITLE = re.compile(r"""\s"([^"\\\n]+)"\s*\)$""")


def _escape(text: str, starts_line: bool) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", text)
    text = text[:-2] + "&#92;" if text.endswith("\\") else text  # a table would read it with the next bar
    return _BLOCK_START.sub(r"\1\\\2", text) if starts_line else text


def _escape_mdx(text: str, starts_line: bool) -> str:
    text = re.sub(r"[{}]", r"\\\g<0>", _escape(text, starts_line))
    return f"&#{ord(text[0])};{text[1:]}" if starts_line and re.match(r"(?:import|export)\b", text) else text


def _escape_title(text: str, starts_line: bool) -> str:
    return re.sub(r'["\\|]|&(?=#?\w+;)', r"\\\g<0>", text)


def _noting_end(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """Tokens have no offsets, and these rules' tokens do not keep all that they read."""

    def noted(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        if (found := rule(state, silent)) and len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return found

    return noted


def _extension(state: StateInline, silent: bool) -> bool:
    if (match := _EXTENSION.match(state.src, state.pos, state.posMax)) is None:
        return False
    if not silent:
        token = state.push("note" if match["note"] else "literal", "", 0)
        token.content, token.meta["end"] = match[0], match.end()
    state.pos = match.end()
    return True


def _text(state: StateInline, silent: bool) -> bool:
    """The usual rule, but it stops where a bare address or a heading's id begins."""
    end = _TEXT_END.search(state.src, state.pos, state.posMax)
    stop = end.start() if end else state.posMax
    if stop == state.pos:
        return False
    if not silent:
        state.pending += state.src[state.pos : stop]
    state.pos = stop
    return True


def _last_end_tags(text: str) -> dict[str, int]:
    return {match[1].lower(): match.start() for match in _END_TAG.finditer(text)}


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The usual rule, but a `<pre>` that is never closed is a word, and does not take the rest of the file."""
    tag = _RAW_BLOCK.match(line_of(state, start))
    if tag and state.env["end_tags"].get(tag[1].lower(), -1) < state.bMarks[start]:
        return False
    return rules_block.html_block(state, start, end, silent)


@cache
def _parser(nesting: int, is_mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": nesting}).enable(["table", "strikethrough"])
    parser.disable(["inline", "text_join", "fragments_join"])
    interrupts: Any = {"alt": ["paragraph", "reference", "blockquote", "list"]}
    parser.block.ruler.before("table", "directive", directive, interrupts)
    parser.block.ruler.before("lheading", "comment", comment, interrupts)
    parser.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
    if is_mdx:
        parser.disable(["code", "html_block", "html_inline"])
        parser.block.ruler.before("table", "module", jsx.module_rule)
        parser.block.ruler.before("table", "jsx", jsx.block_rule, interrupts)
        parser.inline.ruler.before("text", "jsx", jsx.inline_rule)
    parser.inline.ruler.at("text", _text)
    parser.inline.ruler.before("text", "extension", _extension)
    for name, rule in (
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("backticks", rules_inline.backtick),
        ("autolink", rules_inline.autolink),
    ):
        parser.inline.ruler.at(name, _noting_end(rule))
    return parser


def read_markdown(text: str, conversion: Conversion) -> Iterator[Part]:
    return _Reader(text, conversion, is_mdx=False).parts()


def read_mdx(text: str, conversion: Conversion) -> Iterator[Part]:
    return _Reader(text, conversion, is_mdx=True).parts()


def _front_matter(text: str) -> str:
    match = _FRONT_MATTER.match(text)
    return match[0] if match and (not text[0].isspace() or _LATE_FRONT_MATTER.match(text)) else ""


class _Reader:
    def __init__(self, text: str, conversion: Conversion, is_mdx: bool) -> None:
        self.text, self.flow, self.is_mdx = text, Flow(conversion), is_mdx
        self.escape = _escape_mdx if is_mdx else _escape
        self.starts = [*LineIndex(text).starts, len(text)]
        self.anchors, self.end_tags = Anchors(text, conversion.linked), _last_end_tags(text)
        self.environment: dict[str, Any] = {}
        self.position = 0

    def parts(self) -> Iterator[Part]:
        tokens = self._blocks()
        quotes = 0
        for previous, token in zip([None, *tokens], tokens, strict=False):
            quotes += token.nesting * token.type.startswith("blockquote")
            if token.type == "inline" and token.content and previous is not None:
                lines = self._locate(token, in_table=previous.tag in ("td", "th"))
                yield from self._heading(token, lines) if previous.type == "heading_open" else self._inline(lines)
            elif token.type == "title":
                yield from self._title(token)
            elif token.type == "jsx_block":
                yield from self._jsx_block(self._span(token)[0])
            elif token.type == "html_block":
                lines = self._locate(token, in_table=False)
                for start, end in lines if quotes else [(lines[0][0], lines[-1][1])]:
                    yield from self._html(start, end)
                self.flow.forget(lambda name: name in KEPT and self._is_never_closed(name))
        yield self._copy_to(len(self.text))

    def _blocks(self) -> list[Token]:
        front = _front_matter(self.text)
        body = "\n" * len(LINE_END.findall(front)) + LINE_END.sub("\n", self.text[len(front) :])
        self.environment |= {"end_tags": _last_end_tags(body), "is_myst": is_myst(body)}
        try:
            tokens = _parser(MAX_NESTING, self.is_mdx).parse(body, self.environment)
        except FormatError as error:
            raise FormatError(self.starts[body.count("\n", 0, error.offset)], str(error)) from None
        # The parser would drop what lies deeper.
        if deep := next((token for token in tokens if token.level >= MAX_NESTING - 1 and token.map), None):
            raise FormatError(self.starts[(deep.map or [0])[0]], f"blocks are nested more than {MAX_NESTING} deep")
        return tokens

    def _is_never_closed(self, name: str) -> bool:
        return self.end_tags.get(name, -1) < self.position

    def _heading(self, token: Token, lines: list[tuple[int, int]]) -> Iterator[Part]:
        start, end = lines[0][0], lines[-1][1]
        shown = (
            each.content
            for each in self._tokens(token.content, start)
            if each.type in ("text", "text_special", "code_inline", "literal")
        )
        keeper = self.anchors.keeper("".join(shown), self.text[start:end])
        yield self._copy_to(start)
        yield Encoded(start, [*self._inline(lines), self._copy_to(end)], keeper)

    def _title(self, token: Token) -> Iterator[Part]:
        def escape(text: str, starts_line: bool) -> str:
            text = self.escape(text, False)
            return text.replace('"', "&quot;") if token.info == "quoted" else text

        return self._prose([self._span(token)], verbatim if token.info == "value" else escape)

    def _span(self, token: Token) -> tuple[int, int]:
        assert token.map is not None
        start = self.starts[token.map[0]]
        end = start + len(self.text[start : self.starts[token.map[1]]].rstrip("\r\n"))
        return end - token.meta["from_end"][0], end - token.meta["from_end"][1]

    def _html(self, start: int, end: int) -> Iterator[Part]:
        yield self._copy_to(start)
        for match in _HTML_HEADING.finditer(self.text, start, end):
            if source := match["text"]:
                yield from self._html_to(match.start("text"))
                keeper = self.anchors.keeper(unescape(MARKUP.sub("", source)), source)
                yield Encoded(self.position, list(self._html_to(match.end("text"))), keeper)
        yield from self._html_to(end)

    def _html_to(self, end: int) -> Iterator[Part]:
        start = self.position
        return html_parts(self._copy_to(end), start, self.flow)

    def _jsx_block(self, first: int) -> Iterator[Part]:
        yield self._copy_to(first)
        for start, end in jsx.run_of_markup(self.text, first):
            self.flow.add(Piece(Kind.POINT, self._copy_to(start)))
            self._add_jsx(self._copy_to(end), start, self.flow)
        yield from self.flow.take_passages(first)

    def _add_jsx(self, raw: str, offset: int, flow: Flow) -> None:
        if tag := jsx.parse_tag(raw):
            flow.add_tag(tag, offset)
        else:
            flow.add(Piece(Kind.POINT if jsx.is_comment(raw) else Kind.LITERAL, raw))

    def _copy_to(self, end: int) -> str:
        start, self.position = self.position, end
        return self.text[start:end]

    def _locate(self, token: Token, in_table: bool) -> list[tuple[int, int]]:
        """Where each line of the token's content is, without what its containers put before it."""
        assert token.map is not None
        spans = []
        for number, line in enumerate(token.content.removesuffix("\n").split("\n"), token.map[0]):
            line = line.replace("|", r"\|") if in_table else line.lstrip(" \t")
            bounds = max(self.position, self.starts[number]), self.starts[number + 1]
            start = self.text.find(line, *bounds) if in_table else self.text.rfind(line, *bounds)
            if start < 0:
                raise FormatError(self.starts[number], "this Markdown cannot be followed; try --format text")
            start = start if line else self.starts[number] + len(self.text[slice(*bounds)].rstrip("\r\n"))
            spans.append((start, start + len(line)))
        return spans

    def _inline(self, lines: list[tuple[int, int]]) -> Iterator[Part]:
        run: list[tuple[int, int]] = []
        for start, end in lines:
            margin = _MARGIN.match(self.text, start, end)
            is_copied = _OWN_LINE.fullmatch(self.text[start:end].rstrip())
            if run and (margin or is_copied):
                yield from self._prose(run, self.escape)
                run = []
            if margin and _CALLOUT.match(margin[0]):  # the rest of the line is a title
                yield from self._prose([(margin.end(), end)], self.escape)
            elif not is_copied:
                run.append((margin.end() if margin else start, end))
        if run:
            yield from self._prose(run, self.escape)

    def _prose(self, lines: list[tuple[int, int]], escape: Escape) -> Iterator[Part]:
        source = _Lines(self.text, lines)
        yield self._copy_to(lines[0][0])
        self._add(source, 0, len(source.joined), self.flow)
        yield from self.flow.take_passages(self.position, escape, join_markdown)
        if not self.is_mdx:  # where every element must be closed
            self.flow.forget(lambda name: name in PHRASING or (name not in BLOCKS and self._is_never_closed(name)))
        self.position = lines[-1][1]

    def _tokens(self, content: str, offset: int) -> list[Token]:
        parser, tokens = _parser(_INLINE_NESTING, self.is_mdx), list[Token]()
        try:
            return parser.inline.parse(content, parser, self.environment, tokens)
        except FormatError as error:
            raise FormatError(offset + error.offset, str(error)) from None

    def _add(self, source: "_Lines", start: int, end: int, flow: Flow) -> None:
        content = source.joined[start:end]
        tokens = self._tokens(content, source.offset(start))
        unclosed = _unclosed_tags(tokens)
        position = label_start = 0
        in_autolink = False
        for token in tokens:
            if token.markup == "autolink":
                in_autolink = token.nesting > 0
            if in_autolink:
                continue
            stop = _end_of(token, content, position)
            raw, offset = source.raw(start + position, start + stop), source.offset(start + position)
            if id(token) in unclosed and _is_word(
                unclosed[id(token)], content[position - 1 : position], content[stop : stop + 1]
            ):
                flow.add(Piece(Kind.LITERAL, raw))
            elif token.type == "html_inline":
                flow.add_markup(raw, offset)
            elif token.type == "jsx":
                self._add_jsx(raw, offset, flow)
            elif token.type == "image":
                flow.add(self._image(source, start + position, start + stop, token.content))
            elif token.type == "link_close" and token.markup != "autolink":
                flow.add(_link_end(raw, offset, content[label_start:position]))
            elif raw:
                flow.add(*_pieces(token, raw))
            label_start = stop if token.type == "link_open" else label_start
            position = stop
        flow.add(*text_pieces(source.raw(start + position, end)))

    def _image(self, source: "_Lines", start: int, end: int, label: str) -> Piece:
        flow, label_end = Flow(self.flow.conversion), start + 2 + len(label)
        flow.add(Piece(Kind.POINT, "!["))
        self._add(source, start + 2, label_end, flow)
        flow.add(_link_end(source.raw(label_end, end), source.offset(label_end), label)._replace(kind=Kind.POINT))
        description = Passage(source.offset(start), flow.take(), self.escape, join_markdown)
        return Piece(Kind.POINT, source.raw(start, end), inner=[description])


class _Lines:
    """Some lines of the file as the inline parser wants them, joined by bare line feeds."""

    def __init__(self, text: str, spans: Sequence[tuple[int, int]]) -> None:
        self.text, self.spans = text, spans
        self.joined = "\n".join(text[start:end] for start, end in spans)
        self.index = LineIndex(self.joined)

    def offset(self, position: int) -> int:
        line = self.index.line(position) - 1
        return self.spans[line][0] + position - self.index.starts[line]

    def raw(self, start: int, end: int) -> str:
        return self.text[self.offset(start) : self.offset(end)]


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


def _end_of(token: Token, content: str, start: int) -> int:
    if "end" in token.meta and token.type != "text":
        return token.meta["end"]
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
    return [Piece(Kind.POINT if token.type == "note" else Kind.LITERAL, raw)]


def _link_end(raw: str, offset: int, label: str) -> Piece:
    if raw in ("]", "][]"):  # the text is also the reference's label, which must outlive it
        return Piece(Kind.CLOSE, raw, name="a", rewritten=f"][{' '.join(label.split())}]")
    if title := _TITLE.search(raw):
        prose = Passage(offset, text_pieces(title[1]), _escape_title)
        return Piece(Kind.CLOSE, raw, name="a", inner=[raw[: title.start(1)], prose, raw[title.end(1) :]])
    return Piece(Kind.CLOSE, raw, name="a")
