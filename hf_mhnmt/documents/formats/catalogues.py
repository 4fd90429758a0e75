"""gettext catalogues. Empty translations are filled and marked fuzzy, and every other line is copied."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import regex
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from ...languages import find_language
from ..encodings import LINE_END, split_lines
from ..literals import protect
from ..parts import (
    Approved,
    Conversion,
    Edit,
    Encoded,
    FormatError,
    Genre,
    Kind,
    Message,
    Note,
    OwnMemory,
    Part,
    Passage,
    Rated,
    edited,
)
from .format_strings import FormatStrings, format_strings
from .plain_text import text_parts
from .plural_forms import GETTEXT_DEFAULT, Form, count_in, forms_of, is_blank, source_of

CHARSET = re.compile(r'(?i)"Content-Type:[^"]*charset=([\w.:-]+)')

_STRINGS = r'(?:"(?:[^"\\]|\\.)*+"\s*)'
_FIELD = re.compile(rf"\s*(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)?\s*(?P<strings>{_STRINGS}*)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", '"': '"', "\\": "\\"}
_ESCAPED = {ord(character): f"\\{letter}" for letter, character in _ESCAPES.items()}
# Marks a menu's access key. Inside a word, `_` does so only after a capital: E_xit, but max_size.
_MNEMONIC = regex.compile(r"(?:&(?!\w+;)|(?<!\S)_)(?=[^\W\d_])|(?<=(?<!\S)\p{Lu}\p{Ll}*)_(?=\p{Ll}+\b)")
_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)")
_LONGEST_MENU_ITEM = 40
_RATING = "# mhnmt confidence: "


class _Field(NamedTuple):
    start: int
    end: int  # before its last line end
    value: str


@dataclass
class _Entry:
    fields: dict[str, _Field] = field(default_factory=dict)
    flags: _Field | None = None  # the last line of them
    earlier_flags: str = ""
    flags_place: int | None = None  # where a line of flags would go
    start: int | None = None
    comments: list[str] = field(default_factory=list)  # the developers'
    ratings: list[tuple[int, int]] = field(default_factory=list)  # the lines that an earlier run wrote

    def value(self, keyword: str) -> str:
        return self.fields[keyword].value if keyword in self.fields else ""

    def source(self, form: Form) -> str:
        singular, plural = self.value("msgid"), self.value("msgid_plural")
        return source_of(form, singular, plural, format_strings(self.all_flags)) if plural else singular

    @property
    def all_flags(self) -> tuple[str, ...]:
        return _flags(self.earlier_flags + (self.flags.value if self.flags else ""))

    @property
    def translations(self) -> list[_Field]:
        return [found for keyword, found in self.fields.items() if keyword.startswith("msgstr")]

    @property
    def is_header(self) -> bool:
        return not self.fields["msgid"].value and "msgctxt" not in self.fields


def read_po(text: str, conversion: Conversion) -> Iterator[Part]:
    return edited(text, _edits(text, conversion))


def _edits(text: str, conversion: Conversion) -> Iterator[Edit]:
    newline = match[0] if (match := LINE_END.search(text)) else "\n"
    forms = None
    if pairs := list(_own_pairs(text)):
        yield 0, 0, [OwnMemory(pairs)]
    for entry in _entries(text):
        if entry.is_header:
            header = entry.translations[0]
            raw, forms = _updated_header(text, header, conversion, newline)
            yield header.start, header.end, [raw]
        elif not all(found.value for found in entry.translations):
            yield _filled_entry(text, entry, forms, newline)


def _entries(text: str) -> Iterator[_Entry]:
    entry, keyword = _Entry(), None
    for offset, line, ending in split_lines(text):
        content, end = line.strip(), offset + len(line)
        match = _FIELD.fullmatch(line)
        if entry.translations and (content.startswith("#") or (match and match["keyword"] in ("msgctxt", "msgid"))):
            yield _checked(entry)
            entry, keyword = _Entry(), None
        if content and entry.start is None:
            entry.start = offset
        if content.startswith("#~"):
            entry = _Entry()
        elif content.startswith(_RATING):
            entry.ratings.append((offset, end + len(ending)))
        elif content.startswith("#."):
            entry.comments.append(content[2:].strip())
        elif content.startswith("#,"):
            entry.earlier_flags += f"{entry.flags.value}," if entry.flags else ""
            entry.flags = _Field(offset, end, content[2:])
        elif content.startswith("#|") and entry.flags_place is None:
            entry.flags_place = offset
        elif content and not content.startswith("#"):
            if match is None or match["keyword"] in entry.fields or not (keyword := match["keyword"] or keyword):
                raise FormatError(offset, "this is not a line of a gettext catalogue")
            start, _, value = entry.fields.get(keyword, _Field(offset, end, ""))
            entry.fields[keyword] = _Field(start, end, value + _unquoted(match["strings"]))
            entry.flags_place = offset if entry.flags_place is None else entry.flags_place
    if entry.fields:
        yield _checked(entry)


def _checked(entry: _Entry) -> _Entry:
    if "msgid" not in entry.fields or not entry.translations:
        raise FormatError(next(iter(entry.fields.values())).start, "an entry needs both a msgid and a msgstr")
    return entry


def _unquoted(strings: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if code[0] in "01234567" or len(code) > 1:
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        return _ESCAPES.get(code, code)

    def characters(escapes: re.Match[str]) -> str:
        text = _ESCAPE.sub(character, escapes[0])
        with suppress(UnicodeError):  # numbers are bytes, and several may make one character
            return text.encode("latin-1").decode()
        return text

    joined = "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', strings))
    return re.sub(f"(?:{_ESCAPE.pattern})+", characters, joined)


def _quoted(value: str, newline: str) -> str:
    lines = re.findall(r"[^\n]*\n|[^\n]+", value)
    return newline.join(f'"{line.translate(_ESCAPED)}"' for line in (["", *lines] if len(lines) > 1 else [value]))


def _own_pairs(text: str) -> Iterator[Approved]:
    forms: Sequence[Form] = GETTEXT_DEFAULT
    for entry in _entries(text):
        if entry.is_header and (rule := re.search(r"(?m)^Plural-Forms:(.*)", entry.translations[0].value)):
            with suppress(ValueError):  # the header's own edit reports it
                forms = forms_of(rule[1])
        elif all(found.value for found in entry.translations) and "fuzzy" not in entry.all_flags:
            yield from () if entry.is_header else _approved(entry, forms)


def _approved(entry: _Entry, forms: Sequence[Form]) -> Iterator[Approved]:
    pairs: dict[str, str] = {}
    for form, found in zip(forms, entry.translations, strict=False):
        pairs.setdefault(entry.source(form), found.value)
    for source, target in pairs.items():
        yield Approved(source, target, entry.value("msgctxt"))
        if (marker := _access_key(source)) and target.count(marker) == 1:
            yield Approved(source.replace(marker, ""), target.replace(marker, ""), entry.value("msgctxt"))


def _filled_entry(text: str, entry: _Entry, forms: Sequence[Form] | None, newline: str) -> Edit:
    """From its first line, where the comment on confidence goes, to the end of its last translation."""
    edits = [*((start, end, []) for start, end in entry.ratings), *_entry_edits(entry, forms, newline)]
    start, end = entry.start or 0, entry.translations[-1].end
    moved = sorted(((first - start, last - start, parts) for first, last, parts in edits), key=lambda edit: edit[:2])

    def comment(confidence: float | None) -> str:
        return "" if confidence is None else f"{_RATING}{confidence:.2f}{newline}"

    return start, end, [Rated(list(edited(text[start:end], moved)), comment)]


def _entry_edits(entry: _Entry, forms: Sequence[Form] | None, newline: str) -> Iterator[Edit]:
    last_flags = entry.flags.value if entry.flags else ""
    if "fuzzy" not in _flags(last_flags):
        place = entry.flags.start if entry.flags else entry.flags_place or 0
        line = ", ".join(["#", "fuzzy", *_flags(last_flags)])
        yield (place, entry.flags.end, [line]) if entry.flags else (place, place, [line + newline])

    def filled(keyword: str) -> Message:
        index, known = int(keyword.removeprefix("msgstr").strip("[]") or 0), forms or GETTEXT_DEFAULT
        return _message(entry, keyword, known[index] if index < len(known) else GETTEXT_DEFAULT[1], newline)

    slots = {keyword: found for keyword, found in entry.fields.items() if keyword.startswith("msgstr")}
    if "msgid_plural" in entry.fields and forms and not any(found.value for found in slots.values()):
        # A template has two forms, whatever the language needs.
        parts = [part for index in range(len(forms)) for part in (newline, filled(f"msgstr[{index}]"))]
        yield entry.translations[0].start, entry.translations[-1].end, parts[1:]
    else:
        yield from ((found.start, found.end, [filled(keyword)]) for keyword, found in slots.items() if not found.value)


def _flags(line: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, line.split(","))))


def _message(entry: _Entry, keyword: str, form: Form, newline: str) -> Message:
    strings, source, plural = format_strings(entry.all_flags), entry.source(form), entry.value("msgid_plural")
    offset = entry.fields["msgid_plural" if plural and source == plural else "msgid"].start
    marker = _access_key(source)
    value = source.replace(marker, "") if marker else source

    def encode(translation: str) -> str:
        translation = strings.finished(value, translation)
        marked = source if translation == value else _with_access_key(translation, marker, strings)
        return f"{keyword} {_quoted(marked, newline)}"

    def reuse(target: str) -> str | None:
        # A corpus does not keep the white space at a message's ends, and gettext wants its line ends there.
        before, _, after = source.partition(source.strip())
        fits = strings.is_translation_of(target, source)
        return f"{keyword} {_quoted(before + target.strip() + after, newline)}" if fits else None

    count = count_in(value, form, entry.value("msgid"), plural, strings) if plural else None
    note = Note(Genre.MESSAGE, entry.value("msgctxt"), " ".join(entry.comments), count)
    parts = [
        _protected(part, strings) for part in text_parts(strings.numbered(value), 0, partial(strings.escape, value))
    ]
    return Message(offset, source, note, [Encoded(offset, parts, encode)], reuse)


def _access_key(message: str) -> str:
    """The sign that marks it, if there is one."""
    found = _MNEMONIC.findall(message) if len(message) <= _LONGEST_MENU_ITEM else []
    return found[0] if len(found) == 1 and message.count(found[0]) == 1 else ""


def _with_access_key(translation: str, marker: str, strings: FormatStrings) -> str:
    literals = [range(start, end) for start, end, _ in strings.find(translation)] if marker else []
    for word in re.finditer(r"(?<!\S)[^\W\d_]", translation):
        if not any(word.start() in literal for literal in literals):
            return translation[: word.start()] + marker + translation[word.start() :]
    return translation


def _protected(part: Part, strings: FormatStrings) -> Part:
    """A message's line ends and placeholders are part of it."""
    if not isinstance(part, Passage):
        return part
    pieces = [piece._replace(kind=Kind.BREAK) if piece.kind is Kind.WRAP else piece for piece in part.pieces]
    return part._replace(pieces=protect(pieces, strings.find))


def _updated_header(text: str, header: _Field, conversion: Conversion, newline: str) -> tuple[str, list[Form] | None]:
    """The header with its charset, language and plural rule up to date, and the plural forms if it has a rule."""
    values = dict(re.findall(r"(?m)^([\w-]+): *(.*)$", header.value))
    changes = {}
    charset = re.search(r"charset=(\S+)", values.get("Content-Type", ""))
    if charset and charset[1].lower() != conversion.charset:
        changes["Content-Type"] = f"text/plain; charset={conversion.charset.upper()}"
    language, target = values.get("Language", "").partition("@")[0], conversion.target
    if target and not find_language(target, [language]):
        is_foreign = language and not find_language(conversion.source, [language])
        if is_foreign and any(found.value for e in _entries(text) if not e.is_header for found in e.translations):
            raise FormatError(header.start, f"this catalogue already holds translations into {language}, not {target}")
        changes["Language"] = target.replace("-", "_")
    has_rule = not is_blank(values.get("Plural-Forms", ""))
    if target and ("Language" in changes or not has_rule) and ("Plural-Forms" in values or "msgid_plural" in text):
        with suppress(UnknownLocaleError, ValueError):
            changes["Plural-Forms"] = get_plural(target.replace("-", "_")).plural_forms

    value = header.value
    for name, new in changes.items():
        value, is_replaced = re.subn(rf"(?m)^{name}:.*\n?", f"{name}: {new}\n", value)
        if not is_replaced:
            value = value.removesuffix("\n") + "\n" * bool(value) + f"{name}: {new}\n"
    raw = f"msgstr {_quoted(value, newline)}" if changes else text[header.start : header.end]
    rule = (values | changes).get("Plural-Forms", "")
    try:
        return raw, None if is_blank(rule) else forms_of(rule)
    except ValueError as error:
        offset = max(header.start, text.find("Plural-Forms", header.start, header.end))
        example = "nplurals=2; plural=(n != 1);"
        raise FormatError(offset, f"this plural rule is broken: {error}. A rule looks like '{example}'") from None
