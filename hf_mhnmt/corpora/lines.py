"""Stream the lines of a corpus file."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..documents.encodings import marked_encoding
from ..errors import InputError


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines without their endings. The file may be gzipped, and is UTF-8 unless it has a byte-order mark."""
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            encoding = marked_encoding(stream.peek(4)) or "utf-8"
            # Bad bytes become NUL rather than an error, which would not say on what line they are.
            for number, line in enumerate(io.TextIOWrapper(stream, encoding, errors="hf_mhnmt.nul"), 1):
                if "\0" in line:
                    raise InputError(f"{path}, line {number}: this is not {encoding} text. Save the file as UTF-8.")
                yield number, line.removesuffix("\n").removeprefix("\ufeff")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


codecs.register_error("hf_mhnmt.nul", lambda error: ("\0", getattr(error, "end", 0)))
