"""Find the prose in the blocks of a Markdown or MDX file."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import pairwise

from markdown_it.token import Token

from ...controls import passages
from ...parts import Conversion, Encoded, Escape, FormatError, Part, Passage, verbatim
from ..html import Flow, html_parts
from ..tags import BLOCKS, KEPT, MARKUP, PHRASING
from .anchors import Anchors
from .inline import add_inline
from .parser import Document, Lines
from .writing import escape_markdown, escape_mdx, join_markdown

# Common extensions that CommonMark reads as prose. A line of the first kind is copied, and so is a margin.
_OWN_LINE = re.compile(r"\[TOC\]|-+8<-+(?: .*)?|\{:.*\}|import .* from ['\"].*")
_MARGIN = re.compile(r"\[[ xX]\] +|\*\[[^\]]+\]: *|(?::\w+ [\w ]+)?: +|\[![A-Za-z]+\][+-]?(?: +|$)")
_CALLOUT = re.compile(r"\[![A-Za-z]+\]")
_HTML_HEADING = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<(pre|script|style|textarea)\b.*?(?:</\1|\Z)|<h[1-6]\b[^<>]*>(?P<text>.{1,2000}?)</h[1-6]>"
)


def read_markdown(text: str, conversion: Conversion, is_mdx: bool = False) -> Iterator[Part]:
    yield from _Reader(text, conversion, is_mdx).parts()


class _Reader:
    def __init__(self, text: str, conversion: Conversion, is_mdx: bool) -> None:
        self.text, self.is_mdx, self.position = text, is_mdx, 0
        self.escape = escape_mdx if is_mdx else escape_markdown
        self.document = Document(text, is_mdx)
        self.flow = Flow(conversion)
        self.anchors = Anchors(text, conversion.linked)

    def parts(self) -> Iterator[Part]:
        quotes = 0
        for previous, token in pairwise([Token("start", "", 0), *self.document.blocks]):
            quotes += token.nesting * token.type.startswith("blockquote")
            if token.type == "inline" and token.content:
                lines = self._locate(token, in_table=previous.tag in ("td", "th"))
                yield from self._heading(lines) if previous.type == "heading_open" else self._inline(lines)
            elif token.type == "prose":
                yield from self._stretch(token.meta["kind"], *token.meta["span"])
            elif token.type == "html_block":
                lines = self._locate(token, in_table=False)
                for start, end in lines if quotes else [(lines[0][0], lines[-1][1])]:
                    yield from self._html(start, end)
                self.flow.forget(lambda name: name in KEPT and self._is_never_closed(name))
        yield self._copy_to(len(self.text))

    def _is_never_closed(self, name: str) -> bool:
        return not self.document.is_closed_after(self.position, name)

    def _heading(self, lines: list[tuple[int, int]]) -> Iterator[Part]:
        start, end, source = lines[0][0], lines[-1][1], Lines(self.text, lines)
        tokens = self.document.inline_tokens(source, 0, len(source.joined))
        shown = (token.content for token in tokens if token.type in ("text", "text_special", "code_inline", "literal"))
        keeper = self.anchors.keeper("".join(shown), self.text[start:end])
        yield self._copy_to(start)
        yield Encoded(start, [*self._inline(lines), self._copy_to(end)], keeper)

    def _stretch(self, kind: str, start: int, end: int) -> Iterator[Part]:
        """A directive's title or option, or some lines of JSX."""

        def escape(text: str, starts_line: bool) -> str:
            text = self.escape(text, False)
            return text.replace('"', "&quot;") if kind == "quoted" else text

        span = self.document.body.offset(start), self.document.body.offset(end)
        parts = self._prose([span], verbatim if kind == "value" else escape)
        is_attribute = kind in ("quoted", "value")
        return (each._replace(typeset=False) if is_attribute and isinstance(each, Passage) else each for each in parts)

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

    def _copy_to(self, end: int) -> str:
        start, self.position = self.position, end
        return self.text[start:end]

    def _locate(self, token: Token, in_table: bool) -> list[tuple[int, int]]:
        """Where each line of the token's content is, without what its containers put before it."""
        assert token.map is not None
        spans = []
        for number, line in enumerate(token.content.removesuffix("\n").split("\n"), token.map[0]):
            line = line.replace("|", r"\|") if in_table else line.lstrip(" \t")
            first, last = self.document.body.spans[number]
            find = self.text.find if in_table else self.text.rfind
            if (start := find(line, max(self.position, first), last)) < 0:
                raise FormatError(first, "this Markdown cannot be followed; try --format text")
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
        source = Lines(self.text, lines)
        yield self._copy_to(lines[0][0])
        add_inline(self.flow, self.document, source, 0, len(source.joined), self.escape)
        yield from passages(self.position, self.flow.take(), escape, join_markdown)
        if not self.is_mdx:  # where every element must be closed
            self.flow.forget(lambda name: name in PHRASING or (name not in BLOCKS and self._is_never_closed(name)))
        self.position = lines[-1][1]
