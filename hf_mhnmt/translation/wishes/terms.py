"""Have the model write a glossary's translations itself, so that the sentence's grammar fits them.

Most drafts use the term unasked. If one does not, the model is led to the term in several ways. Each answer is also
spliced into the draft, and the term is tried in the place of the draft's own word. The likeliest of all these stands.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from string import ascii_uppercase

import regex

from ...documents.glossary import Glossary, Match, in_case_of
from ...documents.inflection import is_verb_form
from ...documents.splicing import Rendering, Sentence
from ...portable.masking import Masked
from ..checks import Fault
from ..searches import Searches
from .articles import with_other_articles
from .steering import Steering
from .terms_fitting import Fitter, Swap, Use
from .terms_in_text import count_uses, mended, spliced, with_word_replaced
from .wish import Advisor, Steer, Wish

MISSING, PASTED = 3, 1  # weights, below those of the faults that lose a part of the sentence
ALTERNATIVES = 4
UNFITTED = Fault(0, "")  # calls for `last_resort`


def for_searches(glossary: Glossary, searches: Searches) -> Glossary:
    """If the model cannot be asked again, every term stays a literal."""
    can_lead = searches.options.retries and Steering(searches.decoder, searches.wider).can_lead
    return glossary.for_model(searches.languages, lambda text: can_lead and not searches.vocabulary.lacking(text))


def term_advisor(searches: Searches) -> Advisor | None:
    glossary, fitter = searches.options.glossary, Fitter(searches.decoder, searches.languages)

    def advise(document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterator[Wish | None]:
        for sentence, masked in document:
            matches = glossary.terms(sentence.text)
            yield TermsWish(sentence.text, masked.text, matches, fitter) if matches else None

    return advise if glossary else None


def kept_term_advisor(searches: Searches) -> Advisor | None:
    glossary = searches.options.glossary

    def advise(document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterator[Wish | None]:
        for sentence, masked in document:
            written = {stand_in: sentence.shown(original) for stand_in, original in masked.hidden.items()}
            terms = {stand_in: term for stand_in, term in written.items() if glossary.can_show(term)}
            yield KeptTermsWish(terms) if terms else None

    return advise if glossary else None


def with_terms_glossed(rendering: Rendering, glossary: Glossary | None) -> Rendering:
    """Markup is put back by its phrase's own translation, which was made without the glossary."""
    if not glossary:
        return rendering
    glosses = dict(rendering.glosses)
    for phrase, gloss in rendering.glosses.items():
        if matches := glossary.terms(phrase):
            terms = [match.entry.translation or "" for match in matches]
            glosses[phrase] = " ".join(terms if _is_all_of(phrase, matches[0]) else [gloss, *terms])
    return rendering._replace(glosses=glosses)


def _is_all_of(text: str, match: Match) -> bool:
    return not any(map(str.isalnum, text[: match.span.start] + text[match.span.end :]))


def _in_lower_case(rewordings: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    """Another wish may have taken the capitals from a title's words."""
    return tuple((old.lower(), new) for old, new in rewordings if old.istitle() and old.lower() not in new.lower())


class KeptTermsWish(Wish):
    """The grammar around a name is better than around its stand-in, so that is used only if the name is not copied."""

    def __init__(self, terms: dict[str, str]) -> None:
        self.terms, self.steer = terms, Steer(rewordings=tuple(terms.items()))

    def repaired(self, translation: str) -> str:
        for stand_in, term in sorted(self.terms.items(), key=lambda item: -len(item[1])):
            if stand_in not in translation:
                translation = regex.sub(rf"\b{regex.escape(term)}\b", stand_in, translation, count=1)
        return translation

    def remedies(self, translation: str, turn: int) -> Sequence[Steer]:
        return [Steer()] * (not turn)

    def faults(self, translation: str) -> Iterator[Fault]:
        return (Fault(MISSING, "") for stand_in in self.terms if stand_in not in translation)


class TermsWish(Wish):
    def __init__(self, source: str, shown: str, matches: Sequence[Match], fitter: Fitter) -> None:
        self.shown, self.fitter, self.language, self.uses = shown, fitter, fitter.language, []
        for match in matches:
            found = match.span.of(source)
            calmed = None if found in shown else regex.search(rf"(?i)\b{regex.escape(found)}\b", shown)
            self.uses.append(Use.of(calmed[0] if calmed else found, match, self.language))
        self.counts = Counter(use.translation for use in self.uses)
        self._led: set[str] = set()  # translations that a draft has lacked
        self._exact: set[str] = set()  # those for which a compound that the model makes up later will not do
        self._swaps: dict[Use, Swap] = {}  # each made in the text of the one before
        self._stand_ins: dict[str, str] = {}
        self._pasted: dict[str, list[str]] = {}  # by the text that has them

        (span, entry, is_inflected), *_ = matches
        if _is_all_of(source, matches[0]) and not is_inflected:
            cased = in_case_of(span.of(source), entry.words, self.uses[0].translation)
            self.given = source[: span.start] + cased + source[span.end :]

    def hear(self, draft: str) -> None:
        self._exact = {use.translation for use in self.uses if use.is_genderless} & set(self._missing(draft))

    def repaired(self, translation: str) -> str:
        for use in self.uses:
            # A revision or another wording is apt to bring the model's own word back.
            _, own, form = self._swaps.get(use, Swap(""))
            if own and use.is_genderless and use.translation in self._missing(translation):
                before, *after = regex.split(rf"\b{regex.escape(own)}\b", translation, maxsplit=1)
                if after:
                    translation = with_word_replaced(before, form, after[0], use.translation, self.language)
            if use.translation in self._led:
                if self.shown.startswith(use.found) and not use.cased.isupper():  # its capital was the sentence's
                    translation = translation.replace(f" {use.cased}", f" {use.forms[0]}")
                translation = mended(use.forms[0], use.translation, translation, self.language)
        pasted = {name: term for name, term in self._stand_ins.items() if name in translation}
        for name, term in pasted.items():
            translation = translation.replace(name, term)
        if pasted:
            self._pasted[translation] = list(dict.fromkeys(pasted.values()))
        return translation

    def faults(self, translation: str) -> Iterator[Fault]:
        for term, lacking in self._missing(translation).items():
            where = "" if lacking == self.counts[term] else " everywhere"
            yield Fault(MISSING * lacking, f"the glossary's {term!r} could not be placed{where}.")
        for term in self._pasted.get(translation, ()):
            yield Fault(PASTED, f"the glossary's {term!r} was put in as it stands; check the grammar around it.")
        for use, swap in self._swaps.items():
            is_noun = self.language == "de" and use.translation.istitle()
            is_for_verb = is_noun and swap.own.islower() and is_verb_form(swap.own, self.language)
            if is_for_verb and use.translation not in self._missing(translation):
                yield Fault(PASTED, f"the glossary's {use.translation!r} may be the wrong part of speech here.")
        if self._led:
            yield UNFITTED

    def remedies(self, translation: str, turn: int) -> Sequence[Steer]:
        if not (missing := self._missing(translation)):
            return ()
        self._led |= set(self.counts if turn == 1 else missing)  # leading one term can lose another
        uses = [use for use in self.uses if use.translation in self._led]
        pairs = tuple({use.found: use.cased for use in uses}.items())
        examples = tuple((f"{found}.", f"{form}.") for found, form in pairs)
        pairs += _in_lower_case(pairs)
        if turn == 0:
            start = min((self.fitter.beginning(use, self.shown, translation) for use in uses), key=len)
            for use in uses:
                self._swaps[use] = self.fitter.swapped(use, self.shown, translation)
                translation = self._swaps[use].text
            return [
                Steer(rewordings=pairs, start=start, alternatives=ALTERNATIVES),
                Steer(tuple((form, form) for _, form in examples), pairs),
            ]
        if turn == 1:
            return [Steer(examples, alternatives=ALTERNATIVES), Steer(examples, pairs, alternatives=ALTERNATIVES)]
        hidden = tuple(self._hidden(uses, missing))
        return [Steer(rewordings=hidden + _in_lower_case(hidden))]

    def variants(self, translation: str, found: str) -> Iterator[str]:
        if found != translation:
            yield from spliced(translation, self.repaired(found), self._has_led_word)
        elif self._swaps:
            *_, (text, _, _) = self._swaps.values()
            yield text
            for use, swap in self._swaps.items():
                if swap.form and not use.is_genderless:
                    yield from with_other_articles(swap.form, text, self.language)

    def last_resort(self, translation: str) -> str:
        pasted = self._pasted.get(translation, [])
        for use in self.uses:
            if use.translation in self._led and not use.is_genderless:
                translation = self.fitter.with_fitting_article(use, self.shown, translation)
        self._pasted[translation] = pasted
        return translation

    def _has_led_word(self, text: str) -> bool:
        return any(count_uses(word, text, self.language) for term in self._led for word in term.split())

    def _missing(self, translation: str) -> Counter[str]:
        used = {term: count_uses(term, translation, self.language, term not in self._exact) for term in self.counts}
        return self.counts - Counter(used)

    def _hidden(self, uses: list[Use], missing: Counter[str]) -> Iterator[tuple[str, str]]:
        """Rewordings in which each missing term is a stand-in, which any model copies."""
        names = ("ZXQ" + "".join(end) for end in product(ascii_uppercase, repeat=2))
        unused = (name for name in names if name not in self.shown)
        for use, name in zip(uses, unused, strict=False):
            if use.translation in missing:
                self._stand_ins[name] = use.cased
            yield use.found, name if use.translation in missing else use.cased
