"""The formats, and reading a file in one of them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..errors import InputError
from . import catalogues, html, markdown, plain_text, subtitles
from .encodings import Decoded, LineIndex, decode, read_bytes
from .parts import Conversion, FormatError, Part

MB = 10**6


class Format(NamedTuple):
    read: Callable[[str, Conversion], Iterator[Part]]
    extensions: tuple[str, ...]
    max_bytes: int = 50 * MB
    charset: re.Pattern[str] | None = None  # finds the encoding that a file declares


FORMATS = {
    "text": Format(plain_text.read_text, (".txt", ".text"), 500 * MB),
    "lines": Format(plain_text.read_lines, (), 500 * MB),
    "markdown": Format(markdown.read_markdown, (".md", ".markdown", ".mdown", ".mkd"), 10 * MB),
    "html": Format(html.read_html, (".html", ".htm", ".xhtml"), charset=html.CHARSET),
    "srt": Format(subtitles.read_srt, (".srt",)),
    "vtt": Format(subtitles.read_vtt, (".vtt",)),
    "po": Format(catalogues.read_po, (".po", ".pot"), charset=catalogues.CHARSET),
}
_BY_EXTENSION = {extension: name for name, each in FORMATS.items() for extension in each.extensions}


class SourceFile(NamedTuple):
    name: str
    format: Format
    content: Decoded

    def parts(self, conversion: Conversion) -> Iterator[Part]:
        with naming_lines(self.name, self.content.text):
            yield from self.format.read(self.content.text, conversion)


def format_called(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(f"There is no format called {name!r}. There are: {', '.join(FORMATS)}.")
    return FORMATS[name]


def format_of(path: Path) -> str | None:
    return _BY_EXTENSION.get(path.suffix.lower())


@contextmanager
def naming_lines(name: str, text: str) -> Iterator[None]:
    """Give a reader's complaint about `text` its name and line."""
    try:
        yield
    except FormatError as error:
        raise InputError(f"{name}, line {LineIndex(text).line(error.offset)}: {error}.") from None


def read_file(source: Path | BinaryIO, format_name: str | None, encoding: str | None, language: str) -> SourceFile:
    """A file, or standard input. Without `format_name`, it is plain text unless its extension says otherwise."""
    name, guess = (str(source), format_of(source)) if isinstance(source, Path) else ("standard input", None)
    chosen = format_called(format_name or guess or "text")
    data = read_bytes(source, chosen.max_bytes, name)
    declared = chosen.charset and chosen.charset.search(data[:8192].decode("latin-1"))
    return SourceFile(name, chosen, decode(data, name, encoding, declared[1] if declared else None, language))
