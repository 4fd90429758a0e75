"""What the readers give: rows of parallel text and contrastive examples."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..languages import find_language


class Pair(NamedTuple):
    source: str
    target: str


Document = list[Pair]


class Row(NamedTuple):
    line: int
    document: str | None  # a row with none is a document of its own
    pair: Pair


class ContrastiveExample(NamedTuple):
    source_context: list[str]  # oldest first
    source: str
    target_context: list[str]  # as long as the source context, or empty
    correct: str
    incorrect: list[str]
    category: str | None


class Columns(NamedTuple):
    source: str
    target: str
    document: str | None


_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?", re.I)
_SOURCE_NAMES = ("source", "src", "sourcetext")
_TARGET_NAMES = ("target", "tgt", "trg", "targettext", "reference")
_DOCUMENT_NAMES = ("docid", "doc", "document", "documentid")


def _named(names: Iterable[str], wanted: tuple[str, ...]) -> str | None:
    return next((name for name in names if "".join(filter(str.isalpha, name)).lower() in wanted), None)


def document_column(names: Iterable[str]) -> str | None:
    return _named(names, _DOCUMENT_NAMES)


def find_columns(names: Iterable[str], languages: tuple[str, str]) -> Columns | None:
    """The columns that are headed by `source` and `target`, or by the two languages' codes, in any case."""
    names = list(names)
    source, target = _named(names, _SOURCE_NAMES), _named(names, _TARGET_NAMES)
    if not (source and target):
        codes = {name.strip(): name for name in names if _LANGUAGE_CODE.fullmatch(name.strip())}
        source, target = (codes.get(find_language(language, codes) or "") for language in languages)
    return Columns(source, target, document_column(names)) if source and target and source != target else None
