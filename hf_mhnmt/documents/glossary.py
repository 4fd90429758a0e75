"""Terms to keep as they are, or to translate in one way."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import regex

from ..errors import InputError
from ..prose.spans import UNSPACED, Span
from .encodings import decode, read_bytes, split_lines
from .inflection import bases, is_verb
from .literals import Found, find_literals
from .parts import Escape, Kind, Piece
from .tables import Table

MAX_GLOSSARY_BYTES = 20_000_000

_WORD = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|\S")
# English words after which there comes a noun, or a verb, and the endings that are not a verb's alone.
_BEFORE_NOUN = {"a", "an", "the", "my", "your", "his", "its", "our", "their"}
_BEFORE_VERB = {"i", "we", "he", "she", "they", "cannot", "could", "should", "would", "must", "please"}
_NOT_A_TENSE = regex.compile(r"(?i)(?:[sai]|ae|men|ren|ice|ee(?:t|th|se)|ple|er|est)$")


class Entry(NamedTuple):
    words: list[str]
    translation: str | None  # None keeps the term as it is


class Match(NamedTuple):
    span: Span
    entry: Entry
    is_inflected: bool


@dataclass(slots=True)
class _Node:
    """The entries whose words, in lower case, lead here."""

    entries: list[Entry] = field(default_factory=list)
    next: dict[str, "_Node"] = field(default_factory=dict)


class Glossary:
    """A term with a capital matches as written or in capitals; one without matches in any case. The longest wins.

    Every term is a literal, until `for_model` leaves some to the model.
    """

    def __init__(self, terms: Mapping[str, str | None]) -> None:
        self._root, self._languages = _Node(), ("", "")
        self._can_write: Callable[[str], bool] = lambda text: False
        for term, translation in terms.items():
            term, translation = (" ".join(normalize("NFC", each or "").split()) for each in (term, translation))
            words, node = _WORD.findall(term.replace("’", "'")), self._root
            for word in words:
                node = node.next.setdefault(word.lower(), _Node())
            node.entries.append(Entry(words, None if translation in ("", term) else translation))

    def for_model(self, languages: tuple[str, str], can_write: Callable[[str], bool]) -> "Glossary":
        """A view in which an entry is no literal if it has a translation, and the model can write both its sides."""
        view = copy(self)
        view._languages, view._can_write = languages, can_write
        return view

    def find(self, text: str, escape: Escape) -> Iterator[Found]:
        """The terms that are literals."""
        for span, entry, _ in self._matches(text):
            if self._is_literal(entry):
                cased = entry.translation and in_case_of(span.of(text), entry.words, entry.translation)
                yield *span, Piece(Kind.LITERAL, "", inner=[escape(cased, span.start == 0)] if cased else None)

    def terms(self, text: str) -> list[Match]:
        """The terms that the model is to write, in any of their forms."""
        return [match for match in self._matches(text) if not self._is_literal(match.entry)]

    def can_show(self, literal: str) -> bool:
        """Whether this is a kept term of plain words, which the model could copy."""
        kept = [match.span.of(literal) for match in self._matches(literal) if not match.entry.translation]
        return kept == [literal] and literal.replace(" ", "").isalpha() and self._can_write(literal)

    def _is_literal(self, entry: Entry) -> bool:
        return not (entry.translation and self._can_write("".join([*entry.words, entry.translation])))

    def _matches(self, text: str) -> Iterator[Match]:
        found = list(_WORD.finditer(text.replace("’", "'")))
        words = [normalize("NFC", word[0]) for word in found]
        inside_literals = {offset for start, end, _ in find_literals(text) for offset in range(start + 1, end)}
        position = 0
        for index, word in enumerate(found):
            if word.start() < position or word.start() in inside_literals:
                continue
            matches = []
            for entry in self._entries_at(words, index):
                end = index + len(entry.words)
                is_inflected = not _is_spelt_as(words[index:end], entry.words)
                if found[end - 1].end() not in inside_literals and (
                    not is_inflected
                    if self._is_literal(entry)
                    else self._is_used_as(entry, words[index:end], words[index - 1] if index else "")
                ):
                    matches.append(Match(Span(word.start(), found[end - 1].end()), entry, is_inflected))
            if matches:
                best = min(matches, key=lambda m: (-m.span.end, m.is_inflected, "".join(m.entry.words).islower()))
                position = best.span.end
                yield best

    def _entries_at(self, words: list[str], start: int) -> Iterator[Entry]:
        nodes = [self._root]
        for index in range(start, len(words)):
            forms = sorted(bases(words[index], self._languages[0]))
            if not (nodes := [node.next[form] for node in nodes for form in forms if form in node.next]):
                return
            yield from (entry for node in nodes for entry in node.entries)

    def _is_used_as(self, entry: Entry, words: list[str], before: str) -> bool:
        """Whether these forms of the entry's words have its capitals and, as far as can be told, its part of speech."""
        changed = [word for word, own in zip(words, entry.words, strict=True) if word.lower() != own.lower()]
        plain = [_uninflected(word, own) for word, own in zip(words, entry.words, strict=True)]
        if not _is_spelt_as(plain, entry.words):
            return False
        source, target = self._languages
        verb = is_verb(entry.translation or "", target) if source == "en" and (changed or before) else None
        if verb:
            return before.lower() not in _BEFORE_NOUN or words[0].endswith(("ed", "ing"))
        is_verb_here = len(words) == 1 and before.lower() in _BEFORE_VERB and words[0].islower()
        return verb is None or (all(map(_NOT_A_TENSE.search, changed)) and not is_verb_here)


def _is_spelt_as(words: list[str], term: list[str]) -> bool:
    return term in (words, [word.lower() for word in words]) or words == [word.upper() for word in term]


def _uninflected(word: str, base: str) -> str:
    """`base`, if `word` has its capitals."""
    if word.lower() == base.lower():
        return word
    return base.upper() if word.isupper() else base if base.islower() or word.startswith(base[:-1]) else word


def in_case_of(found: str, term: list[str], translation: str) -> str:
    if found.isupper() and not "".join(term).isupper():
        return translation.upper()
    return translation[0].upper() + translation[1:] if found[0].isupper() and term[0][0].islower() else translation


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
