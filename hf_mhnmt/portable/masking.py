"""Give the model a word that it will copy in place of each literal, and swap them back afterwards."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count, product
from string import ascii_uppercase
from typing import NamedTuple

import regex

from ..prose.literals import TOKEN, is_anonymous, is_count
from ..prose.spans import LEADING_ABBREVIATION, UNSPACED
from .vocabulary import Vocabulary

NUMBER = r"\d+(?:[.,:]\d+)*"
_GLUED = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{N}}\p{{M}}])"
# What is hidden, in a text where NUL marks what the model cannot read. Whatever touches it goes with it, since the
# model would not find a stand-in inside a word.
_HIDDEN = regex.compile(rf"(?<!{_GLUED})(?={_GLUED}*?\x00)(?:\x00|{_GLUED}|[/:.@=_-]+(?=\x00))++")
_WORD_START = regex.compile(r"(?<= )\S")


class Wording(NamedTuple):
    """A way to put a sentence to the model."""

    stand_ins: str = "letters"  # a key of STAND_INS
    tidy: bool = False  # as a full sentence, with no full stop inside it
    as_speech: bool = False  # after a dash, which keeps a model from drifting into text that it knows by heart
    drops_literals: bool = False


# benchmarks/placeholders.py measures these against others.
STAND_INS = {
    "letters": lambda: ("ZX" + "".join(end) for size in count(1) for end in product(ascii_uppercase, repeat=size)),
    "codes": lambda: (f"X{number}" for number in count(1)),
    "numbers": lambda: map(str, count(101)),
}


class Masked(NamedTuple):
    """
    Attributes:
        text: For the model.
        hidden: What each stand-in replaces, in the sentence's order.
        ordered: The stand-ins of placeholders that must keep their order.
        places: Where each stood, as a share of the sentence.
    """

    text: str
    hidden: Mapping[str, str]
    ordered: tuple[str, ...] = ()
    places: Mapping[str, float] = {}
    added: tuple[str, str] = ("", "")  # before and after the sentence

    def found_in(self, translation: str) -> list[str]:
        return self._pattern().findall(translation) if self.hidden else []

    def without_stand_ins(self, text: str) -> str:
        return self._pattern().sub("", text) if self.hidden else text

    def _pattern(self) -> regex.Pattern[str]:
        return _any_of(sorted(self.hidden, key=len, reverse=True))

    def restore(self, translation: str) -> str:
        """With every literal exactly once. One that the model dropped goes to about its old place."""
        translation = TOKEN.sub("", translation)
        translation = (translation.lstrip("-–— ") if self.added[0] else translation).removesuffix(self.added[1])
        if not self.hidden:
            return translation
        for stand_in in self.hidden:
            if stand_in not in self.found_in(translation):
                translation = _inserted(translation, stand_in, self.places[stand_in])
        seen, in_order = Counter[str](), iter(self.ordered)

        def original(match: regex.Match[str]) -> str:
            seen[match[0]] += 1
            if seen[match[0]] > 1:
                return ""
            return self.hidden[next(in_order) if match[0] in self.ordered else match[0]]

        return regex.sub("  +", " ", self._pattern().sub(original, translation)).strip()


def _any_of(stand_ins: list[str]) -> regex.Pattern[str]:
    return regex.compile("|".join(r"(?<!\d)" * s[0].isdigit() + s + r"(?!\d)" * s[-1].isdigit() for s in stand_ins))


def _inserted(text: str, word: str, place: float) -> str:
    end = len(text.rstrip(".!?:… "))
    starts = [0, *(match.start() for match in _WORD_START.finditer(text, 0, end)), end]
    at = min(starts, key=lambda start: abs(start - place * end))
    return f"{text[:at]} {word}{text[at:]}" if at == end else f"{text[:at]}{word} {text[at:]}"


def mask(text: str, literals: Mapping[str, str], vocabulary: Vocabulary, wording: Wording) -> Masked:
    """Hide the literals, and every word with a character that the model cannot read."""
    text = vocabulary.readable(text)
    added = "- " * wording.as_speech, "." * (wording.tidy and text[-1:].isalnum())
    text = added[0] + (_tidied(text, vocabulary) if wording.tidy else text) + added[1]
    if not (lacking := vocabulary.lacking(text)):
        return Masked(text, {}, added=added)

    unused = {shape: _unused(names(), text) for shape, names in STAND_INS.items()}
    hidden, ordered, places = {}, [], {}

    masked, position = "", 0
    for match in _HIDDEN.finditer(text.translate(dict.fromkeys(map(ord, lacking), "\0"))):
        original = text[match.start() : match.end()]
        written = TOKEN.sub(lambda token: literals.get(token[0], ""), original)
        # Around a number the model writes "3 Artikel", and around a name "ZXA-Artikel".
        is_number = regex.fullmatch(NUMBER, written) or (wording.stand_ins == "letters" and is_count(written))
        name = next(unused["numbers" if is_number else wording.stand_ins])
        hidden[name], places[name] = original, match.start() / max(1, len(text.rstrip(".!?:")) - len(original))
        if any(is_anonymous(literals.get(token, "")) for token in TOKEN.findall(original)):
            ordered.append(name)
        masked += text[position : match.start()] + ("" if wording.drops_literals else name)
        position = match.end()
    masked += text[position:]
    if wording.drops_literals:
        masked = regex.sub(r" +(?=[ .,!?])", "", masked).strip()
    return Masked(masked, hidden, tuple(ordered), places, added)


def _unused(names: Iterator[str], text: str) -> Iterator[str]:
    return (name for name in names if name not in regex.sub(r"[.,:]", "", text))


def _tidied(text: str, vocabulary: Vocabulary) -> str:
    text = LEADING_ABBREVIATION.sub(lambda match: match[0][:-1], text)
    words = regex.findall(r"\p{L}+", text)
    if len(words) > 2 and all(word[0].isupper() or len(word) < 5 for word in words):  # a heading in title case
        text = regex.sub(r"\b\p{Lu}\p{Ll}+\b", lambda m: m[0].lower() if vocabulary.is_common(m[0]) else m[0], text)
    return text[:1].upper() + text[1:]
