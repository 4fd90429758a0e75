"""Take a chunk of sentences through the model: protect, draft, revise, check and restore."""

from collections.abc import Sequence
from typing import NamedTuple

from ..documents.splicing import Sentence
from ..portable.masking import Wording, mask
from ..portable.sentence_decoder import Hypothesis
from ..portable.two_pass import Observer, Passes, second_pass
from .capitals import Calmed, calm
from .cases import Attempt, Case, is_readable
from .harmony import Harmoniser
from .outcomes import Finisher, Outcome
from .retries import Retrier
from .searches import Searches
from .wishes.steering import Request, Steering
from .wishes.wish import Advisor, Steer, Wish, combined


class _Prepared(NamedTuple):
    sentence: Sentence
    calmed: Calmed
    request: Request
    giver: Wish | None

    @property
    def given(self) -> str | None:
        return self.giver.given if self.giver else None


class ChunkTranslator:
    def __init__(self, searches: Searches, advisors: Sequence[Advisor]) -> None:
        self.searches, self.advisors, self.decoder = searches, advisors, searches.decoder
        self.steering, self.finisher = Steering(searches.decoder, searches.wider), Finisher(searches)
        self.harmonised = Harmoniser(searches, self.steering)
        self._carried: Sequence[Passes] = ()

    def __call__(self, documents: Sequence[Sequence[Sentence]], observer: Observer) -> list[list[Outcome]]:
        """The first document goes on from the last one of the previous call."""
        prepared = [self._prepare(document, goes_on=not index) for index, document in enumerate(documents)]
        # What is given as it stands, in the target language already, is no context.
        shown = [
            [each for each in document if is_readable(each.request.masked) and each.given != each.sentence.text]
            for document in prepared
        ]
        cases = self._two_passes(shown, observer)
        givens = {id(each.sentence): each for document in prepared for each in document if each.given is not None}
        found: dict[int, Case | str | None] = {id(case.sentence): case for case in cases}
        found |= {key: each.given for key, each in givens.items()}

        phrases = []
        if not getattr(self.decoder.model.config, "parses", None):  # or it can be asked only the sentences parsed there
            if self.searches.options.retries:
                Retrier(self.searches, self.steering)(cases)
            phrases = [text for case in cases for text in (*case.sentence.phrases, *case.calmed.phrases())]
            phrases += [
                p for each in givens.values() if each.given != each.sentence.text for p in each.sentence.phrases
            ]
        for case in cases:
            _use_last_resorts(case)
        glosses = self.finisher.glosses(phrases)
        return [[self.finisher.outcome(s, found.get(id(s)), glosses) for s in document] for document in documents]

    def _prepare(self, document: Sequence[Sentence], goes_on: bool) -> list[_Prepared]:
        vocabulary = self.searches.vocabulary
        calmed = [calm(sentence.text, vocabulary) for sentence in document]
        masked = [(s, mask(c.text, s.literals, vocabulary, Wording())) for s, c in zip(document, calmed, strict=True)]
        advice = [advisor(masked, goes_on) for advisor in self.advisors]
        prepared = []
        for (sentence, hidden), own_case, *wishes in zip(masked, calmed, *advice, strict=True):
            request = Request(hidden, list(filter(None, wishes)), self.searches.languages)
            giver = next((wish for wish in request.wishes if wish.given is not None), None)
            prepared.append(_Prepared(sentence, own_case, request, giver))
        return prepared

    def _two_passes(self, documents: list[list[_Prepared]], observer: Observer) -> list[Case]:
        options, window = self.searches.options, self.decoder.window
        requests = [each.request for document in documents for each in document if each.given is None]
        observer.begin("translating", len(requests))
        self.steering.draft(requests, observer, options.retries)
        for wish in (each.giver for document in documents for each in document if each.giver):
            wish.given = wish.repaired(wish.given or "")
        before = [self._carried, *[()] * (len(documents) - 1)]
        translated = [list(map(self._drafted, document)) for document in documents]
        if options.context:
            revised = zip(documents, second_pass(self.decoder, translated, observer, before), before, strict=True)
            translated = [self.harmonised([each.request for each in own], *passes) for own, *passes in revised]
        cases: list[Case] = []
        for document, done, found in zip(documents, before, translated, strict=True):
            for (sentence, calmed, request, giver), passes in zip(document, found, strict=True):
                if giver is None:
                    cases.append(Case(sentence, calmed, request, passes, done))
                done = [*done, passes][-window:] if window else ()
            self._carried = done
        return cases

    def _drafted(self, each: _Prepared) -> Passes:
        request = each.request
        if each.given is not None:
            text = each.given
            for stand_in, original in request.masked.hidden.items():
                text = text.replace(original, stand_in)
            return Passes.drafted(request.masked.text, [Hypothesis(text, [], False)], is_settled=True)
        # Guidance changes a few words, but a second search would forget how the draft was led.
        is_settled = not self.decoder.guidance and combined(request.steers) != Steer()
        return Passes.drafted(request.masked.text, request.draft, is_settled)


def _use_last_resorts(case: Case) -> None:
    masked, hypothesis, _ = case.best
    text = hypothesis.text
    for wish in case.request.wishes:
        text = wish.last_resort(text) if any(wish.faults(text)) else text
    if text != hypothesis.text:
        case.best = Attempt(masked, *case.request.judged(hypothesis._replace(text=text), masked))
