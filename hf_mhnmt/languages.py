"""Language codes: users write `de`, and models and corpora say `de`, `deu`, `de_DE` or `deu_Latn`."""

from collections.abc import Collection

from langcodes import Language

from .errors import InputError


def _parse(code: str) -> Language | None:
    try:
        return Language.get(code.removesuffix("_XX")).prefer_macrolanguage()  # XX is mBART's "no region"
    except ValueError:
        return None


def base_language(code: str) -> str:
    """`de` for `de`, `DE`, `de-AT` or `deu_Latn`."""
    language = _parse(code)
    if language is None or not language.language or not Language.make(language.language).is_valid():
        raise InputError(f"{code!r} is not a language code. Use an ISO 639 code such as en, de or fr.")
    return language.language


def find_language(language: str, known: Collection[str]) -> str | None:
    """The one of the `known` codes that means `language`, in its usual script if there are several."""
    if language in known:
        return language
    if (wanted := _parse(language)) is None:
        return None
    same = {code: tag for code in known if (tag := _parse(code)) and tag.language == wanted.language}
    script = wanted.maximize().script
    return min(same, key=lambda code: same[code].maximize().script != script, default=None)
