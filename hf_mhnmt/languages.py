"""Language codes: users write `de`, and models and corpora say `de`, `deu`, `de_DE` or `deu_Latn`."""

from collections.abc import Collection
from functools import lru_cache

from langcodes import Language

from .errors import InputError


@lru_cache(maxsize=4096)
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
    """The one of the `known` codes that means `language`, in its usual script and region if there are several."""
    if language in known:
        return language
    if (wanted := _parse(language)) is None:
        return None
    same = {code: tag for code in known if (tag := _parse(code)) and tag.language == wanted.language}
    usual = wanted.maximize()

    def distance(code: str) -> tuple[bool, ...]:
        found = same[code].maximize()
        return same[code] != wanted, found.script != usual.script, found.territory != usual.territory

    return min(same, key=distance, default=None)


_CODE_PAGES = {
    "cp1250": "bs cs hr hu pl ro sk sl sq",
    "cp1251": "be bg mk ru sr uk",
    "cp1252": "af ca da de en es eu fi fr ga gl id is it ms nb nl nn no pt sv sw",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp932": "ja",
    "cp949": "ko",
}


def windows_code_page(languages: Collection[str]) -> str | None:
    """The legacy encoding in which Windows saves these languages, if they agree on one. English fits them all."""
    others = {tag.language if (tag := _parse(code)) else code for code in languages} - {"en"} or {"en"}
    return next((page for page, written in _CODE_PAGES.items() if others <= set(written.split())), None)
