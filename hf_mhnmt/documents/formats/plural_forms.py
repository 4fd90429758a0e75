"""Which counts each plural form of a catalogue serves, and so which of an entry's two messages it translates."""

import gettext
import re
from typing import NamedTuple

from ...prose.literals import is_count
from ..parts import Count
from .format_strings import FormatStrings

MOST_FORMS = 20

_LONGEST_PHRASE = 3  # words from a count to its noun
_COUNTS = range(1001)
_RULE = re.compile(r"\s*nplurals\s*=\s*(\d{1,9})\s*;\s*plural\s*=([^;]+)[;\s]*")
_ONE = re.compile(r"(?i)(?<!\S)(?:one|1|an?)(?= (\w\w))")


class Form(NamedTuple):
    is_singular: bool  # it serves 1, and not 2
    serves_several: bool  # as the Russian singular serves 1, 21 and 31
    example: int  # a count that it serves


GETTEXT_DEFAULT = (Form(True, serves_several=False, example=1), Form(False, serves_several=True, example=2))


def is_blank(rule: str) -> bool:
    """As in a template."""
    return not rule.strip() or "INTEGER" in rule or "EXPRESSION" in rule


def forms_of(rule: str) -> list[Form]:
    """The forms of a `Plural-Forms` header. A `ValueError` says what is wrong with it."""
    match = _RULE.fullmatch(rule)
    if match is None or not 0 < (size := int(match[1])) <= MOST_FORMS:
        raise ValueError(f"it needs an nplurals from 1 to {MOST_FORMS} and a formula")
    try:
        chosen = list(map(gettext.c2py(match[2].strip()), _COUNTS))
    except (ValueError, SyntaxError, ZeroDivisionError):
        raise ValueError("its formula cannot be worked out") from None
    for count, index in enumerate(chosen):
        if index not in range(size):
            raise ValueError(f"it gives form {index} for {count}, but nplurals is {size}")
    examples = {chosen[count]: count for count in reversed([2, 1, *_COUNTS[3:], 0])}
    return [Form(chosen[1] == i != chosen[2], chosen.count(i) > 1, examples.get(i, 2)) for i in range(size)]


def source_of(form: Form, singular: str, plural: str, strings: FormatStrings) -> str:
    """What to translate for a form. One that serves several counts has to show the number."""
    if not form.is_singular:
        return plural
    if not form.serves_several and strings.may_replace(singular, plural):
        return singular
    candidates = [singular, *_with_number(singular, plural, strings)]
    return next((each for each in candidates if strings.takes_same_arguments(each, plural)), plural)


def count_in(source: str, form: Form, singular: str, plural: str, strings: FormatStrings) -> Count | None:
    """The placeholder of `source` that shows the count: the one before the word that changes, or else a number's."""
    placeholders, words = strings.placeholders(text := strings.numbered(source)), text.split()
    only_in_one = set(singular.split()) ^ set(plural.split())
    changing = {word for word in only_in_one if any(word[:2] == other[:2] for other in only_in_one - {word})}
    before = (
        each
        for index, word in enumerate(words)
        if word in changing
        for each in reversed(words[max(0, index - _LONGEST_PHRASE) : index])
        if each in placeholders
    )
    numbers = list(filter(is_count, placeholders))
    found = next((each for each in before if each in numbers or not numbers), None) or next(iter(numbers), None)
    return Count(found, form.example) if found else None


def _with_number(singular: str, plural: str, strings: FormatStrings) -> list[str]:
    """`%d file` for `One file` and `%d files`."""
    return [
        singular[: one.start()] + placeholder + singular[one.end() :]
        for one in _ONE.finditer(singular)
        for placeholder in strings.placeholders(plural)
        if f"{placeholder} {one[1]}" in plural
    ]
