"""Find the lines of SubRip and WebVTT files that are shown, among numbers, timings, headers and notes."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from math import inf
from typing import NamedTuple

from ...prose.spans import has_words
from ..encodings import split_lines
from ..parts import FormatError

UNSEEN = " \t\xa0\ufeff\u200b\u200e\u200f\x1a"

_COLON = " ?[:：.;] ?"
_TIME = rf"-?(?:(\d{{1,4}}){_COLON})?(\d\d?){_COLON}(\d\d?)(?!\d)(?: ?[.,:;，] ?(\d{{1,9}}))?"
_ARROW = r"[-‐‑‒–—―−=_~>→⟶\s]{1,40}?(?:&gt;\s*)?"
_TIMING = re.compile(rf"(?:\d+\s+)?{_TIME}(?P<arrow>{_ARROW}){_TIME}(?P<rest>.*)")
_PRECISE_TIME = re.compile(r"\d: ?\d\d?[:：] ?\d|[:：.]\d\d[.,]\d{3}")
_SETTING = re.compile(r"(?<!\S)[\w-]+[:=]\S+")
_DAMAGED_TIMING = re.compile(r"^[\dOol:]+:[\dOol]{2}[,.][\dOol]{3}\s*[-–—>→]|[-–—]>\s*[\d:]+:\d\d[,.]\d{3}")
_WORD = re.compile(r"(?![Ool]+\b)[^\W\d_]{2}")
_NUMBER = re.compile(r"#?\d+[.):]?")
_LABEL = re.compile(r"(?:[^\W\d]+[ _-]?)?\d+[a-z]?[.):]?")
_HEADER = re.compile(r"WEBVTT(?!\S)")
_OTHER_BLOCK = re.compile(r"NOTE(?!\S)|(?:STYLE|REGION)$")
# The first of two joined files may lack its last line end.
_JOINT = re.compile(r"(?=\ufeff(?:WEBVTT|\d+\s*$|\d+:\d))")


class CueLine(NamedTuple):
    start: int
    end: int
    cue: int  # the offset of its timing line
    pause: float  # since the last cue


class _Row(NamedTuple):
    """A line that is not blank."""

    start: int
    end: int
    content: str
    after_blank: bool
    after_empty: bool  # only a line without so much as a space ends a cue of WebVTT
    timing: re.Match[str] | None


def cue_lines(text: str, is_webvtt: bool) -> Iterator[CueLine]:
    cue, last_start, last_end, pause = None, 0.0, 0.0, 0.0
    in_cue = in_note = after_number = False
    for row, following in pairwise(chain(_rows(text), [_Row(0, 0, "", True, True, None)])):
        if is_webvtt and row.after_empty:  # SubRip players show what follows a stray empty line
            in_cue = in_note = False
        if _HEADER.match(row.content) or (is_webvtt and row.after_blank and _OTHER_BLOCK.match(row.content)):
            in_cue, in_note = False, row.content.startswith("NOTE")
        elif in_note and "-->" not in row.content:
            pass
        elif timing := row.timing:
            if has_words(_SETTING.sub("", timing["rest"])):
                raise FormatError(row.start, "there are words after this timing; put them on the next line")
            start, end = _seconds(*timing.group(1, 2, 3, 4)), _seconds(*timing.group(6, 7, 8, 9))
            pause = inf if start < last_start else start - last_end  # the clock starts again in a second file
            cue, in_cue, in_note, last_start, last_end = row.start, True, False, start, end
        elif _is_damaged_timing(row.content, after_number):
            raise FormatError(row.start, "this timing cannot be read; it should be like 00:01:02,500 --> 00:01:04,000")
        elif in_cue and cue is not None and not _names_cue(row, following, is_webvtt):
            yield CueLine(row.start, row.end, cue, pause)
        after_number = row.after_blank and not following.after_blank and _NUMBER.fullmatch(row.content) is not None
    if cue is None and has_words(text) and not _HEADER.match(text.lstrip(UNSEEN + "\r\n")):
        raise FormatError(0, "there is no subtitle timing in this file; for plain text, give --format text")


def _rows(text: str) -> Iterator[_Row]:
    after_blank = after_empty = True
    for offset, whole, _ in split_lines(text):
        for index, line in enumerate(_JOINT.split(whole)):
            if content := line.strip(UNSEEN).strip():
                start, is_joint = offset + len(line) - len(line.lstrip("\ufeff")), index > 0
                yield _Row(start, offset + len(line), content, after_blank or is_joint, after_empty, _timing(content))
            after_blank, after_empty = not content, not line or (after_empty and not content)
            offset += len(line)


def _timing(line: str) -> re.Match[str] | None:
    """With a mistyped arrow the times must be precise, since `10:30 - 11:15` may be what somebody says."""
    match = _TIMING.fullmatch(line)
    return match if match and ("-->" in match["arrow"] or _PRECISE_TIME.search(line, 0, match.start("rest"))) else None


def _is_damaged_timing(line: str, after_number: bool) -> bool:
    looks_like_one = "-->" in line or _DAMAGED_TIMING.search(line) or (after_number and re.match(r"\d+:\d", line))
    return bool(looks_like_one) and not _WORD.search(_SETTING.sub("", line))


def _names_cue(row: _Row, following: _Row, is_webvtt: bool) -> bool:
    if not following.timing:
        return False
    if _NUMBER.fullmatch(row.content):
        return row.after_blank or not following.after_blank
    return row.after_blank and not following.after_blank and (is_webvtt or _LABEL.fullmatch(row.content) is not None)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + int(seconds) + float(f"0.{fraction or 0}")
