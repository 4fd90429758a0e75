"""Which files `translate` reads, and where each one's translation goes."""

import argparse
import logging
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ..distributed import is_main_process, own_share, process_count
from ..errors import InputError
from ..outputs import check_outputs

logger = logging.getLogger(__name__)

STANDARD_STREAM = "-"
MOST_NAMED = 5  # of the skipped files of one format


class Task(NamedTuple):
    source: Path | None  # None is standard input
    output: Path | None  # and standard output


def tasks_of(arguments: argparse.Namespace) -> list[Task]:
    names = arguments.files
    output = None if arguments.output in (None, STANDARD_STREAM) else Path(arguments.output)
    folders = [name for name in names if Path(name).is_dir()]
    if folders and output is None:
        raise InputError(f"{folders[0]} is a folder. Give -o a folder for its translations.")
    sources = [None if name == STANDARD_STREAM else Path(name) for name in names]
    if output and (folders or len(names) > 1 or arguments.output.endswith("/") or output.is_dir()):
        tasks = [task for source in sources for task in _tasks_into(output, source, arguments)]
    else:
        tasks = [Task(source, output) for source in sources]
    inputs = [arguments.glossary, arguments.memory, *(task.source for task in tasks)]
    check_outputs(filter(None, inputs), filter(None, [arguments.report, *(task.output for task in tasks)]))
    return tasks


def own_tasks(tasks: list[Task], arguments: argparse.Namespace) -> list[Task]:
    """This process's. What is printed, or goes into one report, is all the main process's work."""
    if process_count() == 1 or arguments.json or arguments.report or not all(all(task) for task in tasks):
        return tasks if is_main_process() else []
    if not is_main_process():  # it has files of its own to warn about
        logging.getLogger("hf_mhnmt").setLevel(logging.WARNING)
    return own_share(tasks, lambda task: task.source.stat().st_size if task.source and task.source.is_file() else 0)


def _tasks_into(folder: Path, source: Path | None, arguments: argparse.Namespace) -> list[Task]:
    """A file, or a folder's files of known formats, leaving out hidden ones and the output folder itself."""
    if source is None:
        raise InputError(f"Standard input has no name to take in the folder {folder}. Give -o a file.")
    if not source.is_dir():
        return [Task(source, folder / source.name)]
    nested = folder.resolve() if source.resolve() in folder.resolve().parents else None
    visible = (
        path for path in sorted(source.rglob("*")) if not any(p[0] == "." for p in path.relative_to(source).parts)
    )
    files = [path for path in visible if path.is_file() and nested not in path.resolve().parents]
    taken = [path for path in files if _is_taken(path, arguments.format, arguments.source or "en")]
    _say_what_is_skipped(source, sorted({*files} - {*taken}))
    if not taken:
        raise InputError(f"{source} has no file of a known format. Name the files, or give --format.")
    return [Task(path, folder / path.relative_to(source)) for path in taken]


def _is_taken(path: Path, format_name: str | None, language: str) -> bool:
    """With a format named, a file whose extension says nothing is taken to be in it."""
    from ..documents.files import format_of
    from ..documents.formats.foreign import foreign_format_of

    if format_name is None:
        return format_of(path, language) is not None
    wanted = "text" if format_name == "lines" else format_name
    found = format_of(path, language)
    return found == wanted or not (found or foreign_format_of(path))


def _say_what_is_skipped(folder: Path, paths: list[Path]) -> None:
    from ..documents.files import kind_of
    from ..documents.formats.foreign import DATA_SETS

    by_kind = defaultdict(list)
    for path in paths:
        by_kind[kind_of(path)].append(str(path.relative_to(folder)))
    for kind, names in by_kind.items():
        listed = ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        way = "--field to translate a column" if kind in DATA_SETS else "--format text to take it as plain text"
        way = "--format json if its strings are messages" if kind == "JSON" else way
        logger.warning(f"{folder}: skipping {listed} ({kind}). Name a file with {way}.")
