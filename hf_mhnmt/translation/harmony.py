"""Give a repeated noun one translation throughout a document, wherever the model agrees that it fits.

The second pass reads only a few earlier sentences, and seldom changes a noun if its article must change too.
"""

from collections.abc import Iterable, Sequence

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

# The log-probability that a sentence may lose by the usual word. One that loses more has the noun in another sense.
MOST_LOSS = 5.0
MOST_LOSS_AFTER_WITNESS = 1.0  # when a sentence that has that word is read first
WORTH_A_SEARCH = 12.0  # while the words around it may not yet agree with it
EVERYDAY_SHARE = 0.04  # of the vocabulary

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
            if own.is_settled or has_word(best.text, stray.word) or self._is_everyday(stray.noun):
                continue
            if text := self._with_word(requests[stray.sentence], own, stray, witnesses):
                final = [best._replace(text=text), *others]
                document[stray.sentence] = own._replace(final=final, targets=[text] * len(own.targets))
                self._revise_after(stray.sentence, document, before)
        return document

    def _is_everyday(self, noun: str) -> bool:
        """A word such as "people" is no term, and may well vary. A vocabulary lists its commonest tokens first."""
        tokenizer = self.decoder.codec.tokenizer
        first, *others = tokenizer(noun, add_special_tokens=False)["input_ids"]
        return not others and first < EVERYDAY_SHARE * len(tokenizer)

    def _with_word(self, request: Request, own: Passes, stray: Stray, witnesses: list[tuple[str, str]]) -> str | None:
        source, best, word = own.source, own.final[0], stray.word
        use = Use(stray.noun, word, (word,), word, is_verb=False, is_genderless=False)
        usual = set.intersection(*(genders(word, text, self.language) for _, text in witnesses)) or {*"mfn"}
        witness, weight = min(witnesses, key=lambda pair: len(pair[0])), request.weight(best)

        def losses(texts: Iterable[str]) -> dict[str, float]:
            """Of those that have the word in its gender and no new fault, each read alone."""
            sound = [
                text
                for text in dict.fromkeys(texts)
                if has_word(text, word)
                and usual & genders(word, text, self.language)
                and request.weight(best._replace(text=text)) <= weight
            ]
            return dict(zip(sound, self._losses(source, best.text, sound), strict=True)) if sound else {}

        swap = self.fitter.swapped(use, source, best.text)
        is_other_sex = is_feminine_of(word, swap.own) or is_feminine_of(swap.own, word)
        if not swap.form or (is_other_sex and not usual <= genders(swap.own, best.text, self.language)):
            return None
        found = losses([swap.text, *with_other_articles(word, swap.text, self.language)])
        least = min(found.values(), default=MOST_LOSS)
        is_unfinished = least >= MOST_LOSS or self.language == "fr"  # no rule fits French adjectives
        if least < WORTH_A_SEARCH and is_unfinished and self._renders(use, *witness):
            start = self.fitter.beginning(use, source, best.text)
            steer = Steer((witness,), ((stray.noun, word),), start=start)
            ((led, *_),) = self.steering.translate([(source, steer)], Observer())
            found |= losses(spliced(best.text, led.text, lambda text: has_word(text, word)))
        if not found or found[text := min(found, key=found.__getitem__)] >= MOST_LOSS:
            return None
        (loss,) = self._losses(f"{witness[0]} {source}", f"{witness[1]} {best.text}", [f"{witness[1]} {text}"])
        if loss >= MOST_LOSS_AFTER_WITNESS:
            return None
        # A new text that suits the source much better without the next word has lost it, as part of a compound.
        shorter = regex.sub(rf"(?<=\b{regex.escape(stray.noun)}) \p{{Ll}}+", "", source)
        is_cut = shorter != source and found[text] - self._losses(shorter, best.text, [text])[0] > MOST_LOSS
        return None if is_cut else text

    def _renders(self, use: Use, source: str, text: str) -> bool:
        """A word can come with a noun in every sentence, and yet not be its translation."""
        own = self.fitter.swapped(use, source, text).own
        return any(has_word(own, part) for part in use.translation.split())

    def _losses(self, source: str, own: str, texts: Sequence[str]) -> list[float]:
        to_beat, *scores = (float(each.sum()) for each in self.fitter.read(source, [own, *texts]))
        return [to_beat - score for score in scores]

    def _revise_after(self, changed: int, document: list[Passes], before: Sequence[Passes]) -> None:
        """The new noun may have another gender than the pronouns that follow it."""
        window = self.decoder.window
        for index, each in enumerate(document[changed + 1 : changed + 1 + window], changed + 1):
            if _PRONOUN.search(each.source):
                earlier = [other.as_it_ended() for other in [*before, *document[:index]][-window:]]
                anew = Passes.drafted(each.source, each.draft, each.is_settled)
                ((document[index],),) = second_pass(self.decoder, [[anew]], Observer(), [earlier])
