"""The decoders that one job uses. All but the first are built when they are needed."""

from collections.abc import Callable
from functools import cache, cached_property

from ..errors import InputError
from ..languages import base_language
from ..portable.masking import Wording, mask
from ..portable.options import Options
from ..portable.sentence_decoder import SentenceDecoder, position_limit
from ..portable.vocabulary import MAX_SENTENCE_TOKENS, Vocabulary

LONGEST_WORD_TOKENS = 10


class Searches:
    def __init__(self, build_decoder: Callable[[Options], SentenceDecoder], options: Options) -> None:
        self._build, self.options = build_decoder, options
        self.decoder = build_decoder(options)
        self.vocabulary = Vocabulary(self.decoder.codec)
        self.languages = plain_language(self.decoder.codec.src_lang), plain_language(self.decoder.codec.tgt_lang)
        self.wider = cache(self._wider)
        self._most_tokens = min(MAX_SENTENCE_TOKENS, position_limit(self.decoder.model) // 2)

    def fits(self, sentence: str) -> bool:
        """Whether the model can be given this at once."""
        if len(sentence) < self._most_tokens and sentence.isascii() and not self.vocabulary.lacking(sentence):
            return True
        return self.vocabulary.length(mask(sentence, {}, self.vocabulary, Wording()).text) <= self._most_tokens

    @cached_property
    def other(self) -> SentenceDecoder:
        beams = 1 if self.decoder.options["num_beams"] > 1 else 4
        return self._build(self.options.updated(num_beams=beams, num_return_sequences=1, no_repeat_ngram_size=4))

    @cached_property
    def greedy(self) -> SentenceDecoder:
        return self._build(self.options.updated(num_beams=1, num_return_sequences=1))

    @cached_property
    def for_words(self) -> SentenceDecoder:
        return self._build(
            self.options.updated(num_beams=1, num_return_sequences=1, max_new_tokens=LONGEST_WORD_TOKENS)
        )

    def _wider(self, hypotheses: int) -> SentenceDecoder:
        return self._build(self.options.updated(num_beams=hypotheses, num_return_sequences=hypotheses))


def plain_language(code: str | None) -> str:
    """The language of a model's own code, which need not be a standard one."""
    try:
        return base_language(code or "en")
    except InputError:
        return "en"
