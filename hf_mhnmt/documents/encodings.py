"""Bytes to text and back."""

import codecs
import io
import logging
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import regex

from ..errors import InputError
from ..languages import windows_code_page

logger = logging.getLogger(__name__)

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKED = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")
_MARK = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
# What text looks like in the wrong code page: a heap of accents, or a capital, a sign or another script inside a word.
_MISREAD = regex.compile(
    r"[\p{Latin}&&[^\0-\x7f]]{4}|\p{Ll}[\p{Lu}&&[^\0-\x7f]]|\p{Ll}[‚ƒ„†‡ˆ‰‹¢£¤¥¦¨¬¯¸]|\p{L}[¹³¼½¾±¶§¿¡×÷]\p{L}"
    r"|[a-z][\p{Cyrillic}\p{Greek}\p{Hebrew}\p{Arabic}]|[\x80-\x9f]",
    regex.V1,
)


class Decoded(NamedTuple):
    text: str
    marked_encoding: str | None  # set if the bytes began with a byte-order mark

    @property
    def charset(self) -> str:
        """The name that a file written by `encode` declares."""
        return (self.marked_encoding or "utf-8").removesuffix("-le").removesuffix("-be")

    def encode(self, texts: Iterable[str]) -> Iterator[bytes]:
        """`texts` in UTF-8, or with the original's byte-order mark and encoding if it had one."""
        for text in chain([_MARK] if self.marked_encoding else [], texts):
            yield text.encode(self.marked_encoding or "utf-8")


def marked_encoding(data: bytes) -> str | None:
    return next((name for name in _MARKED if data.startswith(_MARK.encode(name))), None)


def read_bytes(source: Path | BinaryIO, limit: int, name: str | None = None) -> bytes:
    """All of a file or stream, which is refused as soon as it proves longer than `limit`."""
    too_large = InputError(f"{name or source} is larger than the limit of {limit // 10**6} MB. Split it into parts.")
    try:
        if isinstance(source, Path) and source.stat().st_size > limit:
            raise too_large
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
            data = io.BytesIO()
            while block := stream.read(1 << 20):
                if data.write(block) and data.tell() > limit:
                    raise too_large
            return data.getvalue()
    except OSError as error:
        raise InputError(f"Cannot read {name or source}: {error.strerror}.") from None


def decode(
    data: bytes, name: str, encoding: str | None = None, declared: str | None = None, language: str | None = None
) -> Decoded:
    """Read `data` by its byte-order mark, else as `encoding`, else as UTF-16 or UTF-8 if it is one of those.

    Failing that, it is read as it `declared` itself, or in the Windows code page of `language` if that looks right.
    `name` is for messages.
    """
    marked = marked_encoding(data)
    chosen = marked or encoding or unmarked_utf16(data[:4096]) or "utf-8"
    if not (marked or encoding) and chosen == "utf-8" and _is_binary(data[:4096]):
        raise InputError(f"{name}: this is not a text file.")
    try:
        text = data.decode(chosen)
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeDecodeError as error:
        if marked or encoding or (legacy := _as_legacy(data, name, declared, language)) is None:
            before = codecs.decode(data[: error.start], chosen, "replace")
            raise InputError(
                f"{name}, line {LineIndex(before).line(len(before))}: this is not {chosen} text. "
                "Give the file's encoding with --encoding, for example --encoding cp1252."
            ) from None
        text = legacy
    if (zero := text.find("\0")) >= 0:
        raise InputError(
            f"{name}, line {LineIndex(text).line(zero)}: this is not a text file, or it is UTF-16 without a byte-order "
            "mark. For the latter, give --encoding utf-16-le."
        )
    return Decoded(text.removeprefix(_MARK), marked)


def unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) <= len(start) / 4 or min(even, odd) >= max(even, odd) / 10:
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    return None if _is_binary(start.decode(encoding, "ignore").encode()) else encoding


def _is_binary(start: bytes) -> bool:
    return start.startswith((b"%PDF-", b"PK\3\4")) or len(_CONTROL.findall(start)) > 2 + len(start) / 50


def _as_legacy(data: bytes, name: str, declared: str | None, language: str | None) -> str | None:
    # Bad bytes among good UTF-8 are damage, or two files joined, and no one encoding reads them.
    readable = data.decode("utf-8", "ignore")
    good_bytes = len(readable.encode()) - len(readable.encode("ascii", "ignore"))
    if good_bytes >= len(data) - len(readable.encode()):
        return None
    with suppress(LookupError, UnicodeDecodeError):
        if declared and not (codec := codecs.lookup(declared).name).startswith("utf"):
            return data.decode("cp1252" if codec in ("ascii", "iso8859-1") else codec)  # as browsers do
    with suppress(UnicodeDecodeError):
        if language and (page := windows_code_page([language])) and not _MISREAD.search(text := data.decode(page)):
            logger.warning(f"{name} is not UTF-8. Reading it as {page}; give --encoding if that is wrong.")
            return text
    return None


def split_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line and its ending. Unlike `str.splitlines`, this does not break at a form feed or U+2028."""
    start = 0
    for ending in LINE_END.finditer(text):
        yield text[start : ending.start()], ending[0]
        start = ending.end()
    if start < len(text):
        yield text[start:], ""


class LineIndex:
    def __init__(self, text: str) -> None:
        self.starts = array("L", chain([0], (ending.end() for ending in LINE_END.finditer(text))))

    def line(self, offset: int) -> int:
        """Counted from 1."""
        return bisect_right(self.starts, offset)
