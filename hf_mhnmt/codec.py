"""The sentence codec as the package uses it, with the language tables that a checkpoint's own code cannot rely on."""

from typing import Any

from .errors import InputError
from .languages import find_language
from .models.sentence_codec import SentenceCodec


class Codec(SentenceCodec):
    """Finds a language under any of its standard codes, and treats an unknown one as the user's mistake."""

    find_language = staticmethod(find_language)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().__init__(*args, **kwargs)
        except ValueError as error:
            raise InputError(str(error)) from None


def set_direction(model: Any, tokenizer: Any, src_lang: str | None, tgt_lang: str) -> None:
    """Make `model` a model of one direction, so that `generate()` and the pipeline need not be told it again."""
    codec = Codec(model.config, tokenizer, src_lang, tgt_lang)
    model.config.update(
        {"source_lang": src_lang or codec.src_lang, "target_lang": tgt_lang, "prefix": codec.prefix or None}
    )
    model.generation_config.update(**codec.generate_options)
