"""Open a data set in the format that its name promises, and write it back in the same one."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...documents.formats.foreign import data_set_format_of
from ...errors import InputError
from .arrow import Parquet
from .cells import Fields
from .text_files import JsonLines, Spreadsheet

DataFile = JsonLines | Spreadsheet | Parquet

_READERS: dict[str, type[DataFile]] = {
    "JSON Lines": JsonLines,
    "CSV": Spreadsheet,
    "TSV": Spreadsheet,
    "Parquet": Parquet,
}
_GZIP_BITS = 31


def open_data_file(path: Path, output: Path, fields: Fields, encoding: str | None) -> DataFile:
    # `datasets` and pandas write JSON Lines to files called .json too.
    kind = data_set_format_of(path) or ("JSON Lines" if path.name.lower().endswith((".json", ".json.gz")) else None)
    if kind is None:
        raise InputError(f"{path}: --field needs a data set whose name ends in .jsonl, .csv, .tsv or .parquet.")
    if data_set_format_of(output) not in (None, kind):
        raise InputError(f"{output}: a data set is written in its own format, and that of {path} is {kind}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file, and a data set is read more than once.")
    return _READERS[kind](path, fields, encoding)


def packed_for(output: Path, content: Iterable[bytes]) -> Iterator[bytes]:
    if output.suffix.lower() != ".gz":
        yield from content
        return
    packer = zlib.compressobj(wbits=_GZIP_BITS)
    yield from map(packer.compress, content)
    yield packer.flush()
