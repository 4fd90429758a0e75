"""Stream the lines of a corpus file, however it was compressed and encoded."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ...documents.encodings import choose_encoding, undecodable
from ...errors import InputError

MAX_LINE_LENGTH = 1_000_000
MAX_SPARE_BLANK_LINES = 1_000_000  # beyond one for each line of text
MAX_EXPANSION = 500  # text unpacks to a few times its size, and a run of one character to a thousand times
ALWAYS_UNPACKED_BYTES = 10_000_000

# Bad bytes become NUL rather than an error, which would not say on what line they are.
_AS_NUL = "hf_mhnmt.nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", getattr(error, "end", 0)))


def line_error(path: object, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}.")


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"{path} unpacks to more than the limit of {MAX_EXPANSION} times its size, as no text does.")


class _Gunzipped(io.RawIOBase):
    def __init__(self, path: Path, packed: IO[bytes]) -> None:
        self.path = path
        self.packed = packed
        self.unpacked = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.unpacked.readinto(buffer)
        check_expansion(self.path, self.packed.tell(), self.unpacked.tell())
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unzipped if it is gzipped."""
    try:
        with path.open("rb") as raw:
            yield io.BufferedReader(_Gunzipped(path, raw), 1 << 16) if raw.peek(2).startswith(b"\x1f\x8b") else raw
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


class TextFile:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        with open_bytes(path) as stream:
            self.encoding = choose_encoding(stream, str(path), encoding)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines without their endings."""
        spare_blank_lines = 0
        with open_bytes(self.path) as stream:
            text = io.TextIOWrapper(stream, self.encoding, errors=_AS_NUL)
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
                spare_blank_lines += 1 if line.isspace() else -1
                line = line.removesuffix("\n")
                if "\0" in line:
                    raise undecodable(self.path, number, self.encoding)
                if len(line) > MAX_LINE_LENGTH:
                    raise line_error(self.path, number, f"a line may have {MAX_LINE_LENGTH:,} characters at most")
                if spare_blank_lines > MAX_SPARE_BLANK_LINES:
                    cause = f"blank lines outnumber lines of text by more than the limit of {MAX_SPARE_BLANK_LINES:,}"
                    raise line_error(self.path, number, cause)
                yield number, line.removeprefix("\ufeff")
