"""The formats, and reading a file in one of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..errors import InputError
from ..languages import find_language
from .encodings import Decoded, LineIndex, Place, decode, read_bytes
from .formats import catalogues, html, plain_text, tags
from .formats.foreign import DATA_SETS, OLD_WORD, data_set_format_of, foreign_format_in, foreign_format_of
from .formats.locale.reader import is_catalogue, read_json
from .formats.markdown.anchors import linked_fragments
from .formats.markdown.reader import read_markdown
from .formats.subtitles import read_subtitles
from .formats.word.package import OLD_FORMAT, Package
from .formats.word.reader import read_word
from .formats.xliff.reader import read_xliff
from .parts import Conversion, FormatError, Part

MB = 10**6


class Format(NamedTuple):
    read: Callable[[str, Conversion], Iterator[Part]]
    extensions: tuple[str, ...]
    max_bytes: int = 50 * MB
    charset: re.Pattern[str] | None = None  # finds the encoding that a file declares
    is_package: bool = False


FORMATS = {
    "text": Format(plain_text.read_text, (".txt", ".text"), 500 * MB),
    "lines": Format(plain_text.read_lines, (), 500 * MB),
    "markdown": Format(read_markdown, (".md", ".markdown", ".mdown", ".mkd"), 10 * MB),
    "mdx": Format(partial(read_markdown, is_mdx=True), (".mdx",), 10 * MB),
    "html": Format(html.read_html, (".html", ".htm", ".xhtml"), charset=tags.CHARSET),
    "srt": Format(partial(read_subtitles, is_webvtt=False), (".srt",)),
    "vtt": Format(partial(read_subtitles, is_webvtt=True), (".vtt",)),
    "po": Format(catalogues.read_po, (".po", ".pot"), charset=catalogues.CHARSET),
    "xliff": Format(read_xliff, (".xlf", ".xliff"), 20 * MB, tags.CHARSET),
    "json": Format(read_json, (".arb",), 10 * MB),  # `format_of` looks into a .json file, which may be data
    "docx": Format(read_word, (".docx",), 200 * MB, is_package=True),
}
_BY_EXTENSION = {extension: name for name, each in FORMATS.items() for extension in each.extensions}


class SourceFile(NamedTuple):
    name: str
    format: Format
    content: Decoded | Package
    linked: frozenset[str] = frozenset()  # as in `Conversion`

    def parts(self, conversion: Conversion) -> Iterator[Part]:
        try:
            yield from self.format.read(self.content.text, conversion._replace(linked=self.linked))
        except FormatError as error:
            raise InputError(f"{self.name}, {self.places()(error.offset).name}: {error}.") from None

    def places(self) -> Callable[[int], Place]:
        """Tells where in the file an offset is."""
        return self.content.place if isinstance(self.content, Package) else LineIndex(self.content.text).place


def format_called(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(f"There is no format called {name!r}. There are: {', '.join(FORMATS)}.")
    return FORMATS[name]


def text_segment(name: str, text: str, format_name: str | None, split_sentences: bool) -> SourceFile:
    """A string as if it were a file."""
    chosen = format_called(format_name or "text")
    if chosen.is_package:
        raise InputError(f"A string cannot be in the format {format_name}. Give the file to translate_file.")
    if not (split_sentences or format_name):
        chosen = chosen._replace(read=plain_text.read_segment)
    return SourceFile(name, chosen, Decoded(text, None))


def format_of(path: Path, language: str) -> str | None:
    """The format that a file's name promises, if we have it. Corpora name plain text by its language: `news.en`."""
    if foreign_format_of(path):
        return "json" if is_catalogue(path, language) else None
    extension = path.suffix.lower()
    return _BY_EXTENSION.get(extension) or ("text" if extension and find_language(language, [extension[1:]]) else None)


def kind_of(path: Path) -> str:
    """What to call a file that is in none of our formats."""
    return data_set_format_of(path) or foreign_format_of(path) or path.suffix.lower() or "no extension"


def fragments_linked_from(paths: Iterable[Path], language: str) -> frozenset[str]:
    """The #fragments that the Markdown files among `paths` link to. One that cannot be read is refused later."""
    fragments: set[str] = set()
    for path in paths:
        if (name := format_of(path, language)) in ("markdown", "mdx") and path.is_file():
            with suppress(InputError):
                fragments |= linked_fragments(read_bytes(path, FORMATS[name].max_bytes).decode(errors="ignore"))
    return frozenset(fragments)


def _refusal(name: str, kind: str) -> InputError:
    if kind == "JSON":
        return InputError(
            f"{name}: this format (JSON) may hold data that translating would damage, and this does not look like a "
            "catalogue file. If its strings are messages, give --format json. For plain text, give --format text."
        )
    if kind == OLD_WORD:
        return InputError(f"{name}: {OLD_FORMAT}")
    if kind in DATA_SETS:
        return InputError(
            f"{name}: this format ({kind}) holds a data set. Name the column to translate with --field NAME (in "
            "Python, use translate_dataset). To translate the file as plain text all the same, give --format text."
        )
    return InputError(
        f"{name}: this format ({kind}) cannot be written back whole, so it is not translated. The formats that can are "
        f"{', '.join(FORMATS)}. To translate the file as plain text all the same, give --format text."
    )


def read_file(source: Path | BinaryIO, format_name: str | None, encoding: str | None, language: str) -> SourceFile:
    """A file, or standard input. Without `format_name` the extension decides, and what has none is plain text."""
    name, guess = "standard input", None
    if isinstance(source, Path):
        name, guess = str(source), format_of(source, language)
        is_unknown = not guess and (source.suffix or source.name.startswith(".") or foreign_format_of(source))
        if is_unknown and not format_name and source.exists():
            raise _refusal(name, kind_of(source))
    chosen = format_called(format_name or guess or "text")
    data = read_bytes(source, chosen.max_bytes, name)
    if chosen.is_package:
        return SourceFile(name, chosen, Package(data, name))
    declared = chosen.charset and chosen.charset.search(data[:8192].decode("latin-1"))
    content = decode(data, name, encoding, declared[1] if declared else None)
    if not (format_name or guess) and (kind := foreign_format_in(content.text)):
        raise _refusal(name, kind)
    return SourceFile(name, chosen, content)
