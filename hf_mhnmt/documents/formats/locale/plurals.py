"""Which branches a plural needs in the target language, and which of the source's each one translates."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.plural import PluralRule

from ....languages import base_language
from ...parts import Conversion

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
USUAL_COUNT = 24

# The best examples come first. A model spells a small number out, and then its placeholder cannot be put back.
_COUNTS = (1, *range(USUAL_COUNT, 201), *range(2, USUAL_COUNT), 0)
_ENGLISH_ORDINAL = re.compile(r"#(?:st|nd|rd|th)\b(\.?)")
_ORDINAL_ENDINGS = {
    **dict.fromkeys(
        ["bs", "cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nb", "no", "pl", "sk", "sl", "tr"], "."
    ),
    **dict.fromkeys(["es", "it", "pt"], "º"),
    **dict.fromkeys(["fr", "nl"], "e"),
}


class Branch(NamedTuple):
    key: str
    sources: tuple[str, ...]  # it translates the first of these that the source has, or else `other`
    example: int | None = None  # a number that it shows


@cache
def counts_by_category(language: str, is_ordinal: bool = False) -> dict[str, list[int]]:
    """As CLDR has them. A category for fractions or millions has no counts, and an unknown language is like English."""
    try:
        locale = Locale.parse(base_language(language))
    except (UnknownLocaleError, ValueError):
        locale = Locale("en")
    rule: PluralRule = locale.ordinal_form if is_ordinal else locale.plural_form
    return {name: [n for n in _COUNTS if rule(n) == name] for name in CATEGORIES if name in {*rule.tags, "other"}}


def plural_branches(
    keys: Collection[str], offset: int, is_ordinal: bool, singular_shows_number: bool, conversion: Conversion
) -> Iterator[Branch]:
    ours = counts_by_category(conversion.source, is_ordinal)
    theirs = counts_by_category(conversion.target or conversion.source, is_ordinal)

    def category(count: int) -> str:
        return next((name for name, counts in ours.items() if count in counts), "other")

    exact = {key: int(key[1:]) - offset for key in keys if key[0] == "=" and key[1:].isdecimal()}
    yield from (Branch(key, (key,)) for key in keys if key[0] == "=" and key not in exact)
    # "One file" must not be said of 21 in Russian, or of 0 in French.
    singular, with_one = f"={1 + offset}", next(counts for counts in theirs.values() if 1 in counts)
    if "one" in keys and not singular_shows_number and {*with_one} - {1, *exact.values()}:
        exact.setdefault(singular, 1)
    yield from (Branch(key, (key, category(count)), count) for key, count in exact.items())

    for name, counts in theirs.items():
        left = [count for count in counts if count not in exact.values()]
        if name == "other":
            yield Branch(name, (), next((count for count in left if category(count) == name), USUAL_COUNT))
        elif name == "zero" and name in keys:
            yield Branch(name, (name,), 0)
        elif left and 1 in counts and singular_shows_number:
            yield Branch(name, (category(1), singular), left[0])
        elif left or not counts:
            yield Branch(name, (category(example := next(iter(left), USUAL_COUNT)),), example)
        elif name in keys:
            yield Branch(name, (name,), counts[0])
    if "zero" in keys and "zero" not in theirs:  # Flutter takes it for =0
        yield Branch("zero", ("zero",), 0)


def with_ordinal_ending(translation: str, example: int, target: str | None) -> str:
    """The model copies `#th` as one word. In a language whose ending is not known, the number stands alone."""
    if (language := base_language(target or "en")) == "en":
        return translation
    ending = "er" if (language, example) == ("fr", 1) else _ORDINAL_ENDINGS.get(language, "")
    return _ENGLISH_ORDINAL.sub(lambda found: f"#{ending}" + found[1] * (ending != "."), translation)
