"""Translate a chunk of sentences, check each, and try those that fail in other ways."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex

from ..documents.literals import is_symbol
from ..documents.sentences import Span, has_words, pieces_that_fit
from ..documents.splicing import Rendering, Sentence
from ..errors import InputError
from ..languages import base_language, in_regional_spelling, punctuation_of
from ..portable.options import Options
from ..portable.sentence_decoder import Hypothesis, SentenceDecoder, position_limit
from ..portable.sentence_translator import SentenceResult
from ..portable.two_pass import Observer, Passes, two_passes
from ..portable.typography import NO_BREAK_SPACE, Typography, open_quotations, typeset
from .capitals import Calmed, calm
from .checks import (
    DOUBTFUL,
    INVENTED,
    LOOP,
    MOST_KEY_WORDS,
    NOTHING,
    SAME_HEADING,
    SUSPECT,
    UNREADABLE,
    UNTRANSLATED,
    Fault,
    faults,
    is_unrelated,
    key_words,
    may_have_drifted,
    says_much_the_same,
)
from .masking import Masked, Wording, mask
from .vocabulary import Vocabulary

# Sentence-level models skip clauses of inputs much longer than those that they were trained on.
MAX_SENTENCE_TOKENS = 100
LONGEST_WORD_TOKENS = 10
LONGEST_HALF = 150  # characters; a half that is longer is halved again
LONGEST_MEANING = 2  # words
LONGEST_NAME = 24  # letters; unreadable text that is longer is a sentence, and gets a warning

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
    Retry(Wording("numbers", tidy=True, hides_numbers=True)),
    Retry(Wording(), other_search=True),
    Retry(Wording(), in_halves=True),
    Retry(Wording(tidy=True, drops_literals=True)),
)


class Attempt(NamedTuple):
    masked: Masked
    hypothesis: Hypothesis
    faults: list[Fault]

    @property
    def weight(self) -> int:
        return sum(fault.weight for fault in self.faults)


class Outcome(NamedTuple):
    """`renderings` are best first, and `hypotheses` likewise. A sentence that the model was not shown has none."""

    sentence: Sentence
    renderings: list[Rendering]
    hypotheses: list[Hypothesis]
    result: SentenceResult


@dataclass
class _Case:
    """A sentence that the model is shown."""

    sentence: Sentence
    calmed: Calmed
    masked: Masked
    passes: Passes
    earlier: Sequence[Passes]
    best: Attempt
    asked: set[tuple[bool, tuple[str, ...]]]
    expected: Sequence[str] = ()  # words, of which a retry must have one


class ChunkTranslator:
    def __init__(self, build_decoder: Callable[[Options], SentenceDecoder], options: Options) -> None:
        self.build_decoder, self.options = build_decoder, options
        self.decoder = build_decoder(options)
        self.vocabulary = Vocabulary(self.decoder.codec)
        self.languages = plain_language(self.decoder.codec.src_lang), plain_language(self.decoder.codec.tgt_lang)
        self._most_tokens = min(MAX_SENTENCE_TOKENS, position_limit(self.decoder.model) // 2)
        self._carried: Sequence[Passes] = ()
        target = self.decoder.codec.tgt_lang
        self._typography = Typography(*punctuation_of(target)) if target else None
        self._open_quotations = 0

    def fits(self, sentence: str) -> bool:
        """Whether the model can be given this at once."""
        if len(sentence) < self._most_tokens and sentence.isascii() and not self.vocabulary.lacking(sentence):
            return True
        return self.vocabulary.length(mask(sentence, {}, self.vocabulary, Wording()).text) <= self._most_tokens

    @cached_property
    def _other_search(self) -> SentenceDecoder:
        beams = 1 if self.decoder.options["num_beams"] > 1 else 4
        return self.build_decoder(self.options.updated(num_beams=beams, num_return_sequences=1, no_repeat_ngram_size=4))

    @cached_property
    def _greedy(self) -> SentenceDecoder:
        return self.build_decoder(self.options.updated(num_beams=1, num_return_sequences=1))

    @cached_property
    def _word_search(self) -> SentenceDecoder:
        return self.build_decoder(
            self.options.updated(num_beams=1, num_return_sequences=1, max_new_tokens=LONGEST_WORD_TOKENS)
        )

    def __call__(self, documents: Sequence[Sequence[Sentence]], observer: Observer) -> list[list[Outcome]]:
        """The first document goes on from the last one of the previous call."""
        prepared = [[self._prepare(sentence) for sentence in document] for document in documents]
        shown = [[each for each in document if _is_readable(each[-1])] for document in prepared]
        before = [self._carried, *[()] * (len(documents) - 1)]
        texts = [[masked.text for *_, masked in document] for document in shown]
        cases: dict[int, _Case] = {}
        for document, done, found in zip(
            shown, before, two_passes(self.decoder, texts, self.options.context, observer, before), strict=True
        ):
            for (sentence, calmed, masked), passes in zip(document, found, strict=True):
                best = self._better_pass(masked, [passes])
                cases[id(sentence)] = _Case(sentence, calmed, masked, passes, done, best, {(False, (masked.text,))})
                done = [*done, passes][-self.decoder.window :] if self.decoder.window else ()
            self._carried = done

        # A model that looks its parses up in files can be asked only the sentences that are there.
        open_cases = [] if getattr(self.decoder.model.config, "parses", None) else list(cases.values())
        if self.options.retries:
            self._check_meaning(open_cases)
            for retry in RETRIES:
                self._retry([case for case in open_cases if self._is_worth_retrying(case.best)], retry)
        glosses = self._glosses(
            [text for case in open_cases for text in (*case.sentence.phrases, *case.calmed.phrases())]
        )

        def outcome(sentence: Sentence) -> Outcome:
            # A quotation that goes on in the next paragraph is opened there again.
            depth = 0 if sentence.starts_passage else self._open_quotations
            self._open_quotations = open_quotations(sentence.text, depth)
            case = cases.get(id(sentence))
            return self._outcome(case, glosses, depth) if case else self._copied(sentence)

        return [list(map(outcome, document)) for document in documents]

    def _prepare(self, sentence: Sentence) -> tuple[Sentence, Calmed, Masked]:
        calmed = calm(sentence.text, self.vocabulary)
        return sentence, calmed, mask(calmed.text, sentence.literals, self.vocabulary, Wording())

    def _better_pass(self, masked: Masked, pieces: Sequence[Passes]) -> Attempt:
        """The revision, unless the draft has fewer faults."""
        final, draft = _joined([p.final[0] for p in pieces]), _joined([p.draft[0] for p in pieces])
        attempt = Attempt(masked, final, list(faults(masked, final, self.languages)))
        if not attempt.faults:
            return attempt
        return min(attempt, Attempt(masked, draft, list(faults(masked, draft, self.languages))), key=lambda a: a.weight)

    def _check_meaning(self, cases: list[_Case]) -> None:
        """A model may write something fluent that has nothing to do with the source, and do so again when retried.

        The key words of the sentences at risk are translated alone, a word a turn, until one is found in the output.
        """
        if not self.vocabulary.has_token_for("-"):  # the words follow a dash, so the answers would be noise
            return
        lost = [case for case in cases if {INVENTED, LOOP, UNTRANSLATED} & {*case.best.faults}]
        suspects = [
            case for case in cases if not case.best.faults and may_have_drifted(case.masked, case.best.hypothesis.text)
        ]
        meanings: dict[str, str] = {}
        for turn in range(1, MOST_KEY_WORDS + 1):
            words = (word for case in lost + suspects for word in key_words(case.masked)[:turn] if word not in meanings)
            if new := list(dict.fromkeys(words)):
                examples = self.decoder.codec.source_inputs([f"- {word}" for word in new])
                found = self._word_search(examples, Observer().advance)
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

    def _is_worth_retrying(self, attempt: Attempt) -> bool:
        """Not if it was the user who cut it short."""
        was_cut = "eos_token_id" in self.decoder.options or (
            self.decoder.stated_limit and attempt.hypothesis.unfinished
        )
        return bool(attempt.faults) and not was_cut

    def _retry(self, cases: list[_Case], retry: Retry) -> None:
        asked = []
        for case in cases:
            # T5 copies a sentence that has "U.S." in it, and translates one that has "US".
            text = _DOTTED_INITIALS.sub(lambda initials: initials[0].replace(".", ""), case.calmed.text)
            masked = mask(text, case.sentence.literals, self.vocabulary, retry.wording)
            texts = _halves(masked.text) if retry.in_halves else (masked.text,)
            if retry.as_quotation and not _DOUBLE_QUOTE.search(text):
                texts = (f'"{masked.text}"',)
            if (retry.other_search, texts) not in case.asked and _is_readable(masked) and all(map(self.fits, texts)):
                case.asked.add((retry.other_search, texts))
                asked.append((case, masked, texts))
        if not asked:
            return
        decoder = self._other_search if retry.other_search else self.decoder
        documents, before = [texts for *_, texts in asked], [case.earlier for case, *_ in asked]
        for (case, masked, texts), pieces in zip(
            asked, two_passes(decoder, documents, self.options.context, Observer(), before), strict=True
        ):
            attempt = self._better_pass(masked, pieces)
            if texts != (masked.text,) and retry.as_quotation:
                unquoted = _DOUBLE_QUOTE.sub("", attempt.hypothesis.text)
                (ids,) = decoder.codec.encode_targets([unquoted])
                attempt = attempt._replace(hypothesis=attempt.hypothesis._replace(text=unquoted, ids=ids))
            # An emoji is right wherever it stands.
            if retry.wording.drops_literals and all(is_symbol(case.sentence.shown(t)) for t in masked.hidden.values()):
                attempt = self._better_pass(masked._replace(hidden={}), pieces)._replace(masked=masked)
            # Another wording of the source is no better than a copy of the first.
            is_copy = attempt.hypothesis.text == masked.text and {UNTRANSLATED, SAME_HEADING} & {*case.best.faults}
            is_void = is_copy or attempt.hypothesis.unfinished or is_unrelated(attempt.hypothesis.text, case.expected)
            if attempt.weight < case.best.weight and not is_void:
                case.best = attempt
            elif case.best.faults == [SUSPECT]:  # a second wording may clear it
                agrees = says_much_the_same(attempt.hypothesis.text, case.best.hypothesis.text)
                case.best = case.best._replace(faults=[] if agrees else [DOUBTFUL])

    def _glosses(self, phrases: list[str]) -> dict[str, str]:
        masks = {text: mask(calm(text, self.vocabulary).text, {}, self.vocabulary, Wording()) for text in phrases}
        masks = {text: masked for text, masked in masks.items() if _is_readable(masked)}
        if not masks:
            return {}
        found = self._greedy(
            self.decoder.codec.source_inputs([masked.text for masked in masks.values()]), Observer().advance
        )
        return {text: self._unmasked(masks[text], best) for text, (best, *_) in zip(masks, found, strict=True)}

    def _unmasked(self, masked: Masked, hypothesis: Hypothesis) -> str:
        """The spelling changes first, so that the literals keep theirs."""
        return masked.restore(in_regional_spelling(hypothesis.text, self.decoder.codec.tgt_lang, masked.text))

    def _typeset(self, text: str, sentence: Sentence, depth: int) -> str:
        if not (self._typography and sentence.typeset):
            return text
        text = typeset(text, sentence.text, self._typography, depth)
        for token, literal in sentence.literals.items():
            if "://" in literal or literal.startswith("www."):  # programs that find links read on to a plain space
                text = text.replace(token + NO_BREAK_SPACE, token + " ")
        return text

    def _outcome(self, case: _Case, glosses: Mapping[str, str], depth: int) -> Outcome:
        sentence, (masked, best, found) = case.sentence, case.best
        found = [INVENTED] if INVENTED in found else found
        own = {text: glosses[text] for text in sentence.phrases if text in glosses}

        def restored(masked: Masked, hypothesis: Hypothesis) -> str:
            if not masked.without_stand_ins(hypothesis.text).strip():
                return sentence.text
            return self._typeset(case.calmed.restore(self._unmasked(masked, hypothesis), glosses), sentence, depth)

        others = case.passes.final[1:]
        texts = [
            sentence.text if {NOTHING, INVENTED} & {*found} else restored(masked, best),
            *(restored(case.masked, h) for h in others),
        ]
        source, draft = sentence.shown(sentence.text), sentence.shown(restored(case.masked, case.passes.draft[0]))
        warnings = [sentence.shown(fault.message) for fault in found if fault.message]
        modelled = case.masked.text, case.passes.draft[0].text, case.passes.final[0].text
        result = SentenceResult(source, draft, sentence.shown(texts[0]), warnings, sentence.offset, modelled)
        return Outcome(sentence, [Rendering(text, own) for text in texts], [best, *others], result)

    def _copied(self, sentence: Sentence) -> Outcome:
        text, warnings = sentence.shown(sentence.text), [UNREADABLE.message] * (_letters(sentence.text) > LONGEST_NAME)
        result = SentenceResult(text, text, text, warnings, sentence.offset)
        return Outcome(sentence, [Rendering(sentence.text, {})] * self.decoder.hypothesis_count, [], result)


def plain_language(code: str | None) -> str:
    """The language of a model's own code, which need not be a standard one."""
    try:
        return base_language(code or "en")
    except InputError:
        return "en"


def _is_readable(masked: Masked) -> bool:
    """Not if it is all in another script, of which a vocabulary may have the odd letter."""
    left = masked.without_stand_ins(masked.text)
    return has_words(left) and (
        len(masked.hidden) < 4 or _letters("".join(masked.hidden.values())) < 4 * _letters(left)
    )


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _joined(hypotheses: Sequence[Hypothesis]) -> Hypothesis:
    texts, ids, unfinished = zip(*((each.text, each.ids, each.unfinished) for each in hypotheses), strict=True)
    return Hypothesis(" ".join(texts), [id_ for each in ids for id_ in each], any(unfinished))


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
