"""Slips of grammar that a model makes now and then, and that a rule can put right for certain."""

import regex

from .wishes.terms_in_text import mended

# A capital inside a sentence is a name's, as in Windows Me.
_UNELIDED = regex.compile(r"(?<![\w-])([jmnst]|^[JMNST])e (?!onz|oui|(?:et|ou|à|avec)\b)([aeiouéèêàâîôœ]\w*)")
# One plain clause, whose end is sure. Only these beginnings are looked up, so that most text needs no dictionary.
_WHOLE_IMPERATIVE = regex.compile(
    r"((Ab|An|Auf|Aus|Ein|Her|Hin|Hoch|Mit|Nach|Vor|Weiter|Zu)\p{Ll}+n) Sie(?: (?!(?:und|oder|(?i:\2))\b)[\w-]+)*[.!]?"
)


def without_slips(translation: str, source: str, language: str) -> str:
    """Such as "me envoyer" and "Abmelden Sie sich". Words that are quoted from the source stay."""
    if language == "fr":
        return _UNELIDED.sub(lambda match: match[0] if match[0] in source else f"{match[1]}'{match[2]}", translation)
    if language == "de" and (match := _WHOLE_IMPERATIVE.fullmatch(translation)):
        return mended(match[1], match[1].lower(), translation, language)
    return translation
