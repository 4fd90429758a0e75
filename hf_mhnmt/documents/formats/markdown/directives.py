"""Block rules for the admonitions and directives of Docusaurus, VitePress, Pandoc, MkDocs and MyST, and maths."""

import re

from markdown_it.rules_block import StateBlock

_MYST = re.compile(r"(?P<fence>:{3,}|`{3,}|~{3,}) *\{(?P<name>[\w:-]+)\}[ \t]*(?P<title>.*)")
_MYST_OPTION = re.compile(r":[\w-]+:(?:[ \t]+(?P<value>.*))?")
_PROSE_OPTIONS = (":alt:", ":caption:")
# The MyST directives whose bodies are prose. Those of the first kind have prose as their argument too.
_TITLED = re.compile(
    "admonition|attention|caution|danger|error|hint|important|note|seealso|tip|todo|warning|card|grid-item-card|"
    "dropdown|exercise|list-table|margin|rubric|sidebar|tab-item|table|topic|prf:.*"
)
_UNTITLED = re.compile(
    "container|deprecated|div|epigraph|figure|grid|grid-item|highlights|image|only|pull-quote|solution|tab-set|toggle|"
    "versionadded|versionchanged"
)
_CONTAINER = re.compile(
    r""":{3,}+[ \t]*+(?:
        [\w-]++\[(?P<bracketed>.*)\].*
        | [\w-]*+[ \t]*+\{.*?\btitle="(?P<quoted>[^"]*)".*
        | [\w-]++[ \t]++(?P<title>[^{:].*?)(?:\ \{[^{}]*\}|\ :+)?
        | .*)""",
    re.VERBOSE,
)
_SLASHES = re.compile(r"/{3,}+(?: [\w-]++(?: *+\| *+(?P<title>.*))?)?")
_INDENTED = re.compile(r"""(?:(?:!!!|\?\?\?\+?) ?[\w-][\w -]*+|===[!+]* (?="))(?:"(?P<quoted>.*)")?""")
_LABEL = re.compile(r"\([^\s()]+\)=|\+\+\+(?: *\{.*\})?")
_COMMENT = re.compile("%.*")
# Blocks of maths and code. None passes the next opening of its kind, which keeps the search linear.
_VERBATIM = re.compile(
    r"""(?: \$\$ (?![ \t]*\n[ \t]*\n) (?=[^$\n]*+\n) (?:[^$]|\$(?!\$))++ \$\$ (?:\ *[({][^\n]*[)}])?
    | \\\[ \ *\n (?:\\\\|(?!\\[\[\]]).)*+ \\\]
    | \\begin\{(?P<maths>(?:(?:fl)?align(?:at)?|eqnarray|equation|gather|multline|[pbBvV]?matrix)\*?)\}
      (?:(?!\\(?:begin|end)\{(?P=maths)\}).)*+ \\end\{(?P=maths)\}
    | \{[%{][-<\ ]*highlight\b (?:(?!\{[%{][-<\ /]*(?:end)?highlight\b).)*+ \{[%{][-<\ ]*(?:/|end)highlight[-%>}\ ]++
    )[ \t]*$""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_LONGEST_PARAGRAPH = 2000  # characters in which maths may have begun


def start_of(state: StateBlock, number: int) -> int:
    return state.bMarks[number] + state.tShift[number]


def line_of(state: StateBlock, number: int) -> str:
    return state.src[start_of(state, number) : state.eMarks[number]].rstrip()


def skip_to(state: StateBlock, start: int, position: int) -> None:
    """Go on after the line that `position` is in."""
    state.line = start + 1 + state.src.count("\n", state.bMarks[start], position)


def directive(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = line_of(state, start)
    if state.is_code_block(start) or line[:1].isalpha():
        return False
    patterns = [_MYST, _CONTAINER, _SLASHES, _INDENTED, _LABEL]
    if state.env["is_myst"]:
        patterns.append(_COMMENT)
    match = next(filter(None, (pattern.fullmatch(line) for pattern in patterns)), None)
    if match is None or silent:
        return match is not None
    state.line = start + 1
    if match.re is _MYST:
        _myst(state, match, start, end)
        return True
    for group in ("title", "bracketed", "quoted"):
        if match.groupdict().get(group):
            _push_title(state, start, match, group)
    if match.re is _INDENTED:
        state.blkIndent += 4
        _body(state, start + 1, end)
        state.blkIndent -= 4
    return True


def verbatim_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first = start_of(state, start)
    if state.is_code_block(start) or not (match := _VERBATIM.match(state.src, first, state.eMarks[end - 1])):
        return False
    if silent:  # a paragraph goes on if this `$$` closes maths that began in it
        paragraph = state.src[max(0, first - _LONGEST_PARAGRAPH) : first].rpartition("\n\n")[2]
        return paragraph.count("$$") % 2 == 0
    skip_to(state, start, match.end())
    return True


def is_myst(text: str) -> bool:
    return re.search(r"(?m)^\([^\s()]+\)=|^(?:`{3,}|:{3,})\{[\w:-]{2,}\}|\{[\w:]{2,40}\}`\w", text) is not None


def _push_title(state: StateBlock, number: int, match: re.Match[str], group: str) -> None:
    offset = start_of(state, number)
    state.push("prose", "", 0).meta = {"span": (offset + match.start(group), offset + match.end(group)), "kind": group}


def _body(state: StateBlock, start: int, end: int) -> None:
    limit, state.lineMax = state.lineMax, end
    state.push("directive_open", "div", 1).map = [start - 1, start]
    state.md.block.tokenize(state, start, end)
    state.push("directive_close", "div", -1)
    state.lineMax = limit


def _myst(state: StateBlock, match: re.Match[str], start: int, end: int) -> None:
    fence, closing = match["fence"], start + 1
    while closing < end and (state.isEmpty(closing) or state.sCount[closing] >= state.blkIndent):
        if (line := line_of(state, closing)).startswith(fence) and not line.strip(fence[0]):
            break
        closing += 1
    is_titled = _TITLED.fullmatch(match["name"])
    if is_titled and match["title"]:
        _push_title(state, start, match, "title")
    if is_titled or _UNTITLED.fullmatch(match["name"]):
        _body(state, _after_options(state, start + 1, closing), closing)
    state.line = closing + (closing < end and state.sCount[closing] >= state.blkIndent)


def _after_options(state: StateBlock, number: int, end: int) -> int:
    if number < end and line_of(state, number) == "---":
        return next((n + 1 for n in range(number + 1, end) if line_of(state, n) == "---"), number)
    while number < end and (option := _MYST_OPTION.fullmatch(line_of(state, number))):
        if option["value"] and option[0].startswith(_PROSE_OPTIONS):
            _push_title(state, number, option, "value")
        number += 1
    return number
