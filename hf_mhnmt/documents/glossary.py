"""Terms to keep as they are, or to translate in one way."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from unicodedata import normalize

import regex

from ..errors import InputError
from ..prose.spans import UNSPACED
from .encodings import decode, read_bytes, split_lines
from .literals import Found, find_literals
from .parts import Escape, Kind, Piece
from .tables import Table

MAX_GLOSSARY_BYTES = 20_000_000

_WORD = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|\S")


class Glossary:
    """A term with a capital matches as written or in capitals; one without matches in any case. The longest wins."""

    def __init__(self, terms: Mapping[str, str | None]) -> None:
        self._by_first_word: dict[str, list[tuple[list[str], str | None]]] = defaultdict(list)
        for term, translation in terms.items():
            if words := _WORD.findall(normalize("NFC", term).replace("’", "'")):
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
            for term, translation in self._by_first_word.get(normalize("NFC", word[0]).lower(), ()):
                found = words[index : index + len(term)]
                spelt = [normalize("NFC", each[0]) for each in found]
                if _matches(spelt, term) and found[-1].end() not in inside_literals:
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
    if isinstance(glossary, Mapping):
        return Glossary(glossary)
    return Glossary(_read_terms(Path(glossary), (source_language, target_language), encoding))


def _read_terms(path: Path, languages: tuple[str, str | None], encoding: str | None) -> dict[str, str | None]:
    text = decode(read_bytes(path, MAX_GLOSSARY_BYTES), str(path), encoding).text

    def lines() -> Iterator[tuple[int, str]]:
        return enumerate((line.removeprefix("\ufeff") for _, line, _ in split_lines(text)), 1)

    terms: dict[str, str | None] = {}
    for row in Table(path, lines, languages, holds_sentences=False).rows():
        term, translation = (" ".join(normalize("NFC", cell).split()) for cell in (row.source, row.target))
        where = f"{path}, line {row.line}"
        if translation and not term:
            raise InputError(f"{where}: the translation {translation!r} has no term.")
        if term and terms.setdefault(term, translation or None) != (translation or None):
            raise InputError(f"{where}: {term!r} is in the glossary twice, with different translations.")
    return terms
