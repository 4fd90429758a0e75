"""The sentence codec as the package uses it, with the language tables that a checkpoint's own code cannot rely on."""

from collections.abc import Sequence
from typing import Any

from babel import Locale

from ..errors import InputError
from ..languages import asks_other_script, base_language, find_language, is_variety, single_language
from ..models.graph.parses import ParseError
from ..portable.prefixes import tokenised_prefixes
from ..portable.sentence_codec import SentenceCodec
from ..portable.sentence_decoder import DEFAULT_BEAMS


class Codec(SentenceCodec):
    """Finds a language under any of its standard codes.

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

    @property
    def written_language(self) -> str:
        try:
            return base_language(self.tgt_lang or "und")
        except InputError:  # a model's own code need not be a standard one
            return "und"


class TrainingCodec(Codec):
    """For a model that is to learn the direction, and so need not have a way to be told it."""

    is_for_training = True


def set_direction(model: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str) -> None:
    """Make `model` a model of one direction, so that `generate()` and the pipeline need not be told it again."""
    codec = TrainingCodec(model.config, tokenizer, src_lang, tgt_lang)
    model.config.update(
        {"source_lang": src_lang or codec.src_lang, "target_lang": tgt_lang, "prefix": codec.prefix or None}
    )
    prepare_generate(model, codec)


def prepare_generate(model: Any, codec: SentenceCodec) -> None:
    """Store what `generate()` needs to search as the pipeline does: the prefix as tokens, language and beams."""
    model.config.prefix_ids = tokenised_prefixes(model.config, codec) if model.config.prefix else None
    beams = model.generation_config.num_beams or 1
    model.generation_config.update(**{"num_beams": beams if beams > 1 else DEFAULT_BEAMS} | codec.generate_options)
