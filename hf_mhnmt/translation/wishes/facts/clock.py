"""A time of day must stay the same time, however each language tells it."""

from collections.abc import Iterator

import regex

from .fact import Fact
from .notation import Notation
from .numbers import CHECKED_FULLY

Time = tuple[int, int]

_HOURS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_GERMAN_HOURS = ["eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun", "zehn", "elf", "zwölf"]
_MINUTES = {"five": 5, "ten": 10, "quarter": 15, "fifteen": 15, "twenty": 20, "twenty-five": 25, "half": 30}
_MINUTES |= {"thirty": 30, "forty": 40, "forty-five": 45, "fifty": 50}
_HOUR = rf"(?P<hour>1[0-2]|0?[1-9]|{'|'.join(_HOURS)})\b"
_PERIOD = r" ?(?P<period>[ap])(?:\.m\b(?:\.(?!$))?|m\b)"
_ENDS = rf"(?={_PERIOD}|[.,;!?](?!\d)|$| (?:in the|on|at|today|tomorrow|tonight|yesterday|every|and|but|sharp)\b)"
_TIME = regex.compile(
    rf"(?i)(?<![\w:.,$£€])(?:(?:"
    rf"(?:a )?(?P<minutes>half|quarter|five|ten|twenty(?:-five)?|\d\d?)(?: minutes)?[ -]past[ -]{_HOUR}"
    rf"|(?:(?:a )?(?P<minutes>quarter)|(?<=\b(?:at|it's|it is) )(?P<minutes>five|ten|twenty(?:-five)?))"
    rf" (?P<to>to) {_HOUR}{_ENDS}"
    rf"|(?<=\b(?:at|by|until) ){_HOUR}[ -](?P<minutes>fifteen|thirty|forty-five|forty|fifty|twenty){_ENDS}"
    rf"|(?P<hour>[01]?\d|2[0-3]):(?P<minutes>[0-5]\d)(?![:\d])"
    rf")(?:{_PERIOD})?"
    rf"|(?P<hour>[01]?\d|2[0-3]|{'|'.join(_HOURS)})(?:\.(?P<minutes>[0-5]\d))?"
    rf"(?:{_PERIOD}| o['’]clock|(?=(?:[-–]| to | and )\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b)))"
)
_HINT = regex.compile(r"(?i)\d|past|quarter|clock|[ap]\.m|[ap]m\b|ty\b|teen\b|(?:five|ten) to ")
# In text whose number words have become digits. The first that matches reads a stretch.
_TOLD = regex.compile(
    r"(?i)\b(?:(?P<less>halb)e?n? (?P<hour>\d\d?)|(?P<less>dreiviertel) (?P<hour>\d\d?)"
    r"|(?:(?P<more>viertel|\d\d?)(?: minuten)? nach|(?P<less>viertel|\d\d?)(?: minuten)? vor) (?P<hour>\d\d?))\b"
    r"|(?<!\d)(?P<hour>\d\d?)(?!\d)(?:[:.](?P<more>\d\d)(?!\d)|\s?(?:uhr|heures?|h)(?:\s?(?P<more>\d\d?)(?!\d)"
    r"| et (?P<more>demie?|quart)| moins (?:le )?(?P<less>quart|\d\d?))?)?"
)
_SHARES = {"halb": 30, "demi": 30, "demie": 30, "viertel": 15, "dreiviertel": 15, "quart": 15}
_NAMED_HOURS = {"mitternacht": "0 h", "minuit": "0 h", "mittag": "12 h", "midi": "12 h", "une heure": "1 h"}
_NAMED_HOUR = regex.compile(rf"(?i)(?<![\w-])(?:{'|'.join(_NAMED_HOURS)})\b")
_LATE = regex.compile(r"(?i)mittag|abend|nacht|soir|midi|nuit|\bp\.?m\b")


class ClockTime(Fact):
    def __init__(self, match: regex.Match[str], target: Notation) -> None:
        super().__init__(match[0])
        hour, minutes = match["hour"].lower(), (match["minutes"] or "0").lower()
        self.target, self.period = target, (match["period"] or "").lower()
        self.face = _HOURS.index(hour) + 1 if hour in _HOURS else int(hour)
        start = self.face % 12 + 12 * (self.period == "p") if self.period and self.face <= 12 else self.face
        past = (_MINUTES.get(minutes) or int(minutes)) * (-1 if match["to"] else 1)
        self.hour, self.minute = divmod((60 * start + past) % (24 * 60), 60)
        self.hour = self.hour or 12 * (not self.period and self.face > 0)
        self.plainer = [f"{self.hour}:{self.minute:02}", f"{self.hour:02}h{self.minute:02}"]

    def is_kept(self, translation: str) -> bool:
        if self.target.language not in CHECKED_FULLY:
            values = self.target.values(translation) | {int(each) for each in regex.findall(r"\d\d?", translation)}
            return not self.said[0].isdecimal() or bool({self.hour, self.face} & values and self.minute in {0, *values})
        is_clear = not self.period or (_LATE.search(translation) and (self.period == "p" or self.hour == 0))
        hours = 12 if is_clear else 24
        return any((h % hours, m) == (self.hour % hours, self.minute) for h, m in self._times(translation))

    def _times(self, translation: str) -> Iterator[Time]:
        text = _NAMED_HOUR.sub(lambda name: _NAMED_HOURS.get(name[0].lower(), ""), translation)
        for match in _TOLD.finditer(self.target.in_digits(text)):
            more, less = (_SHARES.get(m := (match[g] or "0").lower()) or int(m) for g in ("more", "less"))
            yield divmod(60 * int(match["hour"]) + more - less, 60)

    def repaired(self, translation: str) -> str:
        """German counts the half hour towards the next one."""
        if self.target.language != "de" or self.minute != 30 or self.period or self.is_kept(translation):
            return translation
        wrong = rf"\b([Hh]alb)e?n? (?:{self.face}|{_GERMAN_HOURS[self.face % 12 - 1]})\b(?: Uhr)?"
        return regex.sub(wrong, rf"\1 {_GERMAN_HOURS[self.face % 12]}", translation, count=1)

    def last_resort(self, translation: str) -> str:
        minutes = rf"[:.]{self.minute:02}|\s?h\s?{self.minute:02}" + r"|\s?(?:Uhr|h|heures?)\b" * (not self.minute)
        return regex.sub(rf"(?<![\d.:])0?{self.face}(?={minutes})", str(self.hour), translation, count=1)


def without_times(text: str, target: Notation) -> tuple[list[Fact], str]:
    """The times, and the text in which the other numbers are to be looked for."""
    if not _HINT.search(text):
        return [], text
    return [ClockTime(match, target) for match in _TIME.finditer(text)], _TIME.sub("…", text)
