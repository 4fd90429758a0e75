"""A measure or a sum of money must keep its unit, since a model that changes one does not convert the number."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Literal

import regex
from babel.units import format_unit

from .fact import Fact, any_of, replaced
from .notation import Notation

_MEASURES = (
    *("inch", "foot", "yard", "mile", "millimeter", "centimeter", "meter", "kilometer", "acre", "hectare"),
    *("ounce", "pound", "milligram", "gram", "kilogram", "pint", "quart", "gallon", "milliliter", "liter"),
    *("fahrenheit", "celsius", "kilobyte", "megabyte", "gigabyte", "terabyte"),
)
_LENGTHS: tuple[Literal["long", "short"], ...] = ("long", "short")
# These must be there even if no other unit is. CLDR has only the formal names of currencies.
_SIGNS = {
    "%": "%,percent,per cent,per-cent,prozent,prozentig,pour cent,pour-cent,pourcent,p. 100,pour 100",
    "$": "$,dollar,usd,cad,aud",
    "€": "€,euro,eur",
    "£": "£,gbp,sterling",
    "¥": "¥,yen,yuan,jpy",
}
_SAME = {"£": "pound"}
_COUNTED = regex.compile(
    r"(?ri)(?:\d|\b(?:an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand)|teen|ty|illion)"
    r"(?:[ -](?:square|sq\.?|cubic|cu\.?|degrees?))?[ -]?$"
)
_POWER = regex.compile(r"(?ri)\b(?:(?P<kind>sq)(?:uare|\.)?|(?P<kind>cu)(?:bic|\.)?)[ -]$")
_POWER_NAMES = {"de": {"sq": "Quadrat{}", "cu": "Kubik{}"}, "fr": {"sq": "{} carrés", "cu": "{} cubes"}}
_POWER_AFTER = regex.compile(r"^(?:[²³23]| (?:carré|cube)s?\b)")
_SCALE = r"(?:[mb]illi(?:on|ard)|tausend|mille)\w*|mio\.|mrd\."
_ALSO_WORDS = ("in", "ac", "pt", "pi", "quart", "quarts")


class Units:
    """The units that a language's text names."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.units = {name: _SAME.get(sign, sign) for sign, names in _SIGNS.items() for name in names.split(",")}
        symbols = {}
        for locale in [language, *["en_GB"] * (language == "en")]:
            for unit in _MEASURES:
                for count in (1, 2):
                    name, symbol = (_name(unit, count, length, locale).lower() for length in _LENGTHS)
                    self.units[name.split()[-1] if unit in ("fahrenheit", "celsius") else name.split()[0]] = unit
                    symbols[symbol] = unit
        signs, words = ([name for name in self.units if (name in _SIGNS) == wanted] for wanted in (True, False))
        self._pattern = regex.compile(
            rf"(?i)(?P<name>{any_of(signs)})"
            rf"|(?<!\p{{L}})(?:quadrat|kubik)?(?P<name>{any_of({*words} - {*_ALSO_WORDS * (language == 'fr')})})"
            rf"(?:e?[nsrm]?)(?!\p{{L}})"
            rf"|(?<=\d\s?|\b(?:sq|cu)\.? )(?P<name>{any_of({*symbols} - {*_ALSO_WORDS})})(?![\p{{L}}'’])"
        )
        self.units |= symbols

    def found_in(self, text: str) -> list[tuple[str, regex.Match[str]]]:
        return [(self.units.get(match["name"].lower(), ""), match) for match in self._pattern.finditer(text)]


def _name(unit: str, count: int, length: Literal["long", "short"], locale: str) -> str:
    return format_unit(count, unit, length, locale=locale).lstrip("12").strip()


units_of = cache(Units)


class Unit(Fact):
    def __init__(self, unit: str, match: regex.Match[str], named: Counter[str], target: Notation) -> None:
        self.unit, self.named, self.target, self.source = unit, named, target, match.string
        power = _POWER.search(self.source, endpos=match.start())
        start = (power or match).start()
        super().__init__(self.source[start : match.end()])
        self.is_sign = unit in _SIGNS or self.said == "£"
        amount = regex.search(r"(?r)(\d[\d.,]*)[ -]?$", self.source[:start])
        amount = amount or regex.match(r" ?(\d(?:[\d.,]*\d)?)", self.source[match.end() :])
        self.digits = regex.findall(r"\d", amount[1][:24]) if amount else []
        self.name = self.said if self.is_sign else _name(unit, 1 + (self.digits != ["1"]), "long", target.language)
        if not self.is_sign:
            self.name = self.name.split()[0] if unit == "acre" else self.name
            if power:
                self.name = _POWER_NAMES[target.language][power["kind"].lower()].format(self.name.lower())
                self.name = self.name.removesuffix("s" * (self.digits == ["1"]))
            self.plainer = [self.name]
        if unit == "fahrenheit" and self.said.isalpha():  # a reader takes degrees without it for Celsius
            self.plainer, self.stand_in = ["ZQF"], ("ZQF", self.said)

    def _own_and_rivals(self, translation: str) -> tuple[list[regex.Match[str]], list[regex.Match[str]]]:
        found = units_of(self.target.language).found_in(translation)
        surplus = Counter(unit for unit, _ in found) - self.named
        return [m for unit, m in found if unit == self.unit], [m for unit, m in found if unit in surplus]

    def is_kept(self, translation: str) -> bool:
        own, rivals = self._own_and_rivals(translation)
        if own:  # but not both, as in Quadratmeter Meilen
            return self.is_sign or bool({match.start() for match in own} - {rival.end() + 1 for rival in rivals})
        if self.is_sign:  # it may be part of a compound, such as Dollarnote
            return any(
                name in translation.lower() for name in _SIGNS.get(self.unit, "pfund").split(",") if name != "aud"
            )
        return not (rivals or self.stand_in)

    def last_resort(self, translation: str) -> str:
        """The unit goes after its own number."""
        digits = r"[.,\s]?".join(self.digits) or "(?!)"
        numbers = list(regex.finditer(rf"(?<![\d.,]){digits}(?![.,]?\d)(?i: (?:{_SCALE}))?[\s-]?", translation))
        _, rivals = self._own_and_rivals(translation)
        for number in numbers:
            for rival in rivals:
                if rival.start() == number.end():
                    return self._in_place_of(rival)
            if self.is_sign and len(numbers) == 1 and not translation[number.end() - 1 : number.end() + 1].isalnum():
                end = number.start() + len(number[0].rstrip(" -"))
                return replaced(translation, (end, end), "\xa0" + ("£" if self.said == "£" else self.unit))
        # A number in words cannot tell which unit is its own, so there must be no other.
        is_alone = not (self.digits or self.is_sign) and self.named.total() == 1 and self.said.endswith(("s", "feet"))
        return self._in_place_of(rivals[0]) if is_alone and len(rivals) == 1 else translation

    def _in_place_of(self, rival: regex.Match[str]) -> str:
        rest = _POWER_AFTER.sub("", rival.string[rival.end() :])
        own, _ = self._own_and_rivals(rest)
        rest = rest[own[0].end() :] if own and own[0].start() == 1 else rest
        return rival.string[: rival.start()] + self.name + rest


def units_in(text: str, target: Notation) -> Iterator[Fact]:
    found = units_of("en").found_in(text)
    for unit, match in found:
        is_price = match[0] in _SIGNS and regex.match(r" ?\d", text[match.end() :])
        is_million = match[0] == "m" and regex.search(r"\p{Sc}", text)
        if unit and not is_million and (is_price or _COUNTED.search(text[: match.start()])):
            yield Unit(unit, match, Counter(unit for unit, _ in found), target)
