"""The values of a JSON text, each with its place, so that one can change and the layout stay."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...parts import MAX_NESTING, FormatError

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*+"?)(?P<colon>\s*+:)?|[\[\]{}]|[-\w.+]+')
_SURROGATE = re.compile("[\ud800-\udfff]")


class Value(NamedTuple):
    path: tuple[str | int, ...]
    start: int
    end: int
    text: str | None  # None unless it is a string


def require_json(text: str) -> None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise FormatError(error.pos, f"this is not valid JSON ({error.msg.removesuffix(' at')})") from None
    except RecursionError:
        raise FormatError(0, f"this JSON is nested over {MAX_NESTING} deep") from None


def values(text: str) -> Iterator[Value]:
    """Those that are no object or array. Of a text that is cut off or broken, it gives what it can."""
    path: list[str | int] = []
    for token in _TOKEN.finditer(text):
        if token[0] in ("}", "]"):
            del path[-1:]
        elif token["colon"]:
            path[-1:] = [_string(token["string"]) or ""]
        else:
            if path and isinstance(path[-1], int):
                path[-1] += 1
            if token[0] not in ("{", "["):
                yield Value(tuple(path), *token.span(), _string(token["string"] or ""))
            elif len(path) < MAX_NESTING:
                path.append("" if token[0] == "{" else -1)
            else:
                raise FormatError(token.start(), f"this JSON is nested over {MAX_NESTING} deep")


def _string(raw: str) -> str | None:
    with suppress(ValueError):
        return json.loads(raw)
    return None


def quoted(text: str) -> str:
    return _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):x}", json.dumps(text, ensure_ascii=False))
