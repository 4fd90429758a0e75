"""`translate --field`: one column of a data set."""

import argparse
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..distributed import from_each_process, is_main_process
from ..errors import InputError
from ..outputs import check_outputs, require_replaceable, write_output
from .file_tasks import STANDARD_STREAM

if TYPE_CHECKING:
    from ..portable.options import Options
    from ..translation.translator import Translator


def translate_field(arguments: argparse.Namespace, open_model: "Callable[[], tuple[Translator, Options]]") -> int:
    """Returns the number of warnings. The model is opened only when all the data has been checked."""
    from ..translation.data_sets.cells import Fields, Survey
    from ..translation.data_sets.files import open_data_file, packed_for

    path, output = _paths(arguments)
    fields = Fields.of(arguments.field[0], arguments.target, arguments.document_field)
    data = open_data_file(path, output, fields, arguments.encoding)
    survey = Survey.of(data.cells())
    translator, options = open_model()

    from tqdm import tqdm

    from ..translation.data_sets.column import ColumnTranslator
    from .progress import LOG_FILE_INTERVAL

    column = ColumnTranslator(translator, options, str(path))
    column.check(survey, arguments.any_language)
    interval = 0.1 if sys.stderr.isatty() else LOG_FILE_INTERVAL
    is_hidden = not is_main_process()
    with tqdm(total=survey.rows, desc="translating", unit=" rows", mininterval=interval, disable=is_hidden) as bar:
        translations = column.translate(data.cells(), bar.update)
        if is_main_process():
            write_output(output, packed_for(output, data.with_translations(translations)), arguments.overwrite)
        else:
            deque(translations, maxlen=0)
    from_each_process(lambda: None)  # the others keep their work until the output is there
    column.journal.remove()
    return column.warning_count


def _paths(arguments: argparse.Namespace) -> tuple[Path, Path]:
    if len(arguments.field) > 1:
        raise InputError("Give --field once. For another field, run the command again on its output.")
    if arguments.report or arguments.json:
        raise InputError("--report and --json are for documents, and cannot be used with --field.")
    path = Path(arguments.files[0])
    if len(arguments.files) > 1 or arguments.files[0] == STANDARD_STREAM or path.is_dir():
        raise InputError("--field needs one file, which holds the data set.")
    if arguments.output in (None, STANDARD_STREAM):
        raise InputError("--field needs -o, with a file for the translated data set.")
    output = Path(arguments.output)
    if output.is_dir() or arguments.output.endswith("/"):
        output /= path.name
    check_outputs(filter(None, [path, arguments.glossary, arguments.memory]), [output])
    require_replaceable(output, arguments.overwrite)
    return path, output
