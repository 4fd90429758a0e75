"""Parquet files and the data sets of `datasets`. The other columns stay in Arrow, and never become Python's values."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pyarrow
import pyarrow.parquet

from ...errors import InputError
from ...outputs import BLOCK_BYTES
from .cells import Cell, Fields

ROWS_AT_ONCE = 1000


class Parquet:
    def __init__(self, path: Path, fields: Fields, encoding: str | None) -> None:
        self.path = path
        with self._opened() as file:
            self.schema = file.schema_arrow
        self.fields = fields.among(_flattened(self.schema.empty_table()).column_names, path)

    def cells(self) -> Iterator[Cell]:
        return (cell for _, cells in _with_cells(self._tables(), self.fields, self.path) for cell in cells)

    def with_translations(self, translations: Iterator[str]) -> Iterator[bytes]:
        added = pyarrow.field(self.fields.added, pyarrow.string())
        with TemporaryFile() as scratch:
            with pyarrow.parquet.ParquetWriter(scratch, self.schema.append(added)) as writer:
                for table, cells in _with_cells(self._tables(), self.fields, self.path):
                    writer.write_table(table.append_column(added, _column(cells, translations)))
            scratch.seek(0)
            yield from iter(partial(scratch.read, BLOCK_BYTES), b"")

    def _tables(self) -> Iterator[pyarrow.Table]:
        with self._opened() as file:
            yield from (pyarrow.Table.from_batches([batch]) for batch in file.iter_batches(ROWS_AT_ONCE))

    @contextmanager
    def _opened(self) -> Iterator[pyarrow.parquet.ParquetFile]:
        # Spark writes microseconds as INT96. Read as nanoseconds, a date such as 9999-12-31 would overflow.
        options = {"buffer_size": BLOCK_BYTES, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
        try:
            with pyarrow.parquet.ParquetFile(self.path, **options) as file:
                yield file
        except (OSError, pyarrow.ArrowException) as error:
            raise InputError(f"Cannot read {self.path}: {error}") from None


class LoadedDataSet:
    """A `datasets.Dataset`."""

    name = "The data set"

    def __init__(self, dataset: Any, fields: Fields) -> None:
        self.dataset = dataset
        self.fields = fields.among(_flattened(dataset.data.schema.empty_table()).column_names, self.name)

    def cells(self) -> Iterator[Cell]:
        return (cell for cells in self._batches() for cell in cells)

    def with_translations(self, translations: Iterator[str]) -> Any:
        column = pyarrow.chunked_array([_column(cells, translations) for cells in self._batches()], pyarrow.string())
        return self.dataset.add_column(self.fields.added, column)

    def _batches(self) -> Iterator[list[Cell]]:
        tables = self.dataset.with_format("arrow").iter(ROWS_AT_ONCE)
        return (cells for _, cells in _with_cells(tables, self.fields, self.name, first=0))


def _with_cells(
    tables: Iterable[pyarrow.Table], fields: Fields, name: object, first: int = 1
) -> Iterator[tuple[pyarrow.Table, list[Cell]]]:
    wanted = [fields.text, fields.document] if fields.document else [fields.text]
    for table in tables:
        rows = _flattened(table).select(wanted).to_pylist()
        yield table, [fields.cell(row, f"{name}, row {number}") for number, row in enumerate(rows, first)]
        first += len(rows)


def _flattened(table: pyarrow.Table) -> pyarrow.Table:
    while any(map(pyarrow.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _column(cells: list[Cell], translations: Iterator[str]) -> pyarrow.Array:
    return pyarrow.array([cell.translation(translations) for cell in cells], pyarrow.string())
