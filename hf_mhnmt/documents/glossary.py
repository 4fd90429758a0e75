"""Terms to keep as they are, or to translate in one way."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path

import regex

from ..errors import InputError
from .encodings import decode, read_bytes
from .literals import Found, find_literals
from .parts import Escape, Kind, Piece
from .sentences import UNSPACED

MAX_GLOSSARY_BYTES = 20_000_000

_WORD = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|\S")
_SOURCE_HEADINGS = {"source", "src", "term", "source term", "original", "english", "en"}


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


def load_glossary(glossary: "Glossary | Mapping[str, str | None] | str | PathLike[str]") -> Glossary:
    if isinstance(glossary, Glossary):
        return glossary
    return Glossary(glossary if isinstance(glossary, Mapping) else _read_terms(Path(glossary)))


def _read_terms(path: Path) -> dict[str, str | None]:
    text = decode(read_bytes(path, MAX_GLOSSARY_BYTES), str(path), language="en").text
    terms: dict[str, str | None] = {}
    delimiter = _delimiter(text, path)
    # In a TSV a quotation mark is text unless it encloses a whole cell.
    stray_quote = delimiter == "\t" and regex.search(r'(?<![^\t\r\n])"(?!(?:[^"]|"")*+"(?![^\t\r\n]))', text)
    rows = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if stray_quote else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for row in rows:
            term, translation, *_ = [*(" ".join(cell.split()) for cell in row), "", ""]
            if not terms and (term.lower() in _SOURCE_HEADINGS or term.startswith("sep=")):
                continue
            if translation and not term:
                raise csv.Error(f"the translation {translation!r} has no term in the first column")
            if term and terms.setdefault(term, translation or None) != (translation or None):
                raise csv.Error(f"{term!r} is in the glossary twice, with different translations")
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num}: {error}.") from None
    return terms


def _delimiter(text: str, path: Path) -> str:
    unquoted = regex.sub(r'"[^"\r\n]*"', "", text)
    if "\t" in unquoted:
        return "\t"
    lines = unquoted.splitlines()
    semicolons, commas = (sum(mark in line for line in lines) for mark in ";,")
    if semicolons >= max(commas, 1):
        return ";"
    return "\t" if path.suffix.lower() == ".tsv" and commas < len(lines) / 2 else ","
