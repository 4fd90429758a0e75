"""Stream the lines of a corpus file, however it was compressed and encoded."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..documents.encodings import marked_encoding
from ..errors import InputError
from ..languages import windows_code_page

logger = logging.getLogger(__name__)

MAX_LINE_LENGTH = 1_000_000

# Bad bytes become NUL rather than an error, which would not say on what line they are.
_AS_NUL = "hf_mhnmt.nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", getattr(error, "end", 0)))


def line_error(path: object, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}.")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unzipped if it is gzipped."""
    try:
        with path.open("rb") as raw:
            yield io.BufferedReader(gzip.GzipFile(fileobj=raw)) if raw.peek(2).startswith(b"\x1f\x8b") else raw
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


class TextFile:
    """A byte-order mark decides the encoding, then `encoding`, then the content. `languages` hint at a legacy one."""

    def __init__(self, path: Path, languages: tuple[str, ...], encoding: str | None = None) -> None:
        self.path = path
        with open_bytes(path) as stream:
            start = stream.read(4096)
        self.encoding = marked_encoding(start) or encoding or _unmarked_utf16(start) or self._guess(languages)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"There is no text encoding called {encoding!r}.") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines without their endings."""
        with open_bytes(self.path) as stream:
            text = io.TextIOWrapper(stream, self.encoding, errors=_AS_NUL)
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
                line = line.removesuffix("\n")
                if "\0" in line:
                    cause = f"this is not {self.encoding} text. Save the file as UTF-8, or give its encoding"
                    raise line_error(self.path, number, cause)
                if len(line) > MAX_LINE_LENGTH:
                    raise line_error(self.path, number, f"a line may have {MAX_LINE_LENGTH:,} characters at most")
                yield number, line.removeprefix("\ufeff")

    def _guess(self, languages: tuple[str, ...]) -> str:
        good = bad = 0
        with open_bytes(self.path) as stream:
            text = io.TextIOWrapper(stream, "utf-8", errors=_AS_NUL)
            while good < 1000 and bad < 1000 and (chunk := text.read(1 << 16)):
                good, bad = good + len(re.findall(r"[^\0-\x7f]", chunk)), bad + chunk.count("\0")
        # A few bad bytes among good characters are damage, not another encoding.
        if bad <= good or (legacy := windows_code_page(languages)) is None:
            return "utf-8"
        logger.warning(f"{self.path} is not UTF-8. Reading it as {legacy}; give its encoding if that is wrong.")
        return legacy


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
