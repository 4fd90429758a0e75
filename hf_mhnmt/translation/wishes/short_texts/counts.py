"""The model reads a plural form's count as a number that belongs to the form, so that noun and verb agree with it."""

import regex

from ....documents.splicing import Sentence
from ....portable.masking import Masked
from ..wish import Advisor, Steer, Wish

_ONE = {"de": r"ein(?:e[mnrs]?)?", "fr": r"une?", "en": r"one|an?", "es": r"un[ao]?", "ro": r"un|o"}


class Counted(Wish):
    def __init__(self, stand_in: str, number: int, language: str) -> None:
        self.stand_in, self.steer = stand_in, Steer(rewordings=((stand_in, str(number)),))
        self._forms = [_digits(number)]
        if number == 1 and language in _ONE:
            self._forms.append(rf"(?i)\b(?:{_ONE[language]})\b")

    def repaired(self, translation: str) -> str:
        for form in self._forms:
            if self.stand_in not in translation and len(regex.findall(form, translation)) == 1:
                translation = regex.sub(form, self.stand_in, translation)
        return translation


def count_advisor(language: str) -> Advisor:
    return lambda document, goes_on: (_counted(sentence, masked, language) for sentence, masked in document)


def _counted(sentence: Sentence, masked: Masked, language: str) -> Counted | None:
    """Not if the sentence has that number too, since the two could not be told apart."""
    if not (count := sentence.note.plural) or regex.search(_digits(count.number), masked.text):
        return None
    names = [name for name, original in masked.hidden.items() if sentence.shown(original) == count.placeholder]
    return Counted(names[-1], count.number, language) if names else None


def _digits(number: int) -> str:
    return rf"(?<!\w|\d[.,]){number}(?!\w|[.,]\d)"
