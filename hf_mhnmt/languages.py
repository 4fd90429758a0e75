"""Language codes: users write `de`, and models and corpora say `de`, `deu`, `de_DE` or `deu_Latn`."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from langcodes import Language
from langcodes.data_dicts import MACROLANGUAGES
from langcodes.registry_parser import parse_registry

from .errors import InputError
from .prose.punctuation import punctuation

_OPUS_CODES = {"pob": "pt-BR", "jap": "ja"}  # they are in no standard
_SWISS_LETTERS = str.maketrans({"ß": "ss", "ẞ": "SS"})


@lru_cache(maxsize=4096)
def _parse(code: str) -> Language | None:
    code = _OPUS_CODES.get(code, code).removesuffix("_XX")  # XX is mBART's "no region"
    try:
        return Language.get(code).prefer_macrolanguage()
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
    meant = {"no", "nb"} if wanted.language in ("no", "nb") else {wanted.language}  # Norwegian is mostly Bokmål
    same = {code: tag for code in known if (tag := _parse(code)) and tag.language in meant}
    usual = wanted.maximize()

    def distance(code: str) -> tuple[bool, ...]:
        tag, found = same[code], same[code].maximize()
        return (
            found.script != usual.script,
            tag.language != wanted.language,
            tag.territory != wanted.territory,
            tag.territory is not None,
            found.territory != usual.territory,
            tag.script is None,  # beside `cmn_Hans`, a bare `cmn` is text in either script
            tag != wanted,
        )

    return min(same, key=distance, default=None)


def standard_tag(code: str) -> str:
    """`de` for `deu_Latn`, `pt-BR` for `pt_br` or `pob`, and `zh-Hant` for `cmn_Hant`."""
    base_language(code)
    return str((_parse(code) or Language.make()).simplify_script())


def single_language(code: str) -> str | None:
    """The standard tag of a model's code, unless that names a group (`roa`, `mul`, `ROMANCE`) or nothing."""
    try:
        language = base_language(code)
    except InputError:
        return None
    return standard_tag(code) if len(language) == 2 or language not in _groups() else None


@cache
def _groups() -> set[str]:
    return {entry["Subtag"] for entry in parse_registry() if entry.get("Scope") in ("collection", "special")}


def is_variety(language: str, of: str) -> bool:
    """Whether `language` belongs to the macrolanguage `of`, as `yue` does to `zh`."""
    member, whole = _parse(language), _parse(of)
    return bool(member and whole and MACROLANGUAGES.get(member.language or "") == (whole.language or ""))


def asks_other_script(language: str, code: str) -> bool:
    """Whether `language` names a script, itself or by its region, that is not the one of `code`."""
    wanted, found = _parse(language), _parse(code)
    if not (wanted and found and (wanted.script or wanted.territory)):
        return False
    return wanted.maximize().script != found.maximize().script


def punctuation_of(language: str) -> tuple[str, str]:
    """Its outer and inner quotation marks, and the signs that it sets off with a no-break space."""
    tag = (_parse(language) or Language.make()).maximize()
    return punctuation(tag.language, [tag.territory, tag.script])


def in_regional_spelling(text: str, language: str | None, source: str) -> str:
    """Switzerland and Liechtenstein write ss for ß. A word that is in the `source` too is a name, and stays."""
    tag = _parse(language or "und")
    if not (tag and tag.language == "de" and tag.territory in ("CH", "LI")):
        return text
    names = set(re.findall(r"\w+", source))
    return re.sub(r"\w+", lambda word: word[0] if word[0] in names else word[0].translate(_SWISS_LETTERS), text)
