"""Fit a term into a finished translation. Rules offer the forms, and the model's probabilities choose among them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex
from torch import Tensor

from ...documents.glossary import Match, in_case_of
from ...documents.inflection import bases, is_verb, is_verb_form
from ...portable.sentence_decoder import SentenceDecoder
from .articles import with_other_articles
from .terms_in_text import forms, with_word_replaced

LEAST_DROP = 3.0  # in a word's log-probability, when the source lacks the term that it renders
ARTICLE_MARGIN = 0.5  # by which another article must be likelier than the one that the model wrote
PHRASE_WORDS = 3  # before a noun, which may have to agree with it

_BARE_WORD = regex.compile(r"\w+(?=(?:-(?:vous|nous|les?|la|t-\w+))?\W*$)")


class Use(NamedTuple):
    """A term in a sentence. `found` is spelt as the model reads it, and `forms` may render it."""

    found: str
    translation: str
    forms: tuple[str, ...]
    cased: str  # the first form, with the capitals of `found`
    is_verb: bool
    is_genderless: bool

    @classmethod
    def of(cls, found: str, match: Match, language: str) -> "Use":
        translation = match.entry.translation or ""
        offered = forms(translation, language, found, match.is_inflected)
        cased = in_case_of(found, match.entry.words, offered[0])
        verb = is_verb(translation, language)
        is_plural = language == "de" and match.is_inflected and not found.endswith(("er", "est"))
        return cls(found, translation, tuple(offered), cased, bool(verb), bool(verb) or is_plural)

    def replaced_in(self, source: str, word: str) -> str:
        return regex.sub(rf"\b{regex.escape(self.found)}\b", lambda _: word, source)

    def neutral_in(self, source: str) -> str:
        """With an English word of the same form, which tells nothing of the term."""
        ending = next((each for each in ("s", "ing", "ed") if self.found.endswith(each)), "")
        word = "check" + ending if self.is_verb else "item" + "s" * self.is_genderless
        return self.replaced_in(source, word.capitalize() if self.found[0].isupper() else word)


class Swap(NamedTuple):
    """A text in which a `form` of a term has taken the place of the model's `own` word, if that was a single one."""

    text: str
    own: str = ""
    form: str = ""


class Fitter:
    def __init__(self, decoder: SentenceDecoder, languages: tuple[str, str]) -> None:
        self.decoder, (self.source_language, self.language) = decoder, languages
        self._place_of = lru_cache(1024)(self._find_place)

    def with_fitting_article(self, use: Use, source: str, text: str) -> str:
        """A model that copies a noun often leaves the article that its own word would have had."""
        others = with_other_articles(use.forms[0], text, self.language)
        if not (others := [other for other in others if other != text]):
            return text
        own, *scores = (float(each.sum()) for each in self.read(use.replaced_in(source, "ZXQ"), [text, *others]))
        return others[scores.index(max(scores))] if max(scores) > own + ARTICLE_MARGIN else text

    def beginning(self, use: Use, source: str, text: str) -> str:
        """What can stay of `text`: all that comes before the phrase which has the model's own word for the term."""
        before, *_ = self._place_of(use, source, text) or ("",)
        return " ".join(before.split()[:-PHRASE_WORDS])

    def swapped(self, use: Use, source: str, text: str) -> Swap:
        """With the term in the place of the model's own word for it, if that can be told."""
        if not (place := self._place_of(use, source, text)):
            return Swap(text)
        before, own, after = place
        offered = [form[0].upper() + form[1:] if own[0].isupper() else form for form in use.forms]
        offered = [form.upper() for form in offered] if use.cased.isupper() else offered
        if self.language == "de" and "zu" in own and own.replace("zu", "", 1) in bases(own, "de"):
            offered = [f"zu {use.translation}"]
        texts = [with_word_replaced(before, form, after, use.translation, self.language) for form in offered]
        scores = [float(each.sum()) for each in self.read(use.neutral_in(source), texts)] if texts[1:] else [0.0]
        best = scores.index(max(scores))
        return Swap(texts[best], own if text.endswith(own + after) else "", offered[best])

    def _find_place(self, use: Use, source: str, text: str) -> tuple[str, str, str] | None:
        """The word that depends most on the term, with what stands before and after it."""
        if self.source_language != "en":
            return None
        words, (head, tail) = text.split(" "), self.decoder.codec.label_ends
        sizes = [len(ids) - head - tail for ids in self.decoder.codec.encode_targets(words)]
        (with_term,), (without,) = (self.read(each, [text]) for each in (source, use.neutral_in(source)))
        if head + sum(sizes) + tail != len(with_term):
            return None
        drops = [(with_term - without)[start:end] for start, end in pairwise(accumulate(sizes, initial=head))]
        found = {index: match for index, word in enumerate(words) if (match := _BARE_WORD.search(word))}
        if use.is_verb:
            found = {index: match for index, match in found.items() if is_verb_form(match[0], self.language)}
        index = max(found, key=lambda i: float(drops[i].sum()), default=None)
        if index is None or "-" in words[index][: found[index].start()]:
            return None
        # Of a noun, the beginning must depend on the term. A compound that begins otherwise says more than the term.
        beginning = 2 + 2 * bool(found[index].start())  # tokens, with those of an l' before it
        if drops[index][: None if use.is_verb else beginning].sum() < LEAST_DROP:
            return None
        own, word = found[index], words[index]
        later = [word[own.end() :], *words[index + 1 :]]
        if use.is_verb and self.language == "de":
            later = _without_particle(own[0], later, [0.0, *(float(drop.sum()) for drop in drops[index + 1 :])])
        return " ".join([*words[:index], word[: own.start()]]), own[0], " ".join(later)

    def read(self, source: str, texts: Sequence[str]) -> list[Tensor]:
        """The log-probability of each text's tokens."""
        (row,), labels = self.decoder.codec.source_inputs([source]), self.decoder.codec.encode_targets(texts)
        found = self.decoder.read([row | {"labels": ids} for ids in labels])
        return [scores[range(len(ids)), ids] for scores, ids in zip(found, labels, strict=True)]


def _without_particle(verb: str, later: list[str], drops: list[float]) -> list[str]:
    """The words after a German verb, less the one that is a part of it."""
    for index in reversed(range(1, len(later))):
        particle = later[index].rstrip('.,;:!?"“')
        ends_clause = particle != later[index] or later[index + 1 : index + 2] in ([], ["und"], ["oder"])
        if ends_clause and drops[index] > 1 and any(is_verb(particle + base, "de") for base in bases(verb, "de")):
            return [*later[: index - 1], later[index - 1] + later[index].removeprefix(particle), *later[index + 1 :]]
    return later
