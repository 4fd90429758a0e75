"""Greetings, wishes and the closings of letters. T5 learnt from news and parliament, and takes them word by word."""

import csv
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import regex

from ....documents.splicing import Sentence
from ....languages import in_regional_spelling, punctuation_of
from ....portable.target_tags import is_t5
from ....portable.two_pass import Observer
from ....portable.typography import Typography, typeset
from ...searches import Searches

LONGEST = 80  # characters of a sentence that is looked up

_SENTENCE = regex.compile(r"(?P<clauses>\p{L}.*?\p{L})(?P<ending>[.!?…]*|,)")
_WITH_NAME = regex.compile(r"(?P<formula>.*?) ?\b(?P<name>\p{Lu}\p{Ll}+)")


class Formula(NamedTuple):
    formal: str
    informal: str
    several: str  # informal too


@cache
def _book(language: str) -> dict[str, Formula]:
    """An entry that ends in a comma is a formula only there, as the closing of a letter."""
    rows = csv.DictReader(files(__package__).joinpath("formulas.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    return {
        english: Formula(*(row.get(f"{language}_{form}") or row[language] for form in Formula._fields))
        for row in rows
        for english in row["en"].split("|")
    }


def formula_for(sentence: str, language: str, is_name: Callable[[str], bool]) -> Formula | None:
    """If the sentence has nothing but formulas, and the name of the person to whom they are said."""
    if len(sentence) > LONGEST or not (match := _SENTENCE.fullmatch(sentence.replace("’", "'"))):
        return None
    book = _book(language)
    found: list[Formula] = []
    clauses = [match[0]] if match[0].lower() in book else match["clauses"].split(", ")
    for clause in clauses:
        named = _WITH_NAME.fullmatch(clause)
        if formula := book.get(clause.lower()):
            found = [each for each in found if not formula.formal.startswith(each.formal)]  # no "merci, merci bien"
            found.append(formula)
            continue
        # A title, such as Thank You Page, has more capitals and no final mark.
        is_said = named and named["formula"][1:] == named["formula"][1:].lower() and match["ending"]
        formula = book.get(named["formula"].lower()) if named and is_said else None
        if not (named and (formula or (found and not named["formula"])) and is_name(named["name"])):
            return None
        found.append(Formula(*(f"{each} {named['name']}".lstrip() for each in formula or ("", "", ""))))
    texts = (", ".join(side) + match["ending"] for side in zip(*found, strict=True))
    return Formula(*(text.upper() if sentence.isupper() else text[0].upper() + text[1:] for text in texts))


class PhraseBook:
    """Its translations are finished, since a sentence that is given is written as it stands."""

    def __init__(self, searches: Searches) -> None:
        self.searches, self.target = searches, searches.decoder.codec.tgt_lang or searches.languages[1]
        self.is_name = lru_cache(1024)(self._is_name)
        self.is_used = searches.options.retries and is_t5(searches.decoder.model.config)

    def __call__(self, sentence: Sentence) -> Formula | None:
        searches, glossary = self.searches, self.searches.options.glossary
        is_plain = self.is_used and not (sentence.note.context or sentence.note.comment or sentence.approved)
        found = is_plain and formula_for(sentence.text, searches.languages[1], self.is_name)
        if not found or (glossary and glossary.terms(sentence.text)):
            return None
        if any(memory.similar(sentence.text, 1) for memory in sentence.memories):
            return None
        texts = (in_regional_spelling(text, self.target, sentence.text) for text in found)
        typography = Typography(*punctuation_of(self.target))
        return Formula(*(typeset(text, sentence.text, typography) if sentence.typeset else text for text in texts))

    def _is_name(self, word: str) -> bool:
        """Not if the model translates it, as it does Grandma or Friday."""
        examples = self.searches.decoder.codec.source_inputs([f"Thank you, {word}."])
        ((best, *_),) = self.searches.for_words(examples, Observer().advance)
        return word in regex.findall(r"\w+", best.text)
