"""JSON catalogues: i18next, FormatJS, ARB and their like. Only the strings that are messages change."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import regex

from ....languages import find_language
from ...encodings import marked_encoding
from ...parts import Conversion, Count, Edit, FormatError, Genre, Note, Part, edited
from .json_values import Value, quoted, require_json, values
from .messages import message
from .plurals import USUAL_COUNT, counts_by_category

SAMPLE_BYTES = 1 << 18

# Of an object that describes one message, the fields that are beside it.
_DESCRIBING = {"message": {"description", "placeholders", "meaning"}, "string": {"developer_comment", "context"}}
_COUNT = re.compile(r"\{\{\s*count\b[^{}]*\}\}")
# A colour, a name in camel case, a locale, a time or a hash.
_CODE = regex.compile(
    r"#\p{AHex}{3,8}|\p{Ll}+(?:\p{Lu}\p{Ll}+)+|[a-z]{2}[-_][A-Z]{2}|\d[\d:.+TZ-]+|(?=.*\d)[\p{AHex}-]{8,}"
)
_FOR_PEOPLE = regex.compile(r"^\W*(?:\p{Lu}\p{Ll}|\p{Lo})|\p{L} \p{L}+ \p{L}|\{\{?\s*\w+\s*[,}]|^\p{Lu}+ \p{L}")


def is_catalogue(path: Path, language: str) -> bool:
    """Whether a JSON file holds messages. One that has records, or mostly numbers, names and codes, is data."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with suppress(OSError, FormatError), path.open("rb") as file:
        data = file.read(SAMPLE_BYTES)
        found = [each for each in values(data.decode(marked_encoding(data) or "utf-8", "ignore")) if each.path]
        candidates = [value for value, _ in _candidates(found)]
        if not candidates or any(map(_is_in_record, candidates)):
            return False
        is_named = find_language(language, re.split(r"[._-]", path.stem)) is not None
        return is_named or 2 * sum(bool(_FOR_PEOPLE.search(each.text or "")) for each in candidates) > len(candidates)
    return False


def _is_in_record(value: Value) -> bool:
    is_listed = isinstance(value.path[0], int) or any(isinstance(s, int) for s in value.path[:-1])
    return is_listed and value.path[-1] != "defaultMessage"


def read_json(text: str, conversion: Conversion) -> Iterator[Part]:
    require_json(text)
    return edited(text, _edits(text, conversion))


def _edits(text: str, conversion: Conversion) -> Iterator[Edit]:
    found = list(values(text))
    comments = {value.start: comment for value, comment in _candidates(found)}
    for value in found:
        if value.path == ("@@locale",) and conversion.target:
            yield value.start, value.end, [quoted(conversion.target.replace("-", "_"))]
        elif value.start in comments and value.text and not _CODE.fullmatch(value.text):
            note = Note(Genre.MESSAGE, comment=comments[value.start], plural=_count(value, conversion))
            encode = partial(_encoded, value.text, text[value.start : value.end])
            yield value.start, value.end, [message(value.text, value.start, note, conversion, encode)]


def _encoded(source: str, raw: str, translation: str) -> str:
    return raw if translation == source else quoted(translation)


def _candidates(found: Sequence[Value]) -> Iterator[tuple[Value, str]]:
    """The values that stand where messages do, each with what the file says about it."""
    texts = {value.path: value.text or "" for value in found}
    field = _message_field(texts)
    for value in found:
        *parent, key = value.path or ("",)
        if any(str(step).startswith("@") or step in ("$schema", "_comment") for step in value.path):
            continue
        described = (value.path[:depth] for depth in range(len(value.path)))
        owner = next((path for path in described if (*path, "defaultMessage") in texts), None)
        if owner is not None or field:
            if value.path == ((*owner, "defaultMessage") if owner is not None else (value.path[0], field)):
                yield value, texts.get((*parent, "description")) or texts.get((*parent, "developer_comment"), "")
        else:
            yield value, texts.get((*parent, f"@{key}", "description"), "")


def _message_field(texts: Mapping[tuple[str | int, ...], str]) -> str | None:
    """The field that holds each entry's message, if every entry is an object that describes one."""
    for field, others in _DESCRIBING.items():
        if all(len(path) > 1 and path[1] in {field, *others} and (path[0], field) in texts for path in texts):
            return field
    return None


def _count(value: Value, conversion: Conversion) -> Count | None:
    """i18next ends the key of a plural form with its category."""
    key = str(value.path[-1]) if value.path else ""
    counts = counts_by_category(conversion.target or conversion.source, "_ordinal_" in key)
    _, is_suffixed, category = key.replace("_plural", "_other").rpartition("_")
    if is_suffixed and category in counts and (shown := _COUNT.search(value.text or "")):
        return Count(shown[0], next((n for n in counts[category] if n != 1 or category != "other"), USUAL_COUNT))
    return None
