"""People's names and acronyms are copied."""

from collections.abc import Iterator
from functools import cache
from unicodedata import normalize

import regex
from babel import Locale

from .fact import Fact

_NAME = r"\p{Lu}\p{Ll}+(?:-\p{Lu}\p{Ll}+)?\b"
_TITLE = r"(?:Mrs?|Ms|Mx|Miss|Dr|Doctor|Prof|Professor|Sir|Dame)\b"
# These are translated, and so are the names of some who bear them.
_OFFICE = regex.compile(
    r"\b(?:\w*(?:President|Minister|Chair|Secretary|Speaker|Commissioner|Director|General|Officer|Governor|Senator)\w*"
    r"|Mayor|Chancellor|Judge|Justice|Chief|Pope|Saint|Madam|Sir|Sirs|Mrs?|Ms|Miss|Dr|Doctor|Professor|The|An?)\b"
    r"|^(?:But|And|When|While|If|As|So|Then|Now|After|Before|Since|Although|Because|Once|Yet|What|Today|Yesterday)\b"
    r"|^(?:King|Queen|Prince|Princess|Father|Mother|Uncle|Aunt|Captain|Sister|Brother|Customer|Technical)\b"
)
_DEALS_WITH = r"(?i:meets?|met|ask(?:s|ed)?|tell|told|thank(?:s|ed)?|married|name is|(?:spoke|speak|talk(?:ed)?) to)"
_SPEAKS = r"(?:said|says|told|asked|wrote|replied|met|thanked|lives|works)\b"
_UNDETERMINED = r"(?<!\b(?i:the|an?|our|your|their|its|of) |\p{Lu}[\w.'’]* |-)"
_PERSON = regex.compile(
    rf"\b(?=\p{{Lu}})(?:{_TITLE}\.? (?P<name>{_NAME}(?: {_NAME})?)"
    rf"|(?<=\b{_DEALS_WITH} (?:[\w.]+ {_NAME} (?:and|or) )?)(?P<name>{_NAME} {_NAME})(?! \p{{Lu}})"
    rf"|{_UNDETERMINED}(?P<name>{_NAME} {_NAME})(?= {_SPEAKS}|, who\b))"
)
_AGAIN = regex.compile(rf"\b(?=\p{{Lu}}){_UNDETERMINED}(?:(?<=[\p{{Ll}},] ){_NAME}(?! \p{{Lu}})|{_NAME}(?= {_SPEAKS}))")
_STAND_INS = ("Kowalski", "Novak", "Larsen", "Okafor", "Tanaka")  # a model takes these for people, and for no word
_ACRONYM = regex.compile(r"\b[A-Z]{3,}(?=s?\b)")


class Name(Fact):
    def __init__(self, said: str, stand_in: str) -> None:
        super().__init__(said)
        self.plainer, self.stand_in = [said, stand_in], (stand_in, said)

    def is_kept(self, translation: str) -> bool:
        return all(_unaccented(part) in _unaccented(translation) for part in self.said.split())


def _unaccented(text: str) -> str:
    return regex.sub(r"\p{M}", "", normalize("NFD", text))


class Acronym(Fact):
    """Many have a translation, as NATO has OTAN. One that only gains or loses a letter is another thing."""

    def __init__(self, said: str, named: list[str]) -> None:
        super().__init__(said)
        self.named = named

    def is_kept(self, translation: str) -> bool:
        return self.repaired(translation) == translation

    def repaired(self, translation: str) -> str:
        if self.said in _ACRONYM.findall(translation):
            return translation

        def righted(found: regex.Match[str]) -> str:
            short, long = sorted((found[0], self.said), key=len)
            return self.said if short in (long[1:], long[:-1]) and found[0] not in self.named else found[0]

        return _ACRONYM.sub(righted, translation)


@cache
def _places() -> set[str]:
    return {*Locale("en").territories.values()}


def names_in(text: str, surnames: set[str]) -> Iterator[Fact]:
    """`surnames` has those of the document so far, and gains this sentence's."""
    found = [match["name"] for match in _PERSON.finditer(text)]
    found = [name for name in found if not _OFFICE.search(name) and name not in _places()]
    again = [name for name in _AGAIN.findall(text) if name in surnames] if surnames else []
    surnames.update(name.split()[-1] for name in found)
    stand_ins = (name for name in _STAND_INS if name not in text)
    for name in dict.fromkeys(found + again):
        yield Name(name, next(stand_ins, name))
    acronyms = _ACRONYM.findall(text)
    yield from (Acronym(said, acronyms) for said in dict.fromkeys(acronyms))
