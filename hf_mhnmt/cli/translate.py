"""Translate text files or standard input."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..atomic import require_writable, write_file
from ..documents.encodings import Decoded, decode, line_number
from ..documents.line_documents import LineDocuments
from ..documents.sentences import has_words
from ..errors import InputError
from .model_options import add_model_options, open_pipeline

if TYPE_CHECKING:
    from ..translation.pipeline import TranslationPipeline

STANDARD_STREAM = "-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=[STANDARD_STREAM], metavar="FILE", help="each is one document; - is standard input")
    add_model_options(parser)
    add("-o", "--output", metavar="PATH", help="a file, or a folder for several files (default: standard output)")
    add("--lines", action="store_true", help="one segment a line; a blank line ends a document")
    add("--encoding", help="of files that have no byte-order mark (default: utf-8)")
    add("--strict", action="store_true", help="exit with status 1 if there was a warning about a sentence")


def run(arguments: argparse.Namespace) -> int:
    inputs = [_read(name, arguments.encoding) for name in arguments.files]
    outputs = _output_paths(arguments.files, arguments.output)
    pipe = open_pipeline(arguments) if any(has_words(decoded.text) for decoded in inputs) else None
    faults = 0
    for name, decoded, output in zip(arguments.files, inputs, outputs, strict=True):
        text = decoded.text
        if pipe is not None:
            text, new_faults = _translate(pipe, text, _shown(name), arguments.lines)
            faults += new_faults
        if output is not None:
            write_file(output, decoded.encode(text))
            continue
        # Standard output is always UTF-8, and one file's last line does not run into the next file.
        separator = "\n" if len(inputs) > 1 and text and not text.endswith(("\n", "\r")) else ""
        sys.stdout.buffer.write((text + separator).encode())
        sys.stdout.buffer.flush()
    return int(arguments.strict and faults > 0)


def _shown(name: str) -> str:
    return "standard input" if name == STANDARD_STREAM else name


def _read(name: str, encoding: str | None) -> Decoded:
    try:
        data = sys.stdin.buffer.read() if name == STANDARD_STREAM else Path(name).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    return decode(data, _shown(name), encoding)


def _output_paths(names: list[str], output: str | None) -> list[Path | None]:
    if output is None or output == STANDARD_STREAM:
        return [None] * len(names)
    paths = [Path(output)]
    if len(names) > 1 or output.endswith("/") or Path(output).is_dir():
        if STANDARD_STREAM in names:
            raise InputError(f"Standard input has no name to take in the folder {output}. Give -o a file.")
        paths = [Path(output) / Path(name).name for name in names]
    sources = {Path(name).resolve() for name in names}
    for path in paths:
        if paths.count(path) > 1:
            raise InputError(f"Two of the files would both be written to {path}.")
        if path.resolve() in sources:
            raise InputError(f"{path} is an input file, and would be overwritten. Give -o another path.")
        require_writable(path)
    return [*paths]


def _translate(pipe: "TranslationPipeline", text: str, name: str, by_line: bool) -> tuple[str, int]:
    """The translation, and how many faults were reported."""
    from .progress import ProgressReporter

    if by_line:
        lines = LineDocuments(text)
        reporter = ProgressReporter(lambda document, segment, _: f"{name}, line {lines.line_number(document, segment)}")
        translation = lines.replaced(pipe.translate_documents(lines.documents(), observer=reporter))
    else:
        reporter = ProgressReporter(lambda _, __, offset: f"{name}, line {line_number(text, offset)}")
        translation = pipe(text, observer=reporter)[0]["translation_text"]
    return translation, reporter.fault_count
