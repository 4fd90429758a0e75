"""Numbers, in digits or in words, must keep their value."""

from collections.abc import Iterator
from decimal import Decimal

import regex
from babel.dates import get_month_names

from ...checks import Fault, Omission
from .fact import Fact, replaced
from .notation import Notation, Written, bare

LARGEST_IDIOM = 12  # two weeks are "quinze jours", and the two are "beide"
CHECKED_FULLY = ("de", "fr")

_LARGE = (
    "(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|"
    "(?:m|b|tr)illions?"
)
_WORD = rf"(?:{_LARGE}|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b"
_IN_WORDS = regex.compile(
    rf"(?i)(?<!\d[ -]?)\b(?:a (?=(?:hundred|thousand),? (?:and )?{_WORD}))?"
    rf"{_WORD}(?:(?:[ -]|(?<=hundred|thousand|illion),? and | point ){_WORD})*+"
    r"(?!-(?:first|second|third|\w+th)\b)"
)
_HAS_LARGE = regex.compile(r"(?i)teen\b|(?:wen|hir|for|fif|six|ven|igh|ine)ty\b|hundred\b|thousand\b|illion")
# Without such a sign, 2.5 may be a version or a section, and 100,200 a pair.
_BEFORE_AMOUNT = regex.compile(r"(?r)(?:\p{Sc} ?|\b(?:by|about|around|only|than|nearly|almost|is|was|costs?) )$")
_AFTER_AMOUNT = regex.compile(
    r" ?[%°\p{Sc}]|[ -](?:\p{Ll}{3,}(?<!s|u|i)s|per ?cent|feet|[kcm]?[mgl]|[kKMGT]\p{Lu}\w?)\b"
)
_AFTER_LABEL = regex.compile(r"(?r)(?:\p{Lu}\w*|(?i:version|release|section|chapter|figure|table|step|rule)) $")
_SLASHED_DATE = regex.compile(r"\b\d\d?/\d\d?/\d{2,4}\b")
_ROMAN = regex.compile(r"\b[IVX]+(?:e|er|ème)?\b")


class InDigits(Fact):
    def __init__(self, number: Written, text: str, source: Notation, target: Notation, stand_in: str) -> None:
        super().__init__(text[slice(*number.span)])
        self.number, self.target = number, target
        before, self.after = text[: number.span[0]], text[number.span[1] :]
        self.is_strict = source.language == "en" and target.language in CHECKED_FULLY
        dates = (date for date in _SLASHED_DATE.finditer(text) if date.start() <= number.span[0] < date.end())
        self.times = next((date[0].split("/").count(self.said) for date in dates), 1)  # 3/3/23 has its 3 twice
        self.is_amount = number.value is not None and bool(
            number.scale_word
            or regex.match(r"\d\d?,\d{3}|.*,(?:000|.*\.)", number.digits)
            or _BEFORE_AMOUNT.search(before)
            or (_AFTER_AMOUNT.match(self.after) and not _AFTER_LABEL.search(before))
            or ("," in number.digits and regex.match(r" \p{Ll}", self.after))
        )
        self.written = number.digits
        if self.is_strict and self.is_amount:
            self.written = number.digits.translate({ord(","): target.group, ord("."): target.point})
        self.stand_in = stand_in, self.written
        self.plainer = [self.said, stand_in + self.said[len(number.digits) :]]

    @property
    def fault(self) -> Fault:
        return Omission(4, f"the translation lacks the number {self.said}.")

    def is_kept(self, translation: str) -> bool:
        number = self.number
        if self.times > 1 and self.is_strict:
            found = regex.findall(rf"(?<!\d)0?{int(self.said)}(?!\d)", translation)
            month = get_month_names(locale=self.target.language).get(int(self.said))
            return len(found) + bool(month and month in translation) >= self.times
        if self.said.isdecimal() and self.said in regex.findall(r"\d+(?:,\d+)?", translation):
            return True
        is_free = not (self.said.isdecimal() or (self.is_strict and self.is_amount))  # any separators will do
        if is_free and bare(number.digits) in map(bare, regex.findall(r"\d+(?:[.,:'’]\d+|\s\d{3})*", translation)):
            return True
        values = self.target.values(translation)
        if number.value is None:  # a date's parts may change places
            return {*number.parts} <= values
        return number.value * number.scale in values or self._is_paraphrased(number.value, translation, values)

    def _is_paraphrased(self, value: Decimal, translation: str, values: set[Decimal | int]) -> bool:
        if self.number.scale_word or value % 1:
            return False
        if regex.match(r"'?s\b", self.after):  # the 1990s, or the '90s
            return bool({value % 100, value + 1900} & values) or _has_compound(value % 100, translation, self.target)
        if regex.match(r"(?:st|nd|rd|th)\b", self.after) and _ROMAN.search(translation):
            return True
        return (
            (self.said == "1" and self.is_strict)  # an article
            or (bool(regex.match(r"[kK]\b| thousand", self.after)) and value * 1000 in values)
            or _has_compound(value, translation, self.target)
        )

    def repaired(self, translation: str) -> str:
        """A model copies or garbles English separators, and takes a billion for a Billion."""
        number, target = self.number, self.target
        if not (self.is_strict and self.is_amount and number.value is not None) or self.is_kept(translation):
            return translation
        same = [each for each in target.numbers(translation) if bare(each.digits) == bare(number.digits)]
        # Of 1.5 and 15, the one that is right already belongs to the other.
        same = [each for each in same if each.digits.isdecimal() == number.digits.isdecimal()] or same
        for found in reversed(same):
            if found.digits.isdecimal() and found.value != number.value:
                continue
            if number.scale_word and found.scale_word and found.scale != number.scale:
                if len(same) == 1:
                    word = target.scale_word(number.value, number.scale)
                    translation = replaced(translation, found.span, f"{self.written} {word}")
            elif found.value != number.value:
                translation = replaced(translation, found.digit_span, self.written)
        return translation


class InWords(Fact):
    def __init__(self, said: str, source: Notation, target: Notation) -> None:
        super().__init__(said)
        digits = source.in_digits(regex.sub("(?i)^a ", "one ", said))
        self.target, self.amounts = target, [each for each in source.amounts(digits) if each > LARGEST_IDIOM]
        self.is_rough = said.lower() in source.scales or said.lower() in ("hundred", "thousand")
        if self.is_rough:
            count = Decimal(1 + said.endswith("s"))
            self.plainer = [target.scale_word(count, int(each)) for each in self.amounts if each > 1000]
        else:
            self.plainer = [digits, *(f"{each:,.0f}" for each in self.amounts if len(self.amounts) == 1)]

    @property
    def fault(self) -> Fault:
        return Fault(4, f"the translation lacks the number {self.said}.")

    def is_kept(self, translation: str) -> bool:
        values = self.target.values(translation)
        if self.is_rough:  # half a million, or a few billion
            return all(a <= 1000 or any(a / 4 <= value < a * 1000 for value in values) for a in self.amounts)
        years = {part for value in values if 1000 < value < 2100 for part in divmod(value, 100)}
        return all(a in values | years or _has_compound(a, translation, self.target) for a in self.amounts)


def _has_compound(value: Decimal, translation: str, target: Notation) -> bool:
    """As in zwanzigjährig and vingtaine."""
    words = regex.findall(r"\p{L}{4,60}", translation.lower())
    stems = {word[:end] + e for word in words for end in range(3, len(word)) for e in ("", "e")[: 1 + ("aine" in word)]}
    return any(target.in_digits(stem) == str(int(value)) for stem in stems)


def numbers_in(text: str, source: Notation, target: Notation, stand_ins: Iterator[str]) -> Iterator[Fact]:
    for number in source.numbers(text) if regex.search(r"\d", text) else ():
        if number.digits:
            yield InDigits(number, text, source, target, next(stand_ins))
    if source.language == "en" and target.language in CHECKED_FULLY and _HAS_LARGE.search(text):
        for said in _IN_WORDS.findall(text):
            if (fact := InWords(said, source, target)).amounts:
                yield fact
