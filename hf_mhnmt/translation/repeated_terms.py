"""Find the translations that stray from the word which their document has for a repeated English noun."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

LEAST_SENTENCES = 2  # that agree
LEAST_SHARE = 2 / 3  # of the sentences with the noun that have the word, and the other way round

_WORD = regex.compile(r"(?<![\w-])\p{L}{5,}(?![\w-])")
_ENGLISH_NOUN = regex.compile(
    r"(?<=\b(?i:an?|the|my|your|his|her|its|our|their|this|that|these|those|any|each|every) (?:\p{Ll}+ )?)"
    r"\p{Ll}{5,}(?![\w-])"
)
# A French noun comes with the words after it, since it may need them: date limite, sac à dos.
NOUNS = {
    "de": regex.compile(r"(?<=[\w,] )\p{Lu}\p{Ll}{3,}(?![\w-])"),
    "fr": regex.compile(
        r"(?<=\b(?i:(?:l[ae]s?|une?|du|des?|aux?|ce(?:tte|t|s)?|[mts](?:on|a|es)|[nv]otre|leurs?) |[ld]['’]))"
        r"\p{Ll}{3,}(?P<rest>(?: (?:de |à |d['’])?\p{Ll}{3,})?)(?![\w-])"
    ),
}
_ENDING = regex.compile(r"(?<=\w{4})(?:e[nrs]?|[nsx])$")


class Stray(NamedTuple):
    """A sentence whose translation lacks the `word` for its `noun`, and those that have it."""

    sentence: int
    noun: str
    word: str
    witnesses: list[int]


def has_word(text: str, word: str) -> bool:
    """In any form, and in a compound too."""
    return _ENDING.sub("", word).lower() in text.lower()


def strays(sources: Sequence[str], translations: Sequence[str], language: str) -> Iterator[Stray]:
    """By the text alone, so some are right as they are."""
    places = defaultdict(list)
    for index, source in enumerate(sources):
        for noun in dict.fromkeys(_WORD.findall(source)):
            places[noun].append(index)
    for noun, own in places.items():
        if len(own) <= LEAST_SENTENCES or not (word := _usual_word([translations[index] for index in own], language)):
            continue
        agreeing = [index for index in own if has_word(translations[index], word)]
        lacking = [i for i in own if i not in agreeing and noun in _ENGLISH_NOUN.findall(sources[i])]
        lacking = [i for i in lacking if not _has_head(translations[i], word, language)]
        if lacking and len(agreeing) >= LEAST_SHARE * max(len(own), sum(has_word(each, word) for each in translations)):
            yield from (Stray(index, noun, word, agreeing) for index in lacking)


def _has_head(text: str, compound: str, language: str) -> bool:
    """A Verkaufsberater may go on as a Berater."""
    return any(compound.endswith(noun[0].lower()) for noun in NOUNS[language].finditer(text))


def _usual_word(translations: Sequence[str], language: str) -> str:
    counts: Counter[str] = Counter()
    for text in translations:
        found = (
            (match[0], match[0].removesuffix(match.groupdict().get("rest", "")))
            for match in NOUNS[language].finditer(text)
        )
        counts.update(list(dict.fromkeys(word for words in found for word in words)))
    word = max(counts, key=lambda each: (counts[each], len(each)), default="")
    return word if counts[word] >= LEAST_SENTENCES else ""
