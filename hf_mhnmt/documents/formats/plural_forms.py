"""Which counts each plural form of a catalogue serves, and so which of an entry's two messages it translates."""

import gettext
import re
from typing import NamedTuple

from .format_strings import FormatStrings

MOST_FORMS = 20

_COUNTS = range(1001)
_RULE = re.compile(r"\s*nplurals\s*=\s*(\d{1,9})\s*;\s*plural\s*=([^;]+)[;\s]*")
_ONE = re.compile(r"(?i)(?<!\S)(?:one|1|an?)(?= (\w\w))")


class Form(NamedTuple):
    is_singular: bool  # it serves 1, and not 2
    serves_several: bool  # as the Russian singular serves 1, 21 and 31


GETTEXT_DEFAULT = (Form(is_singular=True, serves_several=False), Form(is_singular=False, serves_several=True))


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
    return [Form(chosen[1] == index != chosen[2], chosen.count(index) > 1) for index in range(size)]


def source_of(form: Form, singular: str, plural: str, strings: FormatStrings) -> str:
    """What to translate for a form. One that serves several counts has to show the number."""
    if not form.is_singular:
        return plural
    if not form.serves_several and strings.may_replace(singular, plural):
        return singular
    candidates = [singular, *_with_number(singular, plural, strings)]
    return next((each for each in candidates if strings.takes_same_arguments(each, plural)), plural)


def _with_number(singular: str, plural: str, strings: FormatStrings) -> list[str]:
    """`%d file` for `One file` and `%d files`."""
    return [
        singular[: one.start()] + placeholder + singular[one.end() :]
        for one in _ONE.finditer(singular)
        for placeholder in strings.placeholders(plural)
        if f"{placeholder} {one[1]}" in plural
    ]
