"""markdown-it-py with the common extensions, set up so that its tokens can be traced back to the file."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from ...encodings import split_lines
from ...parts import MAX_NESTING, FormatError
from . import jsx
from .directives import directive, is_myst, line_of, verbatim_block

_INLINE_NESTING = 20  # brackets that lie deeper are text
_FRONT_MATTER = re.compile(
    r"(?s)[\s\ufeff]*+(---|\+\+\+)[ \t]*(?:\r\n|\r|\n)(?=\s*(?:#[^\r\n]*+\s*+)*+[\w\"'\[{-][^\r\n]*[:=\]])"
    r".*?[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n])"
)
# After blank lines it could also be a rule and a paragraph, so it must begin with a key.
_LATE_FRONT_MATTER = re.compile(r"\s*+\S++\s*+(?:#[^\r\n]*+\s*+)*+(?:[\w\"'.-]++ *[:=]|\[)")
_ROLE = r"\{[\w:+-]+\}(?P<ticks>`++).{1,1000}?(?<!`)(?P=ticks)(?!`)"
_RAW_BLOCK = re.compile(r"(?i)<(pre|script|style|textarea)(?![^\s>])")
_END_TAG = re.compile(r"</([a-zA-Z][^\s/>]*+)")
_EXTENSIONS = (
    r"(?P<note>\[\^[^\]\s]+\]| \{[#.:][^{}\n]*\}$)",  # a footnote's mark, or a heading's id
    r"\$\$[^$]+\$\$|\$(?=[^\s\d])[^$\n]+(?<!\s)\$(?!\w)",
    r"\{\{.{0,300}?\}\}|\{%.{0,300}?%\}|\[\[[^\[\]\n]+\]\](?![(\[])",
    r"\\\((?:\\[a-zA-Z]++|\{[^{}]*+\}|(?![a-zA-Z]{3}|\\\))[ -~]){1,300}+\\\)",  # with a word in it, it is no maths
    r"\[-?@[^\[\]\n]++\](?![(\[])|\+\+[a-z\d]++(?:\+[a-z\d-]++)++\+\+",  # a citation, or keys to press
    r"https?://(?:[^\s<>()\[\]]|\([^\s()]*\))+(?<![.,;:!?*_~'\"])",
    rf"(?s:{_ROLE})",
)
_EXTENSION = re.compile("|".join(_EXTENSIONS))
_TEXT_END = re.compile(r"[\n!$&*<\[\\\]_`{~]|https?://| \{|\+\+")  # also where an extension may begin


class Lines:
    """Some lines of the file as the parser wants them, joined by bare line feeds."""

    def __init__(self, text: str, spans: Sequence[tuple[int, int]]) -> None:
        self.text, self.spans = text, spans
        self.joined = "\n".join(text[start:end] for start, end in spans)
        self._starts = list(accumulate((end - start + 1 for start, end in spans), initial=0))

    def offset(self, position: int) -> int:
        """Where a position in `joined` is in the file."""
        line = bisect_right(self._starts, position) - 1
        return self.spans[line][0] + position - self._starts[line]

    def raw(self, start: int, end: int) -> str:
        return self.text[self.offset(start) : self.offset(end)]

    @contextmanager
    def parsing_from(self, start: int) -> Iterator[None]:
        try:
            yield
        except FormatError as error:
            raise FormatError(self.offset(start + error.offset), str(error)) from None


class Document:
    """A file's blocks. The lines that they name are those of `body`, which leaves out the front matter."""

    def __init__(self, text: str, is_mdx: bool) -> None:
        first = len(_front_matter(text))
        lines = split_lines(text[first:] + " ")  # with the space, an empty last line counts too
        spans = [(first + start, min(first + start + len(line), len(text))) for start, line, _ in lines]
        self.body, self._is_mdx = Lines(text, spans), is_mdx
        self._end_tags = {match[1].lower(): match.start() for match in _END_TAG.finditer(self.body.joined)}
        self._environment = {"end_tags": self._end_tags, "is_myst": is_myst(self.body.joined)}
        with self.body.parsing_from(0):
            self.blocks = _parser(MAX_NESTING, is_mdx).parse(self.body.joined, self._environment)
        for token in self.blocks:
            if token.level >= MAX_NESTING - 1 and token.map:  # the parser would drop what lies deeper
                raise FormatError(spans[token.map[0]][0], f"blocks are nested more than {MAX_NESTING} deep")

    def inline_tokens(self, lines: Lines, start: int, end: int) -> list[Token]:
        parser = _parser(_INLINE_NESTING, self._is_mdx)
        with lines.parsing_from(start):
            return parser.inline.parse(lines.joined[start:end], parser, self._environment, [])

    def is_closed_after(self, offset: int, element: str) -> bool:
        return element in self._end_tags and self.body.offset(self._end_tags[element]) >= offset


def _front_matter(text: str) -> str:
    match = _FRONT_MATTER.match(text)
    return match[0] if match and (not text[0].isspace() or _LATE_FRONT_MATTER.match(text)) else ""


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


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The usual rule, but a `<pre>` that is never closed is a word, and does not take the rest of the file."""
    tag = _RAW_BLOCK.match(line_of(state, start))
    if tag and state.env["end_tags"].get(tag[1].lower(), -1) < state.bMarks[start]:
        return False
    return rules_block.html_block(state, start, end, silent)


@cache
def _parser(nesting: int, is_mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": nesting}).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.disable(["inline", "text_join", "fragments_join", "footnote_ref"])
    interrupts: Any = {"alt": ["paragraph", "reference", "blockquote", "list"]}
    parser.block.ruler.before("table", "verbatim", verbatim_block, interrupts)
    parser.block.ruler.after("table", "directive", directive, interrupts)
    parser.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
    if is_mdx:
        parser.disable(["code", "html_block", "html_inline"])
        parser.block.ruler.before("table", "module", jsx.module_rule)
        parser.block.ruler.before("table", "jsx", jsx.block_rule, interrupts)
        parser.inline.ruler.before("text", "jsx", jsx.inline_rule)
    parser.inline.terminator_re = _TEXT_END
    parser.inline.ruler.before("text", "extension", _extension)
    for name in ("link", "image", "autolink"):
        parser.inline.ruler.at(name, _noting_end(getattr(rules_inline, name)))
    parser.inline.ruler.at("backticks", _noting_end(rules_inline.backtick))
    return parser
