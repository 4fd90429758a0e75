"""The sentence codec as the package uses it, with the language tables that a checkpoint's own code cannot rely on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from babel import Locale

from ..errors import InputError
from ..languages import asks_other_script, base_language, find_language, is_variety, single_language
from ..models.graph.parses import ParseError
from ..portable.sentence_codec import SentenceCodec
from .letters.repair import LetterRepair
from .letters.spelling import UNKNOWN
from .letters.unknown import added_letters, lacking, marked_text, unknown_id

_PRIVATE_USE = "\U000f0000"


class Codec(SentenceCodec):
    """Finds a language under any of its standard codes, and restores the letters that the vocabulary lacks.

    A language that the model lacks is the user's mistake.
    """

    find_language = staticmethod(find_language)
    single_language = staticmethod(single_language)
    is_variety = staticmethod(is_variety)
    asks_other_script = staticmethod(asks_other_script)

    @staticmethod
    def language_called(name: str) -> str | None:
        names = Locale("en").languages
        return next((str(code) for code in names if names[code].casefold() == name.casefold()), None)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().__init__(*args, **kwargs)
        except ValueError as error:
            raise InputError(str(error)) from None

    def source_inputs(self, sentences: Sequence[str]) -> list[dict[str, Any]]:
        try:
            return super().source_inputs(sentences)
        except ParseError as error:
            raise InputError(str(error)) from None

    def decode(self, ids: Sequence[int], clean_up_spaces: bool = False) -> str:
        """An unknown token becomes the letter that it stands for or, if that cannot be told, U+FFFD."""
        if unknown_id(self.tokenizer) not in ids:
            return self._repair(super().decode(ids, clean_up_spaces))
        text = marked_text(self.tokenizer, [token for token in ids if token not in self._forced_tokens])
        text = self.tokenizer.clean_up_tokenization(text) if clean_up_spaces else text
        return self._repair(" ".join(text.splitlines()).strip())

    def encode_targets(self, sentences: Sequence[str]) -> list[list[int]]:
        """U+FFFD, which SentencePiece would read as a space, becomes the unknown token again."""
        if any(UNKNOWN in sentence for sentence in sentences) and self._lacking([_PRIVATE_USE]):
            sentences = [sentence.replace(UNKNOWN, _PRIVATE_USE) for sentence in sentences]
        return super().encode_targets(sentences)

    @cached_property
    def _repair(self) -> LetterRepair:
        try:
            language = base_language(self.tgt_lang or "und")
        except InputError:  # a model's own code need not be a standard one
            language = "und"
        return LetterRepair(language, self._lacking)

    def _lacking(self, runs: Sequence[str]) -> list[str]:
        # A model that was given a letter only for a short training may still write the unknown token for it.
        found = {*lacking(self.tokenizer, super().encode_targets, runs), *added_letters(self.tokenizer)}
        return [run for run in runs if run in found]


class TrainingCodec(Codec):
    """For a model that is to learn the direction, and so need not have a way to be told it."""

    is_for_training = True


def set_direction(model: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str) -> None:
    """Make `model` a model of one direction, so that `generate()` and the pipeline need not be told it again."""
    codec = TrainingCodec(model.config, tokenizer, src_lang, tgt_lang)
    model.config.update(
        {"source_lang": src_lang or codec.src_lang, "target_lang": tgt_lang, "prefix": codec.prefix or None}
    )
    model.generation_config.update(**codec.generate_options)
