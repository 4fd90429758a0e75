"""From a sentence's best attempt to the text that is written, with its literals, capitals and punctuation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..documents.splicing import Rendering, Sentence
from ..languages import in_regional_spelling, punctuation_of
from ..portable.masking import Masked, Wording, mask
from ..portable.sentence_decoder import Hypothesis
from ..portable.sentence_translator import SentenceResult
from ..portable.two_pass import Observer
from ..portable.typography import Typography, open_quotations, typeset
from ..prose.literals import with_links_ended
from .capitals import calm
from .cases import Case, is_readable, letters
from .checks import INVENTED, NOTHING, UNREADABLE
from .confidence import confidence
from .searches import Searches
from .slips import without_slips

LONGEST_NAME = 24  # letters; unreadable text that is longer is a sentence, and gets a warning


class Outcome(NamedTuple):
    """`renderings` are best first, and `hypotheses` likewise. A sentence that the model was not shown has none."""

    sentence: Sentence
    renderings: list[Rendering]
    hypotheses: list[Hypothesis]
    result: SentenceResult


class Finisher:
    """It must be given the sentences in order, because a quotation can span several."""

    def __init__(self, searches: Searches) -> None:
        self.searches, self.decoder, self.vocabulary = searches, searches.decoder, searches.vocabulary
        target = self.decoder.codec.tgt_lang
        self._typography = Typography(*punctuation_of(target)) if target else None
        self._open_quotations = 0

    def outcome(self, sentence: Sentence, found: Case | str | None, glosses: Mapping[str, str]) -> Outcome:
        """`found` is a string if the translation was given, and None if the model cannot read the sentence."""
        # A quotation that goes on in the next paragraph is opened there again.
        depth = 0 if sentence.starts_passage else self._open_quotations
        self._open_quotations = open_quotations(sentence.text, depth)
        if isinstance(found, Case):
            return self._translated(found, glosses, depth)
        warnings = [UNREADABLE.message] * (found is None and letters(sentence.text) > LONGEST_NAME)
        text = sentence.text if found is None else found
        shown = sentence.shown(text)
        sure = 0.0 if warnings else 1.0
        result = SentenceResult(sentence.shown(sentence.text), shown, shown, warnings, sentence.offset, None, sure)
        own = {phrase: glosses[phrase] for phrase in sentence.phrases if phrase in glosses}
        return Outcome(sentence, [Rendering(text, own, sure)] * self.decoder.hypothesis_count, [], result)

    def glosses(self, phrases: Sequence[str]) -> dict[str, str]:
        masks = {text: mask(calm(text, self.vocabulary).text, {}, self.vocabulary, Wording()) for text in phrases}
        masks = {text: masked for text, masked in masks.items() if is_readable(masked)}
        if not masks:
            return {}
        found = self.searches.greedy(
            self.decoder.codec.source_inputs([masked.text for masked in masks.values()]), Observer().advance
        )
        return {text: self._unmasked(masks[text], best) for text, (best, *_) in zip(masks, found, strict=True)}

    def _unmasked(self, masked: Masked, hypothesis: Hypothesis) -> str:
        """The spelling changes first, so that the literals keep theirs."""
        text = without_slips(hypothesis.text, masked.text, self.searches.languages[1])
        return masked.restore(in_regional_spelling(text, self.decoder.codec.tgt_lang, masked.text))

    def _typeset(self, text: str, sentence: Sentence, depth: int) -> str:
        if not (self._typography and sentence.typeset):
            return text
        return with_links_ended(typeset(text, sentence.text, self._typography, depth), sentence.literals)

    def _translated(self, case: Case, glosses: Mapping[str, str], depth: int) -> Outcome:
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
        sure = confidence(case.best, self.decoder.codec.tokenizer)
        result = SentenceResult(source, draft, sentence.shown(texts[0]), warnings, sentence.offset, modelled, sure)
        renderings = [Rendering(texts[0], own, sure), *(Rendering(text, own) for text in texts[1:])]
        return Outcome(sentence, renderings, [best, *others], result)
