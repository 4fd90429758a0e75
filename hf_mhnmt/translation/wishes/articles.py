"""The article before a German or French noun: the genders that it allows, and what it would be in the others."""

from collections.abc import Iterator

import regex

# By case, the singular endings of an article and its adjective with their genders. Nominative and accusative are one.
_DEFINITE = ("der-e-m den-en-m die-e-f das-e-n", "dem-en-mn der-en-f", "des-en-mn der-en-f")
_LIKE_DIESER = ("er-e-m en-en-m e-e-f es-e-n", "em-en-mn er-en-f", "es-en-mn er-en-f")
_LIKE_EIN = ("-er-m en-en-m e-e-f -es-n", "em-en-mn er-en-f", "es-en-mn er-en-f")
_STEMS = {"": _DEFINITE, **dict.fromkeys(("dies", "jed", "welch"), _LIKE_DIESER)}
_STEMS |= dict.fromkeys(("ein", "kein", "mein", "dein", "sein", "ihr", "unser"), _LIKE_EIN)
_GERMAN = rf"\b(?P<article>(?i:de[mnrs]|die|das|(?P<stem>{'|'.join(filter(None, _STEMS))})(?:e[mnrs]?)?))"
_GERMAN += r"(?P<adjectives>(?: \p{Ll}+(?P<ending>e[mnrs]?)){0,2}) "

# Before a masculine noun, a feminine one, and any that begins with a vowel.
_FRENCH = [each.split(",") for each in ("du,de la,de l'", "au,à la,à l'", "le,la,l'", "ce,cette,cet")]
_FRENCH += [each.split(",") for each in ("un,une", "quel,quelle", "aucun,aucune", "mon,ma", "ton,ta", "son,sa")]
_FRENCH_GENDERS = {
    **dict.fromkeys(("le", "un", "du", "au", "ce", "cet", "quel", "aucun"), "m"),
    **dict.fromkeys(("la", "une", "cette", "quelle", "aucune", "ma", "ta", "sa"), "f"),
}


def genders(noun: str, text: str, language: str) -> set[str]:
    """Those of m, f and n that the words before `noun` allow."""
    if language == "fr":
        match = regex.search(
            rf"(?r)\b(?i:({'|'.join(_FRENCH_GENDERS)})) (?:\p{{Ll}}{{4,}} )?{regex.escape(noun)}\b", text
        )
        return set(_FRENCH_GENDERS[match[1].lower()] if match else "mfn")
    match = regex.search(rf"{_GERMAN}{regex.escape(noun)}\b", text)
    cells = [cell for case in _cases(match) for cell in case] if match else []
    fitting = (own for article, ending, own in cells if match and _is_written(match, article, ending))
    return set("".join(fitting) or "mfn")


def with_other_articles(noun: str, text: str, language: str) -> list[str]:
    """`text`, with the article before `noun` in each gender."""
    if language not in ("de", "fr"):
        return []
    return list(dict.fromkeys((_in_german if language == "de" else _in_french)(noun, text)))


def elided(word: str, text: str) -> str:
    """French `text`, with the forms that come before a vowel if `word` begins with one."""
    if not regex.match("(?i)[aeiouéèêâîôœ]", word):
        return text
    for pattern, new in (
        (r"(?i:([djlmnst]|qu)e|(l)a)", r"\1\2'"),
        (r"([Dd])u", r"\1e l'"),
        (r"au", "à l'"),
        (r"Au", "À l'"),
        (r"([MmTtSs])a", r"\1on "),
        (r"(?i:(nouve|be)au)", r"\1l "),
        (r"([Cc]e)", r"\1t "),
    ):
        text = regex.sub(rf"\b{pattern} (?={regex.escape(word)}\b)", new, text)
    return text


def _cases(match: regex.Match[str]) -> list[list[tuple[str, str, str]]]:
    """Each case that the article could have, with its articles, their adjectives' endings and their genders."""
    stem = (match["stem"] or "").lower()
    cells = ([cell.split("-") for cell in case.split()] for case in _STEMS[stem])
    cases = [[(stem + article, ending, own) for article, ending, own in case] for case in cells]
    return [case for case in cases if any(article == match["article"].lower() for article, _, _ in case)]


def _is_written(match: regex.Match[str], article: str, ending: str) -> bool:
    return article == match["article"].lower() and match["ending"] in (None, ending)


def _in_german(noun: str, text: str) -> Iterator[str]:
    if match := regex.search(rf"{_GERMAN}(?={regex.escape(noun)}\b)", text):
        for article, ending, _ in (cell for case in _cases(match) for cell in case):
            yield _replaced(match, article + regex.sub(r"e[mnrs]?\b", ending, match["adjectives"]))


def _in_french(noun: str, text: str) -> Iterator[str]:
    for articles in _FRENCH:
        if match := regex.search(rf"\b(?i:{'|'.join(articles)}) ?(?={regex.escape(noun)}\b)", text):
            yield from (elided(noun, _replaced(match, article)) for article in articles[:2])
            return


def _replaced(match: regex.Match[str], words: str) -> str:
    words = words[0].upper() + words[1:] if match[0][0].isupper() else words
    return f"{match.string[: match.start()]}{words} {match.string[match.end() :]}"
