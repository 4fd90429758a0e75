"""The layout of plain text: which lines run on into the next, and what at a line's start is not prose."""

import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from ...prose.spans import Span, has_words
from ..encodings import split_lines
from ..literals import is_command_line
from ..parts import Conversion, Escape, Kind, NewDocument, Part, Passage, Piece, edited, plain, raw_of, verbatim

# The first column of a program's help.
_OPTION = r"(?:-[a-zA-Z]|--[a-z][\w-]*+)(?:[,=\[]\S*+)?(?: [-A-Z<\[][^\s.!?]*+){0,4}(?=  )"
_MARGIN = re.compile(rf"\s*(?P<marker>(?:(?:{_OPTION}|[-*+•◦▪·–—]|[#>]+|\d{{1,2}}[.)]|[a-z]\)|\[[ xX]\])\s+)+)?")
_GAP = re.compile(r"((?<!\s)\s*[\r\n]\s*(?:>+\s+)*|(?<! ) *\t[ \t]*)")
_ENDS_SENTENCE = re.compile(r"[.!?:。！？][\"'”’)]*$")
_MID_SENTENCE = re.compile(r",$|[^\W\d]{3}[.!?] ")
WRAP_WIDTHS = range(40, 121)
LONGEST_PARAGRAPH = 2000  # lines; more without a blank one are a list of messages


class _Line(NamedTuple):
    text: str  # with its indent, without trailing space
    prose: Span
    has_marker: bool
    quote_depth: int


def read_text(text: str, conversion: Conversion) -> Iterator[Part]:
    return text_parts(text)


def read_lines(text: str, conversion: Conversion) -> Iterator[Part]:
    """One segment a line. A blank line ends a document."""
    for offset, line, ending in split_lines(text):
        yield from text_parts(line, offset) if line.strip() else (NewDocument(), line)
        yield ending


def read_segment(text: str, conversion: Conversion) -> Iterator[Part]:
    """Text whose layout means nothing."""
    yield Passage(0, [plain(text)])


def text_parts(text: str, offset: int = 0, escape: Escape = verbatim) -> Iterator[Part]:
    return edited(text, ((*span, _columns(text, span, offset, escape)) for span in prose_spans(text)))


def _columns(text: str, span: Span, offset: int, escape: Escape) -> Iterator[Part]:
    start, pieces = offset + span.start, []
    for index, stretch in enumerate(_GAP.split(text[span.start : span.end])):
        if index % 2 == 0:
            pieces.append(plain(stretch))
        elif stretch.strip(" \t"):
            pieces.append(Piece(Kind.WRAP, stretch, " "))
        else:  # tabs set columns apart
            yield from (Passage(start, pieces, escape), stretch)
            start, pieces = start + len(raw_of(pieces) + stretch), []
    yield Passage(start, pieces, escape)


def prose_spans(text: str) -> Iterator[Span]:
    """Stretches of running prose: a line, or the lines of a hard-wrapped paragraph, without indent or list marker."""
    for (is_prose, _), group in groupby(_lines(text), key=lambda line: (_is_prose(line.text), line.quote_depth)):
        while is_prose and (lines := list(islice(group, LONGEST_PARAGRAPH))):
            yield from _join_wrapped(lines)


def _is_prose(line: str) -> bool:
    return has_words(line) and not is_command_line(line.lstrip())


def _lines(text: str) -> Iterator[_Line]:
    for offset, line, _ in split_lines(text):
        content = line.rstrip()
        margin = _MARGIN.match(content)
        assert margin is not None
        marker = margin["marker"] or ""
        prose = Span(offset + margin.end(), offset + len(content))
        yield _Line(content, prose, bool(marker.replace(">", "").strip()), marker.count(">"))


def _join_wrapped(lines: list[_Line]) -> Iterator[Span]:
    width = max(len(line.text) for line in lines)

    def is_full(line: _Line, following: _Line) -> bool:
        # Wrapping by hand is ragged, hence the slack.
        return width in WRAP_WIDTHS and len(line.text) + 1 + len(following.text.split()[0]) > 0.85 * width

    open_ends = [(a, b) for a, b in pairwise(lines) if not _ENDS_SENTENCE.search(a.text) and not b.has_marker]
    # Width alone would also fit a heading or a list of messages, so some line must plainly break off in mid-sentence.
    breaks_off = any(_begins_lower(b) or _MID_SENTENCE.search(a.text) for a, b in open_ends)
    wrapped = breaks_off and sum(is_full(*pair) for pair in open_ends) > len(open_ends) / 2

    first = lines[0]
    for line, following in pairwise(lines):
        # A list of lower-case entries does not run on; a sentence that began with a capital does.
        continues = _begins_lower(following) and not _begins_lower(first) and not _ENDS_SENTENCE.search(line.text)
        if following.has_marker or not (continues or (wrapped and is_full(line, following))):
            yield Span(first.prose.start, line.prose.end)
            first = following
    yield Span(first.prose.start, lines[-1].prose.end)


def _begins_lower(line: _Line) -> bool:
    return line.text[len(line.text) - (line.prose.end - line.prose.start)].islower()
