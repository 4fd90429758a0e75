"""What a dependency parser gives, whichever it is."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class ParseError(ValueError):
    """There is no parse to be had, and the user can mend that."""


class Word(NamedTuple):
    """`start` and `end` count the characters that are not spaces, so a parse fits a sentence however it is spaced."""

    start: int
    end: int
    head: int | None  # the index of a word; None for a root
    relation: str


Parse = tuple[Word, ...]


class Parser(Protocol):
    relations: list[str]  # the labels that it gives
    identity: list[Any]  # changes when its parses do

    def __call__(self, sentences: Sequence[str]) -> list[Parse]: ...


def without_spaces(text: str) -> str:
    return "".join(text.split())
