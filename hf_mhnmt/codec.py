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
