"""A corpus in any of the formats that we read, streamed so that its size does not matter."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path

from ..errors import InputError
from .readers.aligned import aligned_rows
from .readers.lines import TextFile
from .readers.objects import HUB_PREFIX, Record, hub_fingerprint, hub_records, json_records, parquet_records
from .readers.tables import is_table, open_table, table_rows
from .readers.tmx import tmx_rows
from .records import ContrastiveExample, Document, Pair, Row

logger = logging.getLogger(__name__)

LINES_NAMED = 10


class Corpus:
    """Parallel documents or contrastive examples.

    Args:
        path: A file, whose ending gives its format, or `hf:NAME:SUBSET:SPLIT` for a data set on the Hub.
        reference: Makes `path` source text with one segment a line, and holds its translation.
        document_ids: For such a pair of files, a third with each line's document.
        encoding: Of text files that have no byte-order mark.
    """

    def __init__(
        self,
        path: str | Path,
        source_lang: str,
        target_lang: str,
        reference: str | Path | None = None,
        document_ids: str | Path | None = None,
        encoding: str | None = None,
    ) -> None:
        self.name = str(path)
        self.languages = languages = (source_lang, target_lang)
        self.encoding = encoding
        self.on_hub = self.name.startswith(HUB_PREFIX)
        self.files = [Path(file) for file in (path, reference, document_ids) if file]
        # A format has either records, which may be contrastive examples, or rows alone.
        self._records: Callable[[], Iterator[Record]] = lambda: iter(())
        self._rows: Callable[[], Iterator[Row]] = lambda: (record.row(languages) for record in self._records())

        ending = Path(self.name.lower().removesuffix(".gz")).suffix
        if reference:
            self._rows = partial(aligned_rows, *(TextFile(file, encoding) for file in self.files))
        elif document_ids:
            raise InputError(f"{document_ids}: a file of document ids goes with a source file and a reference file.")
        elif self.on_hub:
            self._records = partial(hub_records, self.name)
        elif ending == ".parquet":
            self._records = partial(parquet_records, Path(path))
        elif ending == ".tmx":
            self._rows = partial(tmx_rows, Path(path), languages)
        elif is_table(file := TextFile(Path(path), encoding), ending):
            self._rows = partial(table_rows, open_table(file, languages))
        else:
            self._records = partial(json_records, file)

    def is_contrastive(self) -> bool:
        return any("correct" in record.fields for record in islice(self._records(), 1))

    def check(self) -> int:
        """Read it all, so that a bad line stops a run before any work. Reports skipped rows and counts the rest."""
        if self.is_contrastive():
            return sum(1 for _ in self.contrastive_examples())
        usable, skipped, named = 0, 0, []
        for row in self._rows():
            if all(row.pair):
                usable += 1
            elif (skipped := skipped + 1) <= LINES_NAMED:
                named.append(f"line {row.line} has no {'target' if row.pair.source else 'source'}")
        if not usable:
            raise InputError(f"{self.name} has no sentence pairs.")
        if skipped:
            more = ", ..." * (skipped > LINES_NAMED)
            logger.warning(f"{self.name}: skipping {skipped} of {usable + skipped} rows: {', '.join(named)}{more}.")
        return usable

    def document_streams(self) -> Iterator[Iterator[Pair]]:
        """Each document's pairs. A stream ends when the next one is taken."""
        usable = (row for row in self._rows() if all(row.pair))
        for _, rows in groupby(usable, key=lambda row: object() if row.document is None else row.document):
            yield (row.pair for row in rows)

    def documents(self) -> Iterator[Document]:
        return map(list, self.document_streams())

    def contrastive_examples(self) -> Iterator[ContrastiveExample]:
        return map(Record.contrastive_example, self._records())

    def sentences(self) -> Iterator[str]:
        """The text of both languages."""
        if self.is_contrastive():
            return chain.from_iterable((example.source, example.correct) for example in self.contrastive_examples())
        return (text for document in self.document_streams() for pair in document for text in pair)

    def identity(self) -> list[object]:
        """Changes when the content does."""
        if self.on_hub:
            return [self.name, hub_fingerprint(self.name), self.languages]
        stats = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in self.files]
        return [stats, self.languages, self.encoding]
