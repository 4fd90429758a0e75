"""Break a translated cue into lines that fit the screen."""

from collections.abc import Callable, Iterator
from html import unescape
from itertools import accumulate, pairwise
from unicodedata import east_asian_width

import regex

from ...prose.spans import UNSPACED

LINE_WIDTH = 42
MOST_LINES = 10  # a longer cue is a page of text, and keeps its layout
TAG = r"<rt>[^<>]*</rt>|</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}|\{/?[biu]\}|\{[yYcC]:[^{}]*\}"

_TAG = regex.compile(TAG)
# What no line end may cut, in a format without entities and in one with them.
_UNITS = [regex.compile(rf"{TAG}|[ \t]+{entity}|[^<{{]\p{{M}}*|.") for entity in ("", r"|&#?\w+;")]
_UNSPACED = regex.compile(rf"[{UNSPACED}\u3001-\u303f\uff01-\uff60]")
# A dash at the start of a line would be a new speaker's.
_STARTS_NO_LINE = regex.compile(
    r"[\p{Pe}\p{Pd}»”>!?:;,.%…。、，！？：；ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョะาำๆ\u200d]"
)
_ENDS_NO_LINE = regex.compile(r"[\p{Ps}\p{Pd}¿¡เแโใไ\u200d]")
_PAUSES = tuple(",.!?:;…])。、，！？،؟")
# In characters of imbalance: what a break at punctuation is worth, and what one in the midst of unspaced text costs.
_PAUSE_BONUS, _UNSPACED_COST = 8, 4


def fitted(lines: list[str], starts_turn: Callable[[str], bool], entities: bool) -> list[str]:
    """The same lines, if they fit. A lone speaker may get a second line, and several keep the lines that they have."""
    turns: list[list[str]] = []
    for line in lines:
        if not turns or starts_turn(line):
            turns.append([])
        turns[-1].append(line)

    def fits(lines: list[str]) -> bool:
        return all(sum(_widths(_UNITS[entities].findall(line.strip()), entities)) <= LINE_WIDTH for line in lines)

    result = []
    for turn in turns:
        if len(turn) <= MOST_LINES and not fits(turn):
            units = _UNITS[entities].findall(_joined(turn))
            most = max(len(turn), 2 if len(turns) == 1 else 1)
            turn = list(_balanced(units, min(most, 2), entities))
            if most > 2 and not fits(turn):
                turn = list(_balanced(units, most, entities))
        result += turn
    return result


def _widths(units: list[str], entities: bool) -> Iterator[int]:
    """A Chinese, Japanese or Korean character takes the room of two."""
    for unit in units:
        shown = _TAG.sub("", unit)
        shown = unescape(shown) if entities else shown
        yield len(shown) if shown.isspace() or not shown else 1 + (east_asian_width(shown[0]) in "WF")


def _joined(lines: list[str]) -> str:
    text = lines[0]
    for line in lines[1:]:
        text, line = text.rstrip(" \t"), line.lstrip(" \t")
        is_unspaced = _UNSPACED.match(_TAG.sub("", text).rstrip()[-2:][::-1]) and _UNSPACED.match(_TAG.sub("", line))
        text += line if is_unspaced else f" {line}"
    return text


def _breaks(units: list[str]) -> Iterator[tuple[int, int, int]]:
    """Where a line may end, where the next then starts, and the cost."""
    shown = [index for index, unit in enumerate(units) if unit.strip(" \t") and not _TAG.fullmatch(unit)]
    for last, first in pairwise(shown):
        before, after = units[last], units[first]
        space = next((index for index in range(last + 1, first) if units[index].isspace()), None)
        # French quotation marks have a space inside them, and German ones point the other way without one.
        stands_alone = before == "«" and (last == 0 or units[last - 1].isspace())
        if _STARTS_NO_LINE.match(after) or stands_alone or (_ENDS_NO_LINE.match(before) and last == shown[0]):
            continue
        cost = -_PAUSE_BONUS * before.endswith(_PAUSES)
        if space is not None:
            yield space, space + 1, cost
        elif _UNSPACED.match(before) and _UNSPACED.match(after) and not _ENDS_NO_LINE.match(before):
            yield last + 1, last + 1, cost + _UNSPACED_COST


def _balanced(units: list[str], count: int, entities: bool) -> Iterator[str]:
    """At most `count` lines of about one length."""
    reach = [0, *accumulate(_widths(units, entities))]
    breaks, start = list(_breaks(units)), 0
    for left in reversed(range(1, count)):
        choices = []
        for end, following, cost in breaks:
            if end > start:
                line, each_other = reach[end] - reach[start], (reach[-1] - reach[following]) / left
                excess = max(line, each_other, LINE_WIDTH)
                choices.append((excess, abs(line - each_other) + cost, end, following))
        if choices:
            *_, end, following = min(choices)
            yield "".join(units[start:end])
            start = following
    yield "".join(units[start:])
