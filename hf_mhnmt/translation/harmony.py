"""Give a repeated noun one translation throughout a document, wherever the model agrees that it fits.

The second pass reads only a few earlier sentences, and seldom changes a noun if its article must change too.
"""

from collections.abc import Sequence

import regex

from ..portable.two_pass import Observer, Passes, second_pass
from .repeated_terms import NOUNS, Stray, has_word, strays
from .searches import Searches
from .wishes.articles import genders, with_other_articles
from .wishes.persons import is_feminine_of
from .wishes.steering import Request, Steering
from .wishes.terms_fitting import Fitter, Use
from .wishes.terms_in_text import spliced
from .wishes.wish import Steer

# How far the log-probability with the usual word may trail, when a sentence that has that word is read first.
TOLERANCE = 1.0
WORTH_A_SEARCH = 15.0  # likewise, while the words around it may not yet agree with it
MOST_LOSS = 5.0  # without that sentence. A word that loses more has another sense here.
ALTERNATIVES = 4

_PRONOUN = regex.compile(r"(?i)\b(?:its?|they|them|one)\b")


class Harmoniser:
    def __init__(self, searches: Searches, steering: Steering) -> None:
        self.decoder, self.steering = searches.decoder, steering
        self.fitter, (source, self.language) = Fitter(searches.decoder, searches.languages), searches.languages
        is_wanted = searches.options.retries and searches.decoder.guidance
        self.is_on = is_wanted and steering.can_lead and source == "en" and self.language in NOUNS

    def __call__(
        self, requests: Sequence[Request], revised: Sequence[Passes], before: Sequence[Passes]
    ) -> list[Passes]:
        """`before` holds the last sentences of the document that an earlier call did."""
        document = list(revised)
        sources, texts = [each.source for each in revised], [each.final[0].text for each in revised]
        for stray in sorted(strays(sources, texts, self.language)) if self.is_on else ():
            own, witnesses = document[stray.sentence], [(sources[index], texts[index]) for index in stray.witnesses]
            best, *others = own.final
            if own.is_settled or has_word(best.text, stray.word):
                continue
            if text := self._with_word(requests[stray.sentence], own, stray, witnesses):
                final = [best._replace(text=text), *others]
                document[stray.sentence] = own._replace(final=final, targets=[text] * len(own.targets))
                self._revise_after(stray.sentence, document, before)
        return document

    def _with_word(self, request: Request, own: Passes, stray: Stray, witnesses: list[tuple[str, str]]) -> str | None:
        source, best, word, witness = own.source, own.final[0], stray.word, witnesses[0]
        use = Use(stray.noun, word, (word,), word, is_verb=False, is_genderless=False)
        usual = set.intersection(*(genders(word, text, self.language) for _, text in witnesses)) or {*"mfn"}

        def scored(texts: Sequence[str]) -> dict[str, float]:
            found = self.fitter.read(f"{witness[0]} {source}", [f"{witness[1]} {text}" for text in texts])
            return {text: float(each.sum()) for text, each in zip(texts, found, strict=True)}

        def is_sound(text: str) -> bool:
            is_faulty = request.weight(best._replace(text=text)) > request.weight(best)
            return has_word(text, word) and bool(usual & genders(word, text, self.language)) and not is_faulty

        swap = self.fitter.swapped(use, source, best.text)
        is_other_sex = is_feminine_of(word, swap.own) or is_feminine_of(swap.own, word)
        if not swap.form or (is_other_sex and not usual <= genders(swap.own, best.text, self.language)):
            return None
        scores = scored([best.text, *(with_other_articles(word, swap.text, self.language) or [swap.text])])
        to_beat = scores.pop(best.text)
        if all(score < to_beat - WORTH_A_SEARCH for score in scores.values()):
            return None
        start = self.fitter.beginning(use, source, best.text)
        steer = Steer((witness,), ((stray.noun, word),), start=start, alternatives=ALTERNATIVES)
        (led,) = self.steering.translate([(source, steer)], Observer())
        texts = (text for each in led for text in spliced(best.text, each.text, lambda text: has_word(text, word)))
        scores |= scored([text for text in dict.fromkeys(texts) if text not in scores and is_sound(text)])
        fitting = [text for text, score in scores.items() if score > to_beat - TOLERANCE and is_sound(text)]
        if not (text := max(fitting, key=scores.__getitem__, default=None)):
            return None
        before, after = (float(each.sum()) for each in self.fitter.read(source, [best.text, text]))
        return text if before - after < MOST_LOSS else None

    def _revise_after(self, changed: int, document: list[Passes], before: Sequence[Passes]) -> None:
        """The new noun may have another gender than the pronouns that follow it."""
        window = self.decoder.window
        for index, each in enumerate(document[changed + 1 : changed + 1 + window], changed + 1):
            if _PRONOUN.search(each.source):
                earlier = [other.as_it_ended() for other in [*before, *document[:index]][-window:]]
                anew = Passes.drafted(each.source, each.draft, each.is_settled)
                ((document[index],),) = second_pass(self.decoder, [[anew]], Observer(), [earlier])
