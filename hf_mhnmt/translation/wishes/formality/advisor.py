"""Choose a document's form of address, and hold each sentence to it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import regex

from ....documents.splicing import Sentence
from ....errors import InputError
from ....portable.masking import Masked
from ...checks import Fault
from ...searches import Searches
from ..wish import Advisor, Steer, Wish
from .english import SEVERAL, form_of_letter, greets_several
from .forms import Form, Language
from .formulas import Formula, PhraseBook
from .french import FRENCH
from .german import GERMAN

LANGUAGES = {"de": GERMAN, "fr": FRENCH}
WITH_ONE_FORM = ("en", "da", "ga", "he", "is", "nb", "nn", "no", "sv")  # in everyday use
INFORMAL_VOTE = 2  # a model that is in doubt writes the formal form, so an informal draft says more
MOST_REWRITINGS = 4
MOST_WEIGHT = 3  # less than that of a lost number
STRAYED = Fault(1, "")  # worth another try, but it may mean the same


@dataclass
class _Reader:
    """Whom a document addresses. Its formality is settled when it is first needed, and then stays."""

    formality: str | None
    is_plural: bool
    votes: Counter[str] = field(default_factory=Counter)

    def settled(self) -> str | None:
        if not self.formality and self.votes:
            is_informal = INFORMAL_VOTE * self.votes["informal"] > self.votes["formal"]
            self.formality = "informal" if is_informal else "formal"
        return self.formality


class _Address(Wish):
    """It leads no first draft: an example before the sentence would change more than its form of address."""

    def __init__(self, source: str, language: Language, reader: _Reader) -> None:
        self.source, self.language, self.reader = source, language, reader
        self.is_plural = reader.is_plural or bool(SEVERAL.search(source))
        self.draft = ""
        self.openings: list[str] = []  # of a draft that is an informal command, in the formal form

    def _forms(self) -> tuple[Form, Form]:
        """The wanted one and the other."""
        formal, informal, several = self.language
        familiar = several if self.is_plural else informal
        is_formal = self.reader.settled() != "informal" or familiar is formal
        return (formal, informal) if is_formal else (familiar, formal)

    def _wrong(self, translation: str) -> list[regex.Match[str]]:
        return self._forms()[1].found(translation, self.source) if self.reader.settled() else []

    def _command(self, translation: str) -> regex.Match[str] | None:
        """Its verb, if it is an informal command."""
        words = self.language.informal.found(translation, self.source)
        return next((word for word in words if word.lastgroup == "command"), None)

    def hear(self, draft: str) -> None:
        formal, informal, several = self.language
        self.draft = draft
        if verb := self._command(draft):
            self.openings = [draft[: verb.start()] + each for each in formal.commands(verb[0])]
        if not self.reader.formality and not (several is formal and self.is_plural):
            for name, form in (("formal", formal), ("informal", informal)):
                if any(word.lastgroup != "command" for word in form.found(draft, self.source)):  # that is a guess
                    self.reader.votes[name] += 1

    def _rewritten(self, translation: str, most: int, when_sure: bool = False) -> list[str]:
        """A word at a time from the left. Those that no rule can change, or not `when_sure`, are passed over."""
        done: list[str] = []
        pending, rewritings = [(translation, 0)], self._forms()[0].rewritings
        while pending and len(done) < most:
            text, passed = pending.pop()
            wrong = self._wrong(text)
            if passed >= len(wrong):
                done.append(text)
                continue
            found = [new for new in rewritings(wrong[passed], self.source) if len(self._wrong(new)) < len(wrong)]
            is_passed = not found or (when_sure and len(found) > 1)
            pending += [(text, passed + 1)] if is_passed else [(new, passed) for new in reversed(found)]
        return done

    def repaired(self, translation: str) -> str:
        return self._rewritten(translation, 1, when_sure=True)[0] if self._wrong(translation) else translation

    def faults(self, translation: str) -> Iterable[Fault]:
        if wrong := self._wrong(translation):
            wanted, other = self._forms()
            message = f"the translation uses the form for {other.name}, and the document that for {wanted.name}."
            yield Fault(min(len(wrong), MOST_WEIGHT), message)
        elif self.openings and not (self._command(translation) or translation.startswith(tuple(self.openings))):
            yield STRAYED  # another form of address is no reason for another verb
        elif self._has_pronoun(self.repaired(self.draft)) > max(map(self._has_pronoun, (self.draft, translation))):
            yield STRAYED  # a revision may undo a rule's work, since the model seldom saw this form

    def _has_pronoun(self, translation: str) -> bool:
        return self._forms()[0].pronouns[0].lower() in regex.findall(r"\w+", translation.lower())

    def remedies(self, translation: str, turn: int) -> Sequence[Steer]:
        wanted, other = self._forms()
        if turn == 0:  # the model only chooses
            starts = [*self._rewritten(translation, MOST_REWRITINGS), *self.openings * (wanted is self.language.formal)]
            return [Steer(start=new) for new in starts if new != translation]
        return [Steer(examples=(wanted.example,), banned=other.pronouns if turn > 1 else ())]

    def last_resort(self, translation: str) -> str:
        return self._rewritten(translation, 1)[0]


class _Said(_Address):
    """A formula, whose form is chosen when the drafts of the other sentences have settled it."""

    def __init__(self, source: str, language: Language, reader: _Reader, formula: Formula) -> None:
        super().__init__(source, language, reader)
        self.formula, self.given = formula, formula.formal

    def repaired(self, translation: str) -> str:
        formal, informal, several = self.formula
        return formal if self.reader.settled() != "informal" else several if self.is_plural else informal


class _Formality:
    def __init__(self, formality: str | None, searches: Searches) -> None:
        self.formality, self.language = formality, LANGUAGES[searches.languages[1]]
        self.is_common, self.phrase_book = searches.vocabulary.is_common, PhraseBook(searches)
        self.reader = _Reader(formality, is_plural=False)

    def __call__(self, document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Sequence[Wish]:
        sources = [masked.text for _, masked in document]
        if not goes_on:
            self.reader = _Reader(self.formality, greets_several(sources))
        self.reader.formality = self.reader.settled() or form_of_letter(sources, self.is_common)
        wishes = [self._wish(sentence, masked.text) for sentence, masked in document]
        for (sentence, _), wish in zip(document, wishes, strict=True):
            if sentence.approved:  # it has no draft, and the other sentences are to match it
                wish.hear(sentence.approved)
        return wishes

    def _wish(self, sentence: Sentence, source: str) -> _Address:
        if formula := self.phrase_book(sentence):
            return _Said(source, self.language, self.reader, formula)
        return _Address(source, self.language, self.reader)


def formality_advisor(searches: Searches) -> Advisor | None:
    formality = None if searches.options.formality == "auto" else searches.options.formality
    source, target = searches.languages
    if source == "en" and target in LANGUAGES:
        return _Formality(formality, searches)
    if formality and (source == target or target not in WITH_ONE_FORM):
        raise InputError(
            f"The formality {formality!r} can be set only from English into German or French. Leave it at 'auto'."
        )
    return None
