"""A form of address: how it is recognised, and what leads a model to it."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from .english import SECOND_PERSON, is_command, may_open_with_you

SENTENCE_START = r"(?<=(?:^|[.!?:])\W*|[„\"“»‚]|«\s?)"


class Form(NamedTuple):
    """
    Attributes:
        name: Its pronoun, for messages.
        words: Finds the words that show it. Three groups hold only if the source agrees: `opening`, which might be a
            third person with a capital, `homonym`, which might be another word, and `command`.
        pronouns: To ban where another form is wanted.
        example: A sentence and its translation in this form.
        rewritings: Given a word of the other form, and the source: each way in which the translation might be with
            that word, and those that agree with it, in this form. The likeliest is first.
        commands: Given the verb of a command in the other form: each way in which it might be in this form.
    """

    name: str
    words: regex.Pattern[str]
    pronouns: tuple[str, ...]
    example: tuple[str, str]
    rewritings: Callable[[regex.Match[str], str], list[str]]
    commands: Callable[[str], list[str]] = lambda verb: []

    def found(self, translation: str, source: str) -> list[regex.Match[str]]:
        return [word for word in self.words.finditer(translation) if _is_address(word, source)]


class Language(NamedTuple):
    """`several` is the informal plural."""

    formal: Form
    informal: Form
    several: Form


def cased_like(model: str, word: str) -> str:
    return word[:1].upper() + word[1:] if model[:1].isupper() else word


def with_word(old: regex.Match[str], new: str) -> str:
    return old.string[: old.start()] + new + old.string[old.end() :]


def _is_address(word: regex.Match[str], source: str) -> bool:
    if word[0] in regex.findall(r"\w+", source):  # Cirque du Soleil, Suez
        return False
    match word.lastgroup:
        case "opening":
            return may_open_with_you(source)
        case "homonym":
            return bool(SECOND_PERSON.search(source)) or is_command(source)
        case "command":
            return is_command(source)
    return True
