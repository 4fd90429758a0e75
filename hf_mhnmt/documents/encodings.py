"""Bytes to text and back."""

import codecs
import re
from typing import NamedTuple

from ..errors import InputError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKED = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")
_MARK = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")


class Decoded(NamedTuple):
    text: str
    marked_encoding: str | None  # set if the bytes began with a byte-order mark

    def encode(self, text: str) -> bytes:
        """`text` in UTF-8, or with the original's byte-order mark and encoding if it had one."""
        return text.encode() if self.marked_encoding is None else (_MARK + text).encode(self.marked_encoding)


def marked_encoding(data: bytes) -> str | None:
    return next((name for name in _MARKED if data.startswith(_MARK.encode(name))), None)


def decode(data: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Read `data` by its byte-order mark, else as `encoding`, else as UTF-8. `name` is for messages."""
    marked = marked_encoding(data)
    chosen = marked or encoding or "utf-8"
    try:
        text = data.decode(chosen)
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeDecodeError as error:
        before = codecs.decode(data[: error.start], chosen, "replace")
        raise InputError(
            f"{name}, line {line_number(before, len(before))}: this is not {chosen} text. "
            "Give the file's encoding with --encoding, for example --encoding cp1252."
        ) from None
    if (zero := text.find("\0")) >= 0:
        raise InputError(
            f"{name}, line {line_number(text, zero)}: this is not a text file, or it is UTF-16 without a byte-order "
            "mark. For the latter, give --encoding utf-16-le."
        )
    return Decoded(text.removeprefix(_MARK), marked)


def split_lines(text: str) -> list[tuple[str, str]]:
    """Each line and its ending. Unlike `str.splitlines`, this does not break at a form feed or U+2028."""
    *lines, (last, _) = zip(_LINE_END.split(text), [*_LINE_END.findall(text), ""], strict=True)
    return [*lines, (last, "")] if last else lines


def line_number(text: str, offset: int) -> int:
    return 1 + len(_LINE_END.findall(text, 0, offset))
