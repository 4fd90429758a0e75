"""The JavaScript in MDX: where an import, an expression or a tag ends, and parser rules that set them aside."""

import re
from collections.abc import Iterator

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from ...parts import FormatError
from ..tags import VOID, Tag, attributes_of
from .directives import skip_to, start_of

# A quotation mark after a letter is an apostrophe in an element's text, and `//` after a colon is in an address.
_SCRIPT = re.compile(
    r"""(?<!\w)(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+') | `(?:[^`\\]|\\.)*+` | /\*.*?(?:\*/|\Z)
    | (?<![:\w])//[^\r\n]*+ | \\. | [{}()\[\]] | (?P<blank>\n[ \t]*+(?=\n))""",
    re.DOTALL | re.VERBOSE,
)
_TAG_START = re.compile(r"<(?P<end>/)?(?P<name>[A-Za-z_$][\w$.:-]*+|(?=>))")
_IN_TAG = re.compile(r"""(?:[\s\w$:=/-]++|"[^"]*+"|'[^']*+')*+""")
_MODULE = re.compile(r"(?:import|export)[ {*]")
COMMENT = re.compile(r"<!--|\{\s*/\*")


def _expression_end(text: str, start: int) -> int:
    depth = 0
    for match in _SCRIPT.finditer(text, start):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            return match.end()
    raise FormatError(start, r"this { is never closed; in MDX, write \{ for a brace that is text")


def _tag_stretches(text: str, start: int) -> Iterator[tuple[int, int]]:
    """What lies between the expressions of a tag, from its name on."""
    while match := _IN_TAG.match(text, start):
        yield match.span()
        if not text.startswith("{", match.end()):
            return
        start = _expression_end(text, match.end())


def end_of(text: str, start: int) -> int | None:
    """Where the expression, comment or tag that begins here ends."""
    if text.startswith("{", start):
        return _expression_end(text, start)
    if text.startswith("<!--", start):
        if (end := text.find("-->", start)) < 0:
            raise FormatError(start, "this comment is never closed")
        return end + 3
    if (name := _TAG_START.match(text, start)) is None:
        return None
    *_, (_, end) = _tag_stretches(text, name.end())
    return end + 1 if text.startswith(">", end) else None


def parse_tag(raw: str) -> Tag | None:
    """A component's attributes mean whatever its author likes, so only an HTML element is shown to have any."""
    if (match := _TAG_START.match(raw)) is None:
        return None
    name, shown = match["name"] or "Fragment", list(" " * len(raw))
    for start, end in _tag_stretches(raw, match.end()):
        shown[start:end] = raw[start:end]
        shown[end : end + 2] = '""' if raw.startswith("{", end) else shown[end : end + 2]
    attributes = attributes_of("".join(shown), name) if name.islower() and "." not in name else {}
    if "classname" in attributes:
        attributes["class"] = attributes.pop("classname")
    return Tag(raw, name, bool(match["end"]), name in VOID or raw.endswith("/>"), attributes)


def module_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An `import` or `export` goes on to the first blank line outside brackets."""
    if state.level or not _MODULE.match(state.src, state.bMarks[start]):
        return False
    depth = 0
    for match in _SCRIPT.finditer(state.src, state.bMarks[start]):
        depth += (match[0] in ("{", "(", "[")) - (match[0] in ("}", ")", "]"))
        if match["blank"] and depth <= 0:
            skip_to(state, start, match.start())
            return True
    if depth > 0:
        raise FormatError(state.bMarks[start], "a bracket in this import or export is never closed")
    state.line = end
    return True


def block_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Lines of nothing but tags and expressions."""
    position = first = start_of(state, start)
    while (last := end_of(state.src, position)) is not None:
        position = state.skipSpaces(last)
    if position == first or state.src[position : position + 1] not in ("", "\n"):
        return False
    if not silent:
        state.push("prose", "", 0).meta = {"span": (first, position), "kind": "jsx"}
        skip_to(state, start, position)
    return True


def inline_rule(state: StateInline, silent: bool) -> bool:
    if (end := end_of(state.src, state.pos)) is None or end > state.posMax:
        return False
    if not silent:
        state.push("jsx", "", 0).meta["end"] = end
    state.pos = end
    return True
