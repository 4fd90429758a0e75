"""Weekdays and months, which a model takes for other words when they are shortened."""

from collections.abc import Iterator
from functools import cache

import regex
from babel import Locale

from .fact import Fact, any_of

_ALSO_WORDS = {"Mon", "Wed", "Sat", "Sun", "Jan", "Mar", "March", "April", "May", "Jun", "June", "August"}
_LONGER = {"Tues": "Tuesday", "Weds": "Wednesday", "Thur": "Thursday", "Thurs": "Thursday", "Sept": "September"}
_REGIONAL = {"Samstag": "Sonnabend", "Januar": "Jänner"}
_LEADS = r"(?i:on|every|each|next|last|this|until|till|since|in|open|closed|early|late)"


def _names(language: str, width: str) -> list[str]:
    locale = Locale(language)
    return [name for names in (locale.days, locale.months) for _, name in sorted(names["format"][width].items())]


@cache
def _english() -> tuple[dict[str, int], regex.Pattern[str]]:
    """Each name's place among the weekdays and months, and where one is meant as such."""
    places = {name: place for width in ("wide", "abbreviated") for place, name in enumerate(_names("en", width))}
    places |= {short: places[name] for short, name in _LONGER.items()}
    name, link = rf"(?:{any_of(places)})\b", r"\.?(?: ?[-–/&,] ?| (?:to|and|or|through) )"
    return places, regex.compile(
        rf"\b(?=\p{{Lu}})(?:(?:{any_of({*places} - _ALSO_WORDS)})\b|(?<=\d(?:st|nd|rd|th)? (?:of )?|{name}{link}){name}"
        rf"|{name}(?=[.,:]? \d|{link}{name})|(?<=\b{_LEADS} ){name}(?! \p{{Lu}}|['’]))"
    )


class CalendarName(Fact):
    def __init__(self, said: str, place: int, language: str) -> None:
        super().__init__(said)
        english, self.name = _names("en", "wide")[place], _names(language, "wide")[place]
        self.plainer = [english, self.name] if said != english else [self.name]
        short = _names(language, "abbreviated")[place].rstrip(".")
        # In full, the English word may be part of a name, such as Black Friday.
        forms = [f"(?i:{self.name}|{_REGIONAL.get(self.name, self.name)})", rf"{english}\b"]
        forms += [rf"\b(?:{short}|{self.name[:3]})\b" if short.istitle() else rf"\b(?i:{short})(?:\.|\W+\d)"]
        self.pattern = "|".join(forms + [rf"\d[./]0?{place - 6}\b"] * (place > 6))

    def is_kept(self, translation: str) -> bool:
        return regex.search(self.pattern, translation) is not None

    def last_resort(self, translation: str) -> str:
        return regex.sub(rf"\b{self.said}\b", self.name, translation)


def dates_in(text: str, language: str) -> Iterator[Fact]:
    places, pattern = _english()
    return (CalendarName(said, places[said], language) for said in dict.fromkeys(pattern.findall(text)))
