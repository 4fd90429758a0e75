"""Leave alone what is in the target language already, and warn of a sentence in a third language."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Self

import regex

from ...documents.identification import LEAST_BYTES_TO_OBJECT, guess, is_same, language_of, name_of
from ...documents.splicing import Sentence
from ...portable.masking import Masked
from ..checks import Fault
from ..searches import Searches
from .wish import Wish

OPENING_WORDS = 2

_QUOTATION = regex.compile(r'["“„«][^"“”„«»]*["”“»]')


class LeftAlone(Wish):
    def __init__(self, sentence: Sentence) -> None:
        self.given = sentence.text


class Foreign(Wish):
    def __init__(self, language: str, source: str) -> None:
        self.fault = Fault(8, f"the text seems to be in {name_of(language)}, and was translated as {name_of(source)}.")

    def faults(self, translation: str) -> Iterable[Fault]:
        return [self.fault]


class LanguageAdvisor:
    """`warns` is for a model whose source language is known, and not only assumed."""

    def __init__(self, source: str, target: str, warns: bool) -> None:
        self.source, self.target, self.warns = source, target, warns

    @classmethod
    def of(cls, searches: Searches) -> Self | None:
        """None for a model that goes from one script or variety of a language to another."""
        (source, target), codec = searches.languages, searches.decoder.codec
        return cls(source, target, codec.knows_source) if codec.tgt_lang and not is_same(source, target) else None

    def __call__(self, document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterable[Wish | None]:
        sentences = [sentence for sentence, _ in document]
        languages = [self._language(sentence.text) for sentence in sentences]
        paragraphs = list(accumulate(sentence.starts_passage for sentence in sentences))
        has_source = {paragraph for paragraph, own in zip(paragraphs, languages, strict=True) if own == self.source}
        has_target = {paragraph for paragraph, own in zip(paragraphs, languages, strict=True) if self._is_target(own)}
        for sentence, language, paragraph in zip(sentences, languages, paragraphs, strict=True):
            # A short sentence goes with its paragraph or, on better evidence, with its document.
            if language is None and paragraph in has_target and paragraph not in has_source:
                language = guess(sentence.text, self.target)
            elif language is None and has_target and not has_source:
                language = guess(sentence.text, self.source)
            yield LeftAlone(sentence) if self._is_target(language) else self._warning(sentence, language)

    def _language(self, text: str) -> str | None:
        """A sentence in the source language may consist mostly of a title or a quotation in the target language."""
        language = language_of(text, self.source)
        if not self._is_target(language):
            return language
        opening, unquoted = " ".join(text.split()[:OPENING_WORDS]), _QUOTATION.sub(" ", text)
        return self.source if self.source in (guess(opening, self.target), guess(unquoted, self.source)) else language

    def _is_target(self, language: str | None) -> bool:
        return is_same(language, self.target)

    def _warning(self, sentence: Sentence, language: str | None) -> Wish | None:
        if not self.warns or language in (None, self.source):
            return None
        language = language_of(sentence.text, self.source, LEAST_BYTES_TO_OBJECT)
        is_third = language != self.source and not self._is_target(language)
        return Foreign(language, self.source) if language and is_third else None
