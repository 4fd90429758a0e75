"""CommonMark with GitHub's tables. markdown-it-py says what everything is, and the text is cut at those places."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from .encodings import LINE_END, LineIndex
from .html import Flow, html_parts, text_pieces
from .parts import MAX_NESTING, Conversion, FormatError, Kind, Part, Passage, Piece, passages, plain

_INLINE_NESTING = 20  # brackets that lie deeper are text
_FRONT_MATTER = re.compile(
    r"(?s)(---|\+\+\+)[ \t]*(?:\r\n|\r|\n)(?=\s*(?:#[^\r\n]*+\s*+)*+[\w\"'\[-][^\r\n]*[:=\]])"
    r".*?[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n])"
)
# Common extensions that CommonMark reads as prose. A line of the first kind is copied, and so is a margin.
_OWN_LINE = re.compile(r":::.*|(?:!!!|\?\?\?\+?|===) .*|\[![A-Z]+\]|\[TOC\]|\{:.*\}|import .* from ['\"].*")
_MARGIN = re.compile(r"\[[ xX]\] +|\[\^[^\]\s]+\]: *|: +")
_EXTENSION = re.compile(
    r"(?P<note>\[\^[^\]\s]+\]| \{[#.:][^{}\n]*\}$)|\$\$[^$]+\$\$|\$(?=[^\s\d])[^$\n]+(?<!\s)\$(?!\w)|\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|\[\[[^\[\]\n]+\]\](?![(\[])|https?://(?:[^\s<>()\[\]]|\([^\s()]*\))+(?<![.,;:!?*_~'\"])"
)
_TEXT_END = re.compile(r"[\n!$&*<\[\\\]_`{~]|https?://| \{")
_SPECIAL = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<!\S)#(?=#*\s*$)")
_BLOCK_START = re.compile(r"^(\s*\d*)((?<=\d)[.)](?!\S)|(?<!\d)[-+#>=:])")
_TITLE = re.compile(r"""\s"([^"\\\n]+)"\s*\)$""")


def _escape(text: str, starts_line: bool) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", text)
    text = text[:-2] + "&#92;" if text.endswith("\\") else text  # a table would read it with the next bar
    return _BLOCK_START.sub(r"\1\\\2", text) if starts_line else text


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
        state.push("note" if match["note"] else "literal", "", 0).meta["end"] = match.end()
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


@cache
def _parser(nesting: int) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": nesting}).enable(["table", "strikethrough"])
    parser.disable(["inline", "text_join", "fragments_join"])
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
    return _Reader(text, conversion).parts()


class _Reader:
    def __init__(self, text: str, conversion: Conversion) -> None:
        self.text, self.flow = text, Flow(conversion)
        self.starts = [*LineIndex(text).starts, len(text)]
        self.references: dict[str, Any] = {}
        self.position = 0

    def parts(self) -> Iterator[Part]:
        front = match[0] if (match := _FRONT_MATTER.match(self.text)) else ""
        tokens = _parser(MAX_NESTING).parse(
            "\n" * len(LINE_END.findall(front)) + self.text[len(front) :], self.references
        )
        # The parser would drop what lies deeper.
        if deep := next((token for token in tokens if token.level >= MAX_NESTING - 1 and token.map), None):
            raise FormatError(self.starts[(deep.map or [0])[0]], f"blocks are nested more than {MAX_NESTING} deep")
        quotes = 0
        for previous, token in zip([None, *tokens], tokens, strict=False):
            quotes += token.nesting * token.type.startswith("blockquote")
            if token.type == "inline" and token.content and previous is not None:
                yield from self._inline(self._locate(token, in_table=previous.tag in ("td", "th")))
            elif token.type == "html_block":
                lines = self._locate(token, in_table=False)
                for start, end in lines if quotes else [(lines[0][0], lines[-1][1])]:
                    yield self._copy_to(start)
                    yield from html_parts(self._copy_to(end), start, self.flow)
        yield self._copy_to(len(self.text))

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
                yield from self._prose(run)
                run = []
            if not is_copied:
                run.append((margin.end() if margin else start, end))
        if run:
            yield from self._prose(run)

    def _prose(self, lines: list[tuple[int, int]]) -> Iterator[Part]:
        source = _Lines(self.text, lines)
        yield self._copy_to(lines[0][0])
        self._add(source, 0, len(source.joined), self.flow)
        yield from passages(self.position, self.flow.take(), _escape)
        self.flow.forget_inline_elements()
        self.position = lines[-1][1]

    def _add(self, source: "_Lines", start: int, end: int, flow: Flow) -> None:
        content, tokens = source.joined[start:end], list[Token]()
        parser = _parser(_INLINE_NESTING)
        parser.inline.parse(content, parser, self.references, tokens)
        position = label_start = 0
        in_autolink = False
        for token in tokens:
            if token.markup == "autolink":
                in_autolink = token.nesting > 0
            if in_autolink:
                continue
            stop = _end_of(token, content, position)
            raw, offset = source.raw(start + position, start + stop), source.offset(start + position)
            if token.type == "html_inline":
                flow.add_markup(raw, offset)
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
        return Piece(Kind.POINT, source.raw(start, end), inner=[Passage(source.offset(start), flow.take(), _escape)])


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
