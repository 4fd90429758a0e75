"""Which columns of a table hold the source and the target, going by their headings."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from babel import Locale, localedata
from langcodes import standardize_tag, tag_is_valid

from ..languages import base_language, find_language

_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?")
_QUALIFIED = re.compile(r"([^(\[]+)[(\[](.*)[)\]]")  # Portuguese (Brazil)
_FILLER = re.compile(r"(?<![^\W_])(source|src|target|tgt|trg|text|terms?|sentences?|translation|original)(?![^\W_])")
_LONGEST_HEADING = 60
_COUNTERS = ("id", "no")  # also the codes of Indonesian and Norwegian

# The surest come first: beside `term` and `translation`, `source` says where a term was found.
_SOURCES = ("source", "src", "sourcetext", "sourceterm", "term", "original")
_TARGETS = ("target", "tgt", "trg", "targettext", "targetterm", "translation", "reference")
_SOURCES_OF_A_TRANSLATION = ("term", "original", *_SOURCES)
_DOCUMENTS = ("docid", "doc", "document", "documentid")


class Columns(NamedTuple):
    source: int
    target: int


def is_document_heading(heading: str) -> bool:
    return _letters(heading) in _DOCUMENTS


def find_columns(headings: Sequence[str], source: str, target: str | None) -> Columns | None:
    """None unless the headings leave no doubt. Without `target`, it is the only other language that they name."""
    languages = _language_columns(headings, source, target)
    sources = _columns_of(source, languages)
    targets = _columns_of(target, languages) if target else [column for column in languages if column not in sources]
    source_roles, target_roles = _role_columns(headings)
    if len(languages) < 2:
        if source_roles and target_roles and (sources or targets):
            return None
        sources, targets = sources or source_roles, targets or target_roles
    return Columns(sources[0], targets[0]) if len(sources) == len(targets) == 1 and sources != targets else None


def is_header(cells: Sequence[str], source: str, target: str | None, is_first: bool) -> bool:
    """Whether a row is meant as a header. Words can look like codes, so a row below the first needs more evidence."""
    columns = _language_columns(cells, source, target, is_first)
    languages = {base_language(code) for code in columns.values()}
    names_ours = bool(languages & _bases(source, target))
    source_roles, target_roles = _role_columns(cells)
    if (source_roles and target_roles) or (names_ours and len(languages) > 1):
        return True
    if len(languages) == 1 and len(columns) == 2 and not any(_as_code(cells[column].lower()) for column in columns):
        return False  # German,Deutsch is a term and its translation
    signs = len(columns) + len(source_roles + target_roles)
    has_document = "docid" in map(_letters, cells)
    return is_first and (names_ours or has_document or (len(columns) > 0 and signs > 1))


def _letters(heading: str) -> str:
    return "".join(filter(str.isalpha, heading)).lower() if len(heading) <= _LONGEST_HEADING else ""


def _role_columns(headings: Sequence[str]) -> tuple[list[int], list[int]]:
    words = [_letters(heading) for heading in headings]
    target = next((name for name in _TARGETS if name in words), None)
    sources = _SOURCES_OF_A_TRANSLATION if target == "translation" else _SOURCES
    source = next((name for name in sources if name in words), None)
    return [i for i, word in enumerate(words) if word == source], [i for i, word in enumerate(words) if word == target]


def _bases(*codes: str | None) -> frozenset[str]:
    return frozenset(base_language(code) for code in codes if code)


def _language_columns(
    headings: Sequence[str], source: str, target: str | None, all_own_names: bool = False
) -> dict[int, str]:
    ours = _bases(source, target)
    has_roles = all(_role_columns(headings))
    has_spare_column = sum(bool(heading) and not is_document_heading(heading) for heading in headings) > 2
    columns = {}
    for column, heading in enumerate(headings):
        if len(heading) > _LONGEST_HEADING or not (code := _language(heading, ours, all_own_names)):
            continue
        numbers_rows = base_language(code) not in ours or has_roles or (has_spare_column and not any(headings[:column]))
        if not (_letters(heading) in _COUNTERS and numbers_rows):
            columns[column] = code
    return columns


def _columns_of(language: str, columns: dict[int, str]) -> list[int]:
    nearest = find_language(language, list(columns.values()))
    return [column for column, code in columns.items() if code == nearest]


@lru_cache(maxsize=4096)
def _language(heading: str, ours: frozenset[str], all_own_names: bool) -> str | None:
    """The code that `de`, `de_DE`, `German`, `Deutsch`, `German (Austria)` or `Target text (de)` stands for."""
    text = _FILLER.sub("", _folded(heading)).strip(" _-:.")
    name, qualifier = (found[1].strip(), found[2].strip()) if (found := _QUALIFIED.fullmatch(text)) else (text, "")
    name = name.strip("()[] ")
    code = _as_code(name, ours) or _names(ours).get(name)
    if code is None and all_own_names and len(name.split()) in (1, 2):
        code = _own_names().get(name)
    if code is None or not qualifier:
        return code
    if find_language(code, [exact := _as_code(qualifier, ours) or ""]):
        return exact
    return _as_code(f"{code}-{_regions_and_scripts().get(qualifier, qualifier)}".lower(), ours) or code


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split())


def _as_code(text: str, ours: frozenset[str] = frozenset()) -> str | None:
    text = text.removesuffix("_xx")
    if not (_CODE.fullmatch(text) and tag_is_valid(text)) or text.startswith("und"):
        return None
    language = base_language(text)
    # Almost any three letters are the code of some language.
    return standardize_tag(text) if len(language) == 2 or language in ours else None


@cache
def _names(ours: frozenset[str]) -> dict[str, str]:
    """The languages' names in English and in each of `ours`."""
    locales = [Locale(code) for code in (*sorted(ours), "en") if localedata.exists(code)]
    named = ((name, _as_code(code.lower(), ours)) for locale in locales for code, name in locale.languages.items())
    return {_folded(name): code for name, code in named if code}


@cache
def _own_names() -> dict[str, str]:
    """Slow to load, and needed only to tell that a header names other languages than ours."""
    codes = [code for code in map(str, Locale("en").languages) if len(code) == 2 and localedata.exists(code)]
    return {_folded(name): code for code in codes if (name := Locale(code).languages.get(code))}


@cache
def _regions_and_scripts() -> dict[str, str]:
    english = Locale("en")
    return {_folded(name): code for code, name in (*english.territories.items(), *english.scripts.items())}
