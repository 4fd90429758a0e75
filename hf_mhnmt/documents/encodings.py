"""Bytes to text and back."""

import codecs
import io
import logging
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

import chardet

from ..errors import InputError

logger = logging.getLogger(__name__)

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_UNICODE = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")
# The DOS code pages are left out: chardet would take Windows' pound signs for them.
_LEGACY = (*(f"cp{page}" for page in range(1250, 1258)), "iso8859-2", "koi8-r", "mac-roman")
_RARITY = {"mac-roman": 2}  # it must be so many times as likely as Windows, whose apostrophe is its í
_EAST_ASIAN = ("cp932", "euc-jp", "cp949", "gb18030", "big5")
_MARK = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"(?!\Z)([^\r\n]*)(\r?\n?)")

_BLOCK_BYTES = 1 << 16
_SAMPLE_BYTES = 200_000
_CONTEXT_BYTES = 20
_UNUSUAL_BYTES = re.compile(rb"[^\t-\r -~](?:[\t-\r -~]{0,%d}+[^\t-\r -~])*+" % (2 * _CONTEXT_BYTES))
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}")


class Place(NamedTuple):
    line: int  # or what a format has for lines
    name: str  # for a message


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
    return next((name for name in _UNICODE if data.startswith(_MARK.encode(name))), None)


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


def decode(data: bytes, name: str, encoding: str | None = None, declared: str | None = None) -> Decoded:
    """`data` as text, in the encoding that `choose_encoding` gives. `name` is for messages."""
    chosen = choose_encoding(io.BytesIO(data), name, encoding, declared)
    try:
        text = data.decode(chosen)
    except UnicodeDecodeError as error:
        before = codecs.decode(data[: error.start], chosen, "replace")
        raise undecodable(name, LineIndex(before).line(len(before)), chosen) from None
    if (zero := text.find("\0")) >= 0:
        raise undecodable(name, LineIndex(text).line(zero), chosen)
    return Decoded(text.removeprefix(_MARK), marked_encoding(data))


def undecodable(name: object, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line}: this is not {encoding} text. Mend the line, or give the file's encoding with --encoding."
    )


def choose_encoding(stream: IO[bytes], name: str, encoding: str | None = None, declared: str | None = None) -> str:
    """A byte-order mark decides, then `encoding`, then chardet. What a file `declared` counts unless it is UTF-8."""
    if encoding and not _codec(encoding):
        raise InputError(f"There is no text encoding called {encoding!r}.")
    start = stream.read(_BLOCK_BYTES)
    if given := marked_encoding(start) or encoding:
        return given
    sample = _beyond_ascii(chain([start], iter(lambda: stream.read(_BLOCK_BYTES), b"")))
    candidates: tuple[str, ...] = _UNICODE + _LEGACY + _EAST_ASIAN
    if _is_mostly_utf8(sample):  # a damaged byte must be refused, and a code page would read it and garble the rest
        sample, candidates = start, _UNICODE
    elif declared and (codec := _codec(declared)) and not codec.startswith("utf"):
        return "cp1252" if codec in ("ascii", "iso8859-1") else codec  # as browsers do
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=candidates, no_match_encoding="utf-8", compat_names=False
    )
    found = max(guesses, key=lambda guess: guess["confidence"] / _RARITY.get(guess["encoding"] or "", 1))
    if not (detected := found["encoding"]):
        line = start.count(b"\n", 0, start.find(b"\0") + 1) + 1
        where = f"{name}, line {line}" if line > 1 else name
        raise InputError(f"{where}: this is not a text file. If it is one, give its encoding with --encoding.")
    if not detected.startswith("utf"):
        logger.warning(f"{name} is not UTF-8. Reading it as {detected}; give --encoding if that is wrong.")
    return detected


def _codec(name: str) -> str | None:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return None
    return codecs.lookup(name).name


def _beyond_ascii(blocks: Iterable[bytes]) -> bytes:
    """The passages that tell encodings apart, however late they come. Pages of English would drown a Polish name."""
    sample = bytearray()
    for block in blocks:
        for found in () if block.isascii() else _UNUSUAL_BYTES.finditer(block):
            sample += block[max(found.start() - _CONTEXT_BYTES, 0) : found.end() + _CONTEXT_BYTES]
        if len(sample) >= _SAMPLE_BYTES:
            break
    return bytes(sample)


def _is_mostly_utf8(sample: bytes) -> bool:
    well_formed = sum(map(len, _UTF8_CHARACTER.findall(sample)))
    return 2 * well_formed >= len(sample) - len(sample.decode("ascii", "ignore"))


def split_lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each line's offset, text and ending. Unlike `str.splitlines`, this does not break at a form feed or U+2028."""
    return ((line.start(), line[1], line[2]) for line in _LINE.finditer(text))


class LineIndex:
    def __init__(self, text: str) -> None:
        self.starts = array("L", chain([0], (ending.end() for ending in LINE_END.finditer(text))))

    def line(self, offset: int) -> int:
        """Counted from 1."""
        return bisect_right(self.starts, offset)

    def place(self, offset: int) -> Place:
        return Place(line := self.line(offset), f"line {line}")
