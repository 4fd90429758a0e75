"""Translate files, folders, standard input, or a column of a data set."""

import argparse
import json
import logging
import shutil
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, NamedTuple

from ..distributed import from_each_process, is_main_process, join_processes
from ..errors import InputError
from ..outputs import require_replaceable, write_output
from .data_set import translate_field
from .file_tasks import STANDARD_STREAM, Task, own_tasks, tasks_of
from .model_options import add_model_options, import_models, open_translator, options_of

if TYPE_CHECKING:
    from ..documents.files import SourceFile
    from ..documents.glossary import Glossary
    from ..portable.options import Options
    from ..translation.files import FileTranslator
    from ..translation.translator import Translator

logger = logging.getLogger(__name__)

FORMAT_NAMES = ("text", "lines", "markdown", "mdx", "html", "srt", "vtt", "po", "xliff", "json", "docx")


class _Read(NamedTuple):
    file: "SourceFile"
    has_prose: bool
    output: Path | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=[STANDARD_STREAM], metavar="FILE", help="a file, a folder, or - for standard input")
    add_model_options(parser)
    add("-o", "--output", metavar="PATH", help="a file, or a folder for several files (default: standard output)")
    add("--field", action="append", metavar="NAME", help="translate this column of JSON Lines, CSV, TSV or Parquet")
    add("--document-field", metavar="NAME", help="with --field, the column of document ids (default: doc_id)")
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
    add("--json", action="store_true", help="print each sentence with its draft, confidence and warnings")
    add("--any-language", action="store_true", help="take a file even if it seems not to be in the source language")
    add("--overwrite", action="store_true", help="replace outputs even if they were edited or are not mhnmt's")
    add("--strict", action="store_true", help="exit with status 1 if there was a warning about a sentence")


def run(arguments: argparse.Namespace) -> int:
    if arguments.document_field and not arguments.field:
        raise InputError("--document-field goes with --field, which names the column to translate.")
    if arguments.memory and not arguments.memory.exists():  # it is read only once the model has told its languages
        raise InputError(f"Cannot read {arguments.memory}: there is no such file.")
    arguments.device = join_processes(waits_long=True) or arguments.device
    if not arguments.field:
        return _translate_files(arguments)
    glossary = _glossary(arguments)
    with _stopping_cleanly():
        warnings = translate_field(arguments, lambda: _open_model(arguments, glossary))
    return int(arguments.strict and warnings > 0)


def _translate_files(arguments: argparse.Namespace) -> int:
    tasks = tasks_of(arguments)
    if arguments.report:
        require_replaceable(arguments.report, arguments.overwrite)
    glossary = _glossary(arguments)

    files: FileTranslator | None = None  # the model is loaded once, if it is needed
    statuses = []  # one for each file that was read
    with _stopping_cleanly():
        waiting = _readable(tasks, arguments)
        for read in waiting:
            if read.has_prose or arguments.report:
                files = _open_files(arguments, glossary)
                rest = files.translate((each, each.file) for each in chain([read], waiting))
                statuses += [_write(each, texts, len(tasks) > 1, arguments) for each, texts in rest]
            else:
                statuses.append(_write(read, iter([read.file.content.text]), len(tasks) > 1, arguments))
        if arguments.json and statuses:
            listed = json.JSONEncoder(ensure_ascii=False, indent=2).iterencode(files.sentences if files else [])
            _print(chain(listed, ["\n"]))
        if files and arguments.report and 0 in statuses:
            write_output(arguments.report, [files.report()], arguments.overwrite)
    if files and not any(statuses):  # what could not be written need not be translated again
        files.journal.remove()
    shares = from_each_process(lambda: (statuses, bool(files and files.warnings)))
    statuses, has_warnings = [status for own, _ in shares for status in own], any(warned for _, warned in shares)
    refused = len(tasks) - len(statuses)
    if len(tasks) > 1 and is_main_process() and (failed := refused + sum(map(bool, statuses))):
        logger.error(f"{failed} of {len(tasks)} files were not translated.")
    return 2 if refused else max(statuses) or int(arguments.strict and has_warnings)


def _glossary(arguments: argparse.Namespace) -> "Glossary | Path | None":
    from ..documents.glossary import load_glossary

    if arguments.glossary and _knows_source(arguments):
        return load_glossary(arguments.glossary, arguments.source or "en", arguments.target, arguments.encoding)
    return arguments.glossary


def _open_model(arguments: argparse.Namespace, glossary: "Glossary | Path | None") -> "tuple[Translator, Options]":
    import_models(arguments)
    options = options_of(arguments).updated(glossary=glossary, encoding=arguments.encoding, format=arguments.format)
    return open_translator(arguments), options.updated(return_sentences=arguments.json)


def _open_files(arguments: argparse.Namespace, glossary: "Glossary | Path | None") -> "FileTranslator":
    translator, options = _open_model(arguments, glossary)
    from ..portable.two_pass import Observer
    from ..translation.files import FileTranslator
    from .progress import ProgressBars

    progress = ProgressBars() if is_main_process() else Observer()
    checks_language = not (_knows_source(arguments) or arguments.any_language)  # else that is done before it loads
    return FileTranslator(translator, options, progress, bool(arguments.report), checks_language)


def _readable(tasks: list[Task], arguments: argparse.Namespace) -> Iterator[_Read]:
    """This process's files as they are asked for. One that is refused gets its message, and is left out."""
    from ..documents.files import fragments_linked_from

    linked = fragments_linked_from((task.source for task in tasks if task.source), arguments.source or "en")
    for task in own_tasks(tasks, arguments):
        try:
            yield _read(task, linked, len(tasks) > 1, arguments)
        except InputError as error:
            logger.error(f"error: {error}")


def _read(task: Task, linked: frozenset[str], is_one_of_many: bool, arguments: argparse.Namespace) -> _Read:
    """A file that its reader cannot follow is refused here, before any work."""
    from ..documents.encodings import Decoded
    from ..documents.files import FORMATS, read_file
    from ..documents.identification import require_language
    from ..documents.parts import Conversion
    from ..prose.spans import has_words

    language = arguments.source or "en"
    file = read_file(task.source or sys.stdin.buffer, arguments.format, arguments.encoding, language)
    for _ in file.parts(Conversion(language, None)):
        pass
    if _knows_source(arguments) and not arguments.any_language:
        require_language(file, language, arguments.target)
    if task.output:
        require_replaceable(task.output, arguments.overwrite)
    elif isinstance(file.content, Decoded):  # standard output is UTF-8, and a page must say so
        file = file._replace(content=file.content._replace(marked_encoding=None))
    elif not arguments.json and (is_one_of_many or sys.stdout.isatty()):
        raise InputError(f"{file.name}: a Word file cannot be printed. Give -o a path for its translation.")
    has_prose = has_words(file.content.text)
    # Without words it is copied, whether the model has been loaded by then or not.
    return _Read(
        file._replace(format=file.format if has_prose else FORMATS["text"], linked=linked), has_prose, task.output
    )


def _knows_source(arguments: argparse.Namespace) -> bool:
    """Otherwise only the model knows its source language."""
    return bool(arguments.source) or not arguments.model or arguments.model.startswith("bundled:en-")


def _write(read: _Read, texts: Iterable[str], is_one_of_many: bool, arguments: argparse.Namespace) -> int:
    file, _, output = read
    try:
        if output:
            write_output(output, file.content.encode(texts), arguments.overwrite)
        elif arguments.json:
            deque(texts, maxlen=0)  # the sentences are printed in its place
        elif file.format.is_package:
            sys.stdout.buffer.writelines(file.content.encode(texts))
            sys.stdout.buffer.flush()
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
            spool.write(text.encode(errors="backslashreplace"))  # a file's name can hold bytes that are no text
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
