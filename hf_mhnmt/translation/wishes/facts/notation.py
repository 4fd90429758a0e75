"""How a language writes numbers, from CLDR, and the values in a text."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import format_compact_decimal, get_decimal_symbol, get_group_symbol
from text_to_num import alpha2digit

from .fact import any_of

MILLION = 10**6
LONGEST_NUMBER = 24  # characters; a longer one is a code
_READ_IN_WORDS = ("de", "en", "es", "fr", "it", "nl", "pt")
# What CLDR lacks. In German and French a trillion is a million billions, of a million millions each.
_OTHER_SCALES = {
    "en": {"bn": 10**9, "millions": MILLION, "billions": 10**9, "trillions": 10**12},
    "de": {"mio": MILLION, "mill": MILLION, "mrd": 10**9, "bio": 10**12, "trillion": 10**18, "trillionen": 10**18},
    "fr": {"trillion": 10**18, "trillions": 10**18, "md": 10**9, "mds": 10**9},
}
_DIGITS = r"\d{1,3}(?:[\p{Zs}'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,:]\d+)*"


class Written(NamedTuple):
    """A number in a text. Either `digits` or `scale_word` may be empty, and `value` is None for one like 1.2.3."""

    digits: str
    scale_word: str
    value: Decimal | None  # without the scale
    scale: int
    span: tuple[int, int]

    @property
    def digit_span(self) -> tuple[int, int]:
        return self.span[0], self.span[0] + len(self.digits)

    @property
    def parts(self) -> list[int]:
        return [int(part) for part in regex.findall(r"\d{1,24}", self.digits)]


class Notation:
    def __init__(self, language: str) -> None:
        self.language = language
        try:
            self.locale = Locale.parse(language)
        except (UnknownLocaleError, ValueError):
            self.locale = Locale("en")
        self.point = get_decimal_symbol(self.locale)
        self.group = get_group_symbol(self.locale).replace("\u202f", "\xa0")
        self.scales = dict(self._scales()) | _OTHER_SCALES.get(language, {})
        scale = rf"(?P<scale>(?i:{any_of(self.scales) or '(?!)'}))" + r"(?!\p{Ll})" * (language != "de")
        scale += r"(?!\p{L}{1,3}\b)" * (language == "de")  # Millionenhöhe has a scale, and Millionär has none
        self._scale = regex.compile(rf"(?<!\p{{L}}){scale}")
        self._number = regex.compile(rf"(?P<digits>{_DIGITS})(?:[\p{{Zs}}-]?{scale})?|(?<!\p{{L}}){scale}")
        point, group = regex.escape(self.point), r"[\p{Zs}'’.,]".replace(self.point, "")
        self._well_formed = regex.compile(rf"(\d+|[^\D0]\d{{0,2}}(?:{group}\d{{3}})+)(?:{point}(\d+))?")
        self.values = lru_cache(256)(self._values)

    def _scales(self) -> Iterator[tuple[str, int]]:
        for power in range(4, 13):
            for count in (1, 2, 5):
                text = format_compact_decimal(count * 10**power, format_type="long", locale=self.locale)
                if (match := regex.fullmatch(r"([125])\s?(\D+)", text)) and match[1] == str(count):
                    yield match[2].lower(), 10**power

    def scale_word(self, value: Decimal, scale: int) -> str:
        count = 1 if value == 1 or (self.language == "fr" and value < 2) else 2
        return format_compact_decimal(count * scale, format_type="long", locale=self.locale).split()[-1]

    def numbers(self, text: str) -> Iterator[Written]:
        for match in self._number.finditer(text):
            digits, word = match["digits"] or "", match["scale"] or ""
            value = None
            if len(digits) <= LONGEST_NUMBER and (parts := self._well_formed.fullmatch(digits)):
                value = Decimal(f"{bare(parts[1])}.{parts[2] or 0}")
            yield Written(digits, word, value, self.scales.get(word.lower(), 1), match.span())

    def in_digits(self, text: str) -> str:
        """With digits for the number words below a million."""
        if self.language not in _READ_IN_WORDS:
            return text
        pieces = self._scale.split(text)
        pieces[::2] = [alpha2digit(piece, self.language, 0) for piece in pieces[::2]]
        return "".join(pieces)

    def amounts(self, text: str) -> Iterator[Decimal]:
        """The value of each number, where "2 million 300000" is one."""
        total, last = Decimal(0), None
        for number in self.numbers(text):
            amount = (number.value or 0 if number.digits else 1) * Decimal(number.scale)
            if last and not (amount < last.scale and text[last.span[1] : number.span[0]] in (" ", ", ", " and ")):
                yield total
                total = Decimal(0)
            total, last = total + amount, number
        if last:
            yield total

    def _values(self, text: str) -> set[Decimal | int]:
        """All that the numbers of a translation can be taken for."""
        values: set[Decimal | int] = set()
        for form in {text, self.in_digits(text)}:
            numbers = list(self.numbers(form))
            values.update(self.amounts(form))
            for number, after in zip(numbers, [*numbers[1:], *numbers[-1:]], strict=True):
                if number.value is not None:  # a range has its scale once, at the end
                    values.update(number.value * s for s in (1, number.scale if number.scale_word else after.scale))
                    if regex.match(r"(?: \w+ \d+)? (?:Tausend|milles?)\b", form[number.span[1] :]):
                        values.add(number.value * 1000)
                    if form.startswith(" et demi", number.span[1]):
                        values.add((number.value + Decimal("0.5")) * number.scale)
                if not regex.fullmatch(r"\d+[.,]\d+", number.digits):
                    values.update(number.parts)
        return values


def bare(digits: str) -> str:
    return "".join(str(int(digit)) for digit in digits if digit.isdecimal())


notation_of = cache(Notation)
