"""What a message without choices holds besides prose, and how the model's text is kept from becoming such a thing."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...literals import Found, find_literals, protect
from ...parts import Kind, Part, Passage, Piece
from ..plain_text import text_parts
from .icu import ARGUMENT, QUOTED, QUOTED_IN_PLURAL

# Those of i18next, Vue, Symfony, Laravel and browser extensions, where `find_literals` would miss a part.
_LIBRARIES = (
    r"\{\{\{[^{}]*+\}\}\}|\$t\((?:[^()]|\([^()]*+\))*+\)|@(?:\.\w+)?:[\w.]*\w|%[A-Za-z_]\w+%|\$\w+\$|\$\d(?![\d.,]?\d)"
    r"|(?<![\w:]):[a-z_]{2,}\b(?!:)"
)
_PLAIN = re.compile(_LIBRARIES)
_ICU = re.compile(rf"(?P<apostrophe>'')|{QUOTED}|{ARGUMENT}|{_LIBRARIES}")
_IN_PLURAL = re.compile(rf"{_ICU.pattern}|{QUOTED_IN_PLURAL}|#")
_LOOK_ALIKES = str.maketrans("{}", "()")
_STARTS_TAG = re.compile(r"<(?=[\w/])")
_MAY_QUOTE = re.compile(r"^'|'(?=['<>#|]|$)|(?<=')'")


class Syntax(NamedTuple):
    is_icu: bool = False
    in_plural: bool = False
    doubles_apostrophes: bool = False

    def find(self, text: str) -> Iterator[Found]:
        """An address or a tag stays whole, with the placeholders in it."""
        pattern = _IN_PLURAL if self.in_plural else _ICU if self.is_icu else _PLAIN
        own = [
            (*match.span(), Piece(Kind.TEXT, "", "'") if match[0] == "''" else Piece(Kind.LITERAL, ""))
            for match in pattern.finditer(text)
        ]
        others = [each for each in find_literals(text) if not (self.in_plural and text[each[0]] == "#")]
        merged: list[Found] = []
        for start, end, piece in sorted(own + others, key=lambda each: (each[0], -each[1])):
            if not merged or merged[-1][1] <= start:
                merged.append((start, end, piece))
            elif merged[-1][1] < end:
                merged[-1] = merged[-1][0], end, Piece(Kind.LITERAL, "")
        return iter(merged)

    def literals(self, text: str) -> list[str]:
        return [text[start:end] for start, end, piece in self.find(text) if piece.kind is not Kind.TEXT]

    def is_translation_of(self, translation: str, source: str) -> bool:
        """Whether a program can use it in the same way."""

        def signs(text: str) -> tuple[list[str], Counter[str]]:
            placeholders = sorted(each for each in self.literals(text) if each[0] in "{%$<#@:'")
            return placeholders, Counter(re.findall("[{}|]", text))

        return signs(translation) == signs(source)

    def escape(self, text: str, starts_line: bool) -> str:
        if not self.is_icu:
            return text.replace("{{", "{ {").replace("|", "¦")
        # Libraries differ on whether an apostrophe quotes, so only a message that doubles it gets it doubled.
        text = text.replace("'", "''") if self.doubles_apostrophes else _MAY_QUOTE.sub("’", text)
        text = _STARTS_TAG.sub("‹", text.translate(_LOOK_ALIKES))
        return text.replace("#", "＃") if self.in_plural else text

    def parts(self, message: str) -> Iterator[Part]:
        """Its line ends are part of it."""
        for part in text_parts(message, 0, self._replace(doubles_apostrophes="''" in message).escape):
            if isinstance(part, Passage):
                pieces = [each._replace(kind=Kind.BREAK) if each.kind is Kind.WRAP else each for each in part.pieces]
                part = part._replace(pieces=protect(pieces, self.find))
            yield part
