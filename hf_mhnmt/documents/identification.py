"""Which language a text is in, as Compact Language Detector 2 sees it."""

from collections.abc import Iterator
from functools import cache

import pycld2
import regex
from babel import Locale

from ..errors import InputError
from ..languages import base_language, find_language
from .files import SourceFile
from .parts import Conversion
from .splicing import Sentence, Splitter, splices

LEAST_BYTES = 20  # of words, in UTF-8, in which a script that needs fewer letters has longer ones
LEAST_BYTES_TO_OBJECT = 40
LEAST_PERCENT = 90
SAMPLE = 20_000  # characters of a file's prose

_NO_TEXT = regex.compile(r"[\p{Cc}\p{Cs}\p{Co}\p{Cn}]")  # the detector refuses some of these
# The names with an X are of scripts, and of jokes such as Pig Latin.
_CODES = {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES and not name.startswith("X_")}


def shares(text: str, expected: str, least_bytes: int = LEAST_BYTES) -> dict[str, int]:
    """The percentage in each of up to three languages. A short or doubtful text has none.

    The detector leans towards the `expected` language. If it does not know that one, it is trusted with no other.
    """
    if not (hint := _own_code(expected)):
        return {}
    is_sure, size, found = pycld2.detect(
        _NO_TEXT.sub(" ", text), isPlainText=True, hintLanguage=hint, bestEffort=not least_bytes
    )
    if not is_sure or size < least_bytes:
        return {}
    return {expected if code == hint else base_language(code): share for _, code, share, _ in found if code in _CODES}


def language_of(text: str, expected: str, least_bytes: int = LEAST_BYTES) -> str | None:
    """The language of nearly all of it."""
    found = shares(text, expected, least_bytes)
    return next((language for language, percent in found.items() if percent >= LEAST_PERCENT), None)


def guess(text: str, expected: str) -> str | None:
    """The likeliest language, even of a single word."""
    found = shares(text, expected, least_bytes=0)
    return max(found, key=found.__getitem__, default=None)


def is_same(language: str | None, other: str) -> bool:
    return bool(language and find_language(language, [other]))


def name_of(language: str) -> str:
    return Locale("en").languages.get(language, language)


def require_language(file: SourceFile, source: str, target: str | None) -> None:
    """Refuse a file that is mostly in a third language, and has next to nothing in the `source` language."""
    sample, source = "", base_language(source)
    for text in _prose(file, source):
        sample += f"{text} "
        if len(sample) > SAMPLE:
            break
    found = shares(sample, source, LEAST_BYTES_TO_OBJECT)
    main = max(found, key=found.__getitem__, default=source)
    if found.get(main, 0) > 50 and found.get(source, 0) <= 100 - LEAST_PERCENT and not is_same(main, target or source):
        raise InputError(
            f"{file.name} is in {name_of(main)}, but the model translates from {name_of(source)}. Give --from {main} "
            f"with a model for it or, to take the file as {name_of(source)} all the same, --any-language "
            "(in Python, src_lang= and any_language=True)."
        )


def _prose(file: SourceFile, language: str) -> Iterator[str]:
    for splice in splices(file.parts(Conversion(language, None)), Splitter(language)):
        yield from (each.text for each in splice.sentences if isinstance(each, Sentence))


@cache
def _own_code(language: str) -> str | None:
    return find_language(language, _CODES)
