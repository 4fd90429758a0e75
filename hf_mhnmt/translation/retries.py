"""Try the sentences that fail a check in other ways."""

from typing import NamedTuple

import regex

from ..portable.masking import Masked, Wording, mask
from ..portable.sentence_decoder import Hypothesis, SentenceDecoder
from ..portable.two_pass import Observer, Passes, second_pass
from ..prose.literals import is_symbol
from ..prose.spans import Span, pieces_that_fit
from .cases import Case, is_readable
from .checks import (
    DOUBTFUL,
    INVENTED,
    LOOP,
    MOST_KEY_WORDS,
    SAME_HEADING,
    SUSPECT,
    UNTRANSLATED,
    Omission,
    is_unrelated,
    key_words,
    may_have_drifted,
    says_much_the_same,
)
from .searches import Searches
from .wishes.steering import Steering
from .wishes.wish import combined

LONGEST_HALF = 150  # characters; a half that is longer is halved again
LONGEST_MEANING = 2  # words

_DOTTED_INITIALS = regex.compile(r"\b(?:\p{Lu}\.){2,}(?!$)")
_DOUBLE_QUOTE = regex.compile(r'"|[«„]\s*|\s*»|[“”]|(?<!\S),,')


class Retry(NamedTuple):
    wording: Wording
    other_search: bool = False
    in_halves: bool = False
    as_quotation: bool = False  # which, like a dash, keeps a model from reciting text that it knows by heart


# In the order in which they are tried. One that would ask the model the same thing again is passed over.
RETRIES = (
    Retry(Wording(as_speech=True)),
    Retry(Wording(), as_quotation=True),
    Retry(Wording("codes", tidy=True)),
    Retry(Wording("numbers", tidy=True)),
    Retry(Wording(), other_search=True),
    Retry(Wording(), in_halves=True),
    Retry(Wording(tidy=True, drops_literals=True)),
)


class Retrier:
    def __init__(self, searches: Searches, steering: Steering) -> None:
        self.searches, self.steering = searches, steering
        self.decoder, self.vocabulary = searches.decoder, searches.vocabulary

    def __call__(self, cases: list[Case]) -> None:
        """Replace each case's `best` if a retry has fewer faults."""
        self._check_meaning(cases)
        for retry in RETRIES:
            self._retry(list(filter(self._is_worth_retrying, cases)), retry)

    def _check_meaning(self, cases: list[Case]) -> None:
        """A model may write something fluent that has nothing to do with the source, and do so again when retried.

        The key words of the sentences at risk are translated alone: the longest first, which clears most of them.
        """
        if not self.vocabulary.has_token_for("-"):  # the words follow a dash, so the answers would be noise
            return
        lost = [case for case in cases if {INVENTED, LOOP, UNTRANSLATED} & {*case.best.faults}]
        suspects = [
            case for case in cases if not case.best.faults and may_have_drifted(case.masked, case.best.hypothesis.text)
        ]
        meanings: dict[str, str] = {}
        for count in (1, MOST_KEY_WORDS):
            words = (
                word for case in lost + suspects for word in key_words(case.masked)[:count] if word not in meanings
            )
            if new := list(dict.fromkeys(words)):
                examples = self.decoder.codec.source_inputs([f"- {word}" for word in new])
                found = self.searches.for_words(examples, Observer().advance)
                meanings |= {word: _as_word(best) for word, (best, *_) in zip(new, found, strict=True)}
            for case in lost + suspects:
                case.expected = [each for word in key_words(case.masked) for each in (word, meanings.get(word, ""))]
            suspects = [case for case in suspects if is_unrelated(case.best.hypothesis.text, case.expected)]
        for case in lost + suspects:
            # A model that answers single words with whole sentences is no witness to what they mean.
            known = [bool(meanings.get(word)) for word in key_words(case.masked)]
            if not any(known):
                case.expected = ()
            elif not case.best.faults and 2 * sum(known) >= len(known):
                case.best.faults.append(SUSPECT)

    def _is_worth_retrying(self, case: Case) -> bool:
        """Not if it was the user who cut it short, and not for a wish, which has had its own remedies."""
        attempt = case.best
        if not attempt.faults:
            return False
        was_cut = "eos_token_id" in self.decoder.options or (
            self.decoder.stated_limit and attempt.hypothesis.unfinished
        )
        remedied = {fault for fault in case.request.unmet(attempt.hypothesis.text) if not isinstance(fault, Omission)}
        return bool({*attempt.faults} - remedied) and not was_cut

    def _retry(self, cases: list[Case], retry: Retry) -> None:
        asked = []
        for case in cases:
            # T5 copies a sentence that has "U.S." in it, and translates one that has "US".
            text = _DOTTED_INITIALS.sub(lambda initials: initials[0].replace(".", ""), case.calmed.text)
            masked = mask(text, case.sentence.literals, self.vocabulary, retry.wording)
            texts = _halves(masked.text) if retry.in_halves else (masked.text,)
            if retry.as_quotation and not _DOUBLE_QUOTE.search(text):
                texts = (f'"{masked.text}"',)
            if (
                (retry.other_search, texts) not in case.asked
                and is_readable(masked)
                and all(map(self.searches.fits, texts))
            ):
                case.asked.add((retry.other_search, texts))
                asked.append((case, masked, texts))
        if not asked:
            return
        decoder = self.searches.other if retry.other_search else self.decoder
        steered = [(text, combined(case.request.steers)) for case, _, texts in asked for text in texts]
        drafts = iter(self.steering.translate(steered, Observer(), decoder))
        documents = [[Passes.drafted(text, next(drafts)) for text in texts] for *_, texts in asked]
        if self.searches.options.context:
            documents = self._in_context(decoder, [(case, masked) for case, masked, _ in asked], documents)
        for (case, masked, texts), pieces in zip(asked, documents, strict=True):
            attempt = case.attempt(masked, pieces)
            if texts != (masked.text,) and retry.as_quotation:
                unquoted = _DOUBLE_QUOTE.sub("", attempt.hypothesis.text)
                (ids,) = decoder.codec.encode_targets([unquoted])
                attempt = attempt._replace(hypothesis=attempt.hypothesis._replace(text=unquoted, ids=ids))
            # An emoji is right wherever it stands.
            if retry.wording.drops_literals and all(is_symbol(case.sentence.shown(t)) for t in masked.hidden.values()):
                attempt = case.attempt(masked._replace(hidden={}), pieces)._replace(masked=masked)
            # Another wording of the source is no better than a copy of the first.
            is_copy = attempt.hypothesis.text == masked.text and {UNTRANSLATED, SAME_HEADING} & {*case.best.faults}
            is_void = is_copy or attempt.hypothesis.unfinished or is_unrelated(attempt.hypothesis.text, case.expected)
            if attempt.weight < case.best.weight and not is_void:
                case.best = attempt
            elif case.best.faults == [SUSPECT]:  # a second wording may clear it
                agrees = says_much_the_same(attempt.hypothesis.text, case.best.hypothesis.text)
                case.best = case.best._replace(faults=[] if agrees else [DOUBTFUL])

    def _in_context(
        self, decoder: SentenceDecoder, asked: list[tuple[Case, Masked]], documents: list[list[Passes]]
    ) -> list[list[Passes]]:
        """Guidance mends no fault, so it is spared the drafts that are worse. What came earlier is settled."""
        for (case, masked), pieces in zip(asked, documents, strict=True):
            if decoder.guidance and case.attempt(masked, pieces).weight > case.best.weight:
                pieces[:] = [piece._replace(is_settled=True) for piece in pieces]
        before = [[each.as_it_ended() for each in case.earlier] for case, _ in asked]
        return second_pass(decoder, documents, Observer(), before)


def _halves(text: str) -> tuple[str, ...]:
    if text.count(" ") < 5:
        return (text,)
    return tuple(
        span.of(text)
        for span in pieces_that_fit(text, Span(0, len(text)), lambda piece: len(piece) < min(len(text), LONGEST_HALF))
    )


def _as_word(found: Hypothesis) -> str:
    """The translation of a single word, or nothing if it is too long to be one."""
    return "" if found.unfinished or len(found.text.lstrip("- ").split()) > LONGEST_MEANING else found.text
