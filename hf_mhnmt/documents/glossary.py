"""Terms to keep as they are, or to translate in one way."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import regex
from babel import Locale

from ..errors import InputError
from .encodings import decode, read_bytes
from .literals import Found, find_literals
from .parts import Escape, Kind, Piece
from .sentences import UNSPACED

MAX_GLOSSARY_BYTES = 20_000_000

_WORD = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|\S")
_SOURCE_HEADINGS = {"source", "src", "term", "source term", "source_term", "original"}
_TARGET_HEADINGS = {"target", "tgt", "translation", "target term", "target_term"}
_LAST_HEADER_ROW = 10  # a title may stand above it


class Glossary:
    """A term with a capital matches as written or in capitals; one without matches in any case. The longest wins."""

    def __init__(self, terms: Mapping[str, str | None]) -> None:
        self._by_first_word: dict[str, list[tuple[list[str], str | None]]] = defaultdict(list)
        for term, translation in terms.items():
            if words := _WORD.findall(term.replace("’", "'")):
                self._by_first_word[words[0].lower()].append((words, " ".join((translation or "").split()) or None))
        for entries in self._by_first_word.values():
            entries.sort(key=lambda entry: (-len(entry[0]), "".join(entry[0]).islower()))

    def find(self, text: str, escape: Escape) -> Iterator[Found]:
        words = list(_WORD.finditer(text.replace("’", "'")))
        inside_literals = {offset for start, end, _ in find_literals(text) for offset in range(start + 1, end)}
        position = 0
        for index, word in enumerate(words):
            if word.start() < position or word.start() in inside_literals:
                continue
            for term, translation in self._by_first_word.get(word[0].lower(), ()):
                found = words[index : index + len(term)]
                if _matches([each[0] for each in found], term) and found[-1].end() not in inside_literals:
                    position = found[-1].end()
                    cased = translation and _in_case_of(text[word.start() : position], "".join(term), translation)
                    inner = [escape(cased, word.start() == 0)] if cased else None
                    yield word.start(), position, Piece(Kind.LITERAL, "", inner=inner)
                    break


def _matches(words: list[str], term: list[str]) -> bool:
    return term in (words, [word.lower() for word in words]) or words == [word.upper() for word in term]


def _in_case_of(found: str, term: str, translation: str) -> str:
    if found.isupper() and not term.isupper():
        return translation.upper()
    return translation[0].upper() + translation[1:] if found[0].isupper() and term[0].islower() else translation


def load_glossary(
    glossary: "Glossary | Mapping[str, str | None] | str | PathLike[str]",
    source_language: str,
    target_language: str | None,
    encoding: str | None = None,
) -> Glossary:
    if isinstance(glossary, Glossary):
        return glossary
    return Glossary(glossary if isinstance(glossary, Mapping) else _read_terms(Path(glossary), encoding))


def _read_terms(path: Path, encoding: str | None) -> dict[str, str | None]:
    rows = list(_rows(decode(read_bytes(path, MAX_GLOSSARY_BYTES), str(path), encoding, language="en").text, path))
    first = min((next(index for index, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    columns = first, first + 1
    for index, (_, cells) in enumerate(rows[:_LAST_HEADER_ROW]):
        if named := _named_columns([cell.lower() for cell in cells], is_first=index == 0):
            columns, rows = named, rows[index + 1 :]
            break
    terms: dict[str, str | None] = {}
    for line, cells in rows:
        term, translation = (cells[column] if column < len(cells) else "" for column in columns)
        if translation and not term:
            raise InputError(f"{path}, line {line}: the translation {translation!r} has no term before it.")
        if term and terms.setdefault(term, translation or None) != (translation or None):
            raise InputError(f"{path}, line {line}: {term!r} is in the glossary twice, with different translations.")
    return terms


def _named_columns(cells: list[str], is_first: bool) -> tuple[int, int] | None:
    """The columns of the terms and their translations, if this row is a header. `source,Quelle` is not."""
    if (sources := _SOURCE_HEADINGS & {*cells}) and (targets := _TARGET_HEADINGS & {*cells}):
        return cells.index(min(sources)), cells.index(min(targets))
    names = {name.lower() for name in Locale("en").languages.values()}
    codes = {code for code in map(str, Locale("en").languages) if len(code) == 2}
    for languages in (names, codes) if is_first else ():
        if (
            len(found := [index for index, cell in enumerate(cells) if cell in languages])
            == 2
            == len({*cells} & languages)
        ):
            return found[0], found[1]
    return None


def _rows(text: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its line."""
    lines = regex.sub(r'"[^"\r\n]*"', "", text).splitlines()
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    delimiter = "\t" if path.suffix.lower() == ".tsv" and "\t" in text else delimiter
    # In a TSV a quotation mark is text unless it encloses a whole cell.
    stray_quote = delimiter == "\t" and regex.search(r'(?<![^\t\r\n])"(?!(?:[^"]|"")*+"(?![^\t\r\n]))', text)
    quoting: Any = csv.QUOTE_NONE if stray_quote else csv.QUOTE_MINIMAL
    rows = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    try:
        for row in rows:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield rows.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num}: {error}.") from None
