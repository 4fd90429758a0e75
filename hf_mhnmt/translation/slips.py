"""Slips of grammar that a model makes now and then, and that a rule can put right for certain."""

import regex

from .wishes.terms_in_text import mended

_UNELIDED = regex.compile(r"(?<![\w-])((?i:[jmnst]))e (?!onz|oui)([aeiouéèêàâîôœ]\w*)")
# Only these beginnings are looked up, so that most text needs no dictionary.
_WHOLE_IMPERATIVE = regex.compile(r"(?:Ab|An|Auf|Aus|Ein|Her|Hin|Hoch|Mit|Nach|Vor|Weiter|Zu)\p{Ll}+n(?= Sie\b)")


def without_slips(translation: str, source: str, language: str) -> str:
    """Such as "me envoyer" and "Abmelden Sie sich". Words that are quoted from the source stay."""
    if language == "fr":
        return _UNELIDED.sub(lambda match: match[0] if match[0] in source else f"{match[1]}'{match[2]}", translation)
    if language == "de" and (verb := _WHOLE_IMPERATIVE.match(translation)):
        return mended(verb[0], verb[0].lower(), translation, language)
    return translation
