"""Translate files, folders or standard input."""

import argparse
import logging
import shutil
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError
from ..outputs import check_outputs, require_replaceable, write_output
from .model_options import add_model_options, open_translator, options_of

if TYPE_CHECKING:
    from ..documents.files import SourceFile
    from ..documents.glossary import Glossary
    from ..translation.files import FileTranslator

logger = logging.getLogger(__name__)

STANDARD_STREAM = "-"
MOST_NAMED = 5  # of the skipped files of one format
FORMAT_NAMES = ("text", "lines", "markdown", "mdx", "html", "srt", "vtt", "po")


class _Task(NamedTuple):
    source: Path | None  # None is standard input
    output: Path | None  # and standard output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=[STANDARD_STREAM], metavar="FILE", help="a file, a folder, or - for standard input")
    add_model_options(parser)
    add("-o", "--output", metavar="PATH", help="a file, or a folder for several files (default: standard output)")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--format", choices=FORMAT_NAMES, help="default: by the file's extension")
    formats.add_argument(
        "--lines",
        dest="format",
        action="store_const",
        const="lines",
        help="one segment a line; a blank line ends a document",
    )
    add("--encoding", help="of the files and the glossary, if they have no byte-order mark (default: detected)")
    add("--glossary", type=Path, metavar="FILE", help="CSV or TSV: a term, and its translation unless it is to be kept")
    add("--report", type=Path, metavar="FILE", help="write an HTML page that shows what context did to each sentence")
    add("--overwrite", action="store_true", help="replace outputs even if they were edited or are not mhnmt's")
    add("--strict", action="store_true", help="exit with status 1 if there was a warning about a sentence")


def run(arguments: argparse.Namespace) -> int:
    from ..documents.files import fragments_linked_from
    from ..documents.glossary import load_glossary

    tasks = _tasks(arguments)
    linked = fragments_linked_from((task.source for task in tasks if task.source), arguments.source or "en")
    if arguments.report:
        require_replaceable(arguments.report, arguments.overwrite)
    glossary = arguments.glossary
    if glossary and (arguments.source or not arguments.model):  # otherwise only the model knows the source language
        glossary = load_glossary(glossary, arguments.source or "en", arguments.target, arguments.encoding)

    files: FileTranslator | None = None  # the model is loaded once, if it is needed
    refused, statuses = 0, []  # a status for each file that was read
    with _stopping_cleanly():
        for task in tasks:
            try:
                file, has_prose = _read(task.source, arguments)
                if task.output:
                    require_replaceable(task.output, arguments.overwrite)
            except InputError as error:
                logger.error(f"error: {error}")
                refused += 1
                continue
            if files is None and (has_prose or arguments.report):
                files = _open_files(arguments, glossary)
            file = file._replace(linked=linked)
            statuses.append(
                _write(file, files if has_prose else None, task.output, len(tasks) > 1, arguments.overwrite)
            )
        if files and arguments.report and 0 in statuses:
            write_output(arguments.report, [files.report()], arguments.overwrite)
    if files and not any(statuses):  # what could not be written need not be translated again
        files.journal.remove()
    if len(tasks) > 1 and (failed := refused + sum(map(bool, statuses))):
        logger.error(f"{failed} of {len(tasks)} files were not translated.")
    has_warnings = bool(files and files.warnings)
    return 2 if refused else max(statuses) or int(arguments.strict and has_warnings)


def _open_files(arguments: argparse.Namespace, glossary: "Glossary | Path | None") -> "FileTranslator":
    from ..translation.files import FileTranslator
    from .progress import ProgressBars

    options = options_of(arguments).updated(glossary=glossary, encoding=arguments.encoding)
    return FileTranslator(open_translator(arguments), options, ProgressBars(), arguments.report is not None)


def _read(source: Path | None, arguments: argparse.Namespace) -> tuple["SourceFile", bool]:
    """The file, and whether it has words. One that its reader cannot follow is refused here, before any work."""
    from ..documents.files import read_file
    from ..documents.parts import Conversion
    from ..prose.spans import has_words

    language = arguments.source or "en"
    file = read_file(source or sys.stdin.buffer, arguments.format, arguments.encoding, language)
    for _ in file.parts(Conversion(language, None)):
        pass
    return file, has_words(file.content.text)


def _write(
    file: "SourceFile", translator: "FileTranslator | None", output: Path | None, is_one_of_many: bool, overwrite: bool
) -> int:
    charset = file.content.charset if output else "utf-8"
    texts = translator.translate(file, charset) if translator else iter([file.content.text])
    try:
        if output:
            write_output(output, file.content.encode(texts), overwrite)
        else:
            # One file's last line does not run into the next file.
            _print(chain(texts, ["\n"] * (is_one_of_many and file.content.text[-1:] not in "\r\n")))
    except InputError as error:
        logger.error(f"error: {error}")
        return 2
    except OSError as error:
        if output is None:
            raise
        logger.error(f"error: Cannot write {output}: {error.strerror}.")
        return 1
    return 0


def _print(texts: Iterator[str]) -> None:
    """Print all or nothing, and not across the progress bar."""
    with SpooledTemporaryFile(max_size=1 << 20) as spool:
        for text in texts:
            spool.write(text.encode())
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)
    sys.stdout.buffer.flush()


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Take a request to terminate as Ctrl-C, so that an output that is being written leaves no scratch file."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _tasks(arguments: argparse.Namespace) -> list[_Task]:
    names = arguments.files
    output = None if arguments.output in (None, STANDARD_STREAM) else Path(arguments.output)
    folders = [name for name in names if Path(name).is_dir()]
    if folders and output is None:
        raise InputError(f"{folders[0]} is a folder. Give -o a folder for its translations.")
    sources = [None if name == STANDARD_STREAM else Path(name) for name in names]
    if output and (folders or len(names) > 1 or arguments.output.endswith("/") or output.is_dir()):
        tasks = [task for source in sources for task in _tasks_into(output, source, arguments)]
    else:
        tasks = [_Task(source, output) for source in sources]
    inputs = [arguments.glossary, arguments.memory, *(task.source for task in tasks)]
    check_outputs(filter(None, inputs), filter(None, [arguments.report, *(task.output for task in tasks)]))
    return tasks


def _tasks_into(folder: Path, source: Path | None, arguments: argparse.Namespace) -> list[_Task]:
    """A file, or a folder's files of known formats, leaving out hidden ones and the output folder itself."""
    if source is None:
        raise InputError(f"Standard input has no name to take in the folder {folder}. Give -o a file.")
    if not source.is_dir():
        return [_Task(source, folder / source.name)]
    nested = folder.resolve() if source.resolve() in folder.resolve().parents else None
    visible = (
        path for path in sorted(source.rglob("*")) if not any(p[0] == "." for p in path.relative_to(source).parts)
    )
    files = [path for path in visible if path.is_file() and nested not in path.resolve().parents]
    taken = [path for path in files if _is_taken(path, arguments.format, arguments.source or "en")]
    _say_what_is_skipped(source, sorted({*files} - {*taken}))
    if not taken:
        raise InputError(f"{source} has no file of a known format. Name the files, or give --format.")
    return [_Task(path, folder / path.relative_to(source)) for path in taken]


def _is_taken(path: Path, format_name: str | None, language: str) -> bool:
    """With a format named, a file whose extension says nothing is taken to be in it."""
    from ..documents.files import format_of
    from ..documents.formats.foreign import foreign_format_of

    if format_name is None:
        return format_of(path, language) is not None
    wanted = "text" if format_name == "lines" else format_name
    return format_of(path, language) in (None, wanted) and not foreign_format_of(path)


def _say_what_is_skipped(folder: Path, paths: list[Path]) -> None:
    from ..documents.files import kind_of

    by_kind = defaultdict(list)
    for path in paths:
        by_kind[kind_of(path)].append(str(path.relative_to(folder)))
    for kind, names in by_kind.items():
        listed = ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        logger.warning(
            f"{folder}: skipping {listed} ({kind}). Name a file with --format text to take it as plain text."
        )
