"""Which words are forms of the same word. The dictionaries are simplemma's, each loaded when it is first needed."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Literal

import regex

Tense = Literal["present", "past"]

_COMPOUNDING = {"da", "de", "fi", "hu", "nb", "nl", "sv"}
_SHORTEST_PART = 3  # letters, of a compound
_LONGEST_WORD = 60
_LINKS = ("", "s", "es", "n", "en")
_ENDINGS = {"de": ("e", "em", "en", "er", "es", "n", "s"), "en": ("s", "es", "d", "ed"), "fr": ("s", "x", "e", "es")}
_LAST_VOWEL = regex.compile(r"(?i)(?<![aeiou])[aou](?=u?[^aeiouäöü]+(?:e[lnr])?$)")
_STEM_VOWEL = regex.compile(r"[aeiouäöü]+(?=[^aeiouäöü]*$)")
# The ends of German stems that change more than their vowel, with what they become.
_GERMAN_STEMS = {
    **{"ehm": "omm imm", "geh": "gang ging", "steh": "stand", "ieh": "og", "ieß": "oss", "eiß": "iss", "eid": "itt"},
    **{"eif": "iff", "eit": "itt", "ret": "ritt", "eff": "af", "omm": "am", "all": "iel", "itz": "ess aß"},
    **{"itt": "et at", "ess": "aß", "ass": "ieß", "ing": "acht", "enk": "acht", "enn": "annt"},
}
# By a French infinitive's ending: those of the third person, the plural's stem and the participle. The first fits.
_FRENCH_VERBS = {
    "mettre": ("met", "mett", "mis"),
    "prendre": ("prend", "pren", "pris"),
    "indre": ("int", "ign", "int"),
    "dre": ("d", "d", "du"),
    "uire": ("uit", "uis", "uit"),
    "crire": ("crit", "criv", "crit"),
    "cevoir": ("çoit", "cev", "çu"),
    "enir": ("ient", "en", "enu"),
    "vrir": ("vre", "vr", "vert"),
    "frir": ("fre", "fr", "fert"),
    "ir": ("it", "iss", "i"),
    "er": ("e", "", "é"),
}
_MAIN_WORD = {"de": regex.compile(r"^(.*?)(\w+)()$"), "fr": regex.compile(r"^(s(?:e |['’]))?(\w+)(.*)$")}


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language) if language in SUPPORTED_LANGUAGES else {}


@lru_cache(50_000)
def _listed(word: str, language: str) -> frozenset[str]:
    """Its base forms, in lower case, whether or not it is a noun."""
    look_up, word = _dictionary(language).get, word.lower()
    found = [look_up(word), look_up(word.capitalize())]
    if language == "de" and word.endswith("t") and found[0] == word:  # a participle may be listed as an adjective
        verbs = (look_up(past) or "" for past in (word + "e", word.replace("ge", "", 1) + "e"))
        found += [verb for verb in verbs if verb.endswith("n") and not verb.endswith(word[-3:] + "en")]
    return frozenset(base.lower() for base in found if base)


def bases(word: str, language: str) -> frozenset[str]:
    """What `word` may be a form of, in lower case. One that no dictionary has is taken to be regular."""
    word = word.lower()
    regular = frozenset(word.removesuffix(each) for each in _ENDINGS.get(language, ()))
    return (_listed(word, language) or regular) - {""} | {word}


def is_form(word: str, of: str, language: str, compounds: bool) -> bool:
    """In a language that joins words, one of its `compounds` counts if it begins or ends with the word."""
    word, of = word.lower(), of.lower()
    if word == of or bases(word, language) & bases(of, language):
        return True
    if language == "fr" and is_verb(of, "fr"):
        return word in _french_forms(of, "present") + _french_forms(of, "past")
    if not compounds or language not in _COMPOUNDING or len(word) > _LONGEST_WORD:
        return False
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
        head, tail = word[:cut], word[cut:]
        if head in [of + link for link in _LINKS] and _listed(tail, language):
            return True
        if tail[0] == of[0] and of in bases(tail, language) and cut > _SHORTEST_PART:  # or it is a verb's prefix
            return True
    return False


def is_verb(phrase: str, language: str) -> bool | None:
    """Whether this is an infinitive, or None in a language for which that is not known."""
    if language == "de":
        word = phrase.split()[-1]
        forms = (word[:-1] + "t", word[:-2] + "t", word[:-1] + "d", word + "d")
        return word.islower() and word.endswith("n") and any(word in _listed(form, "de") for form in forms)
    if language == "fr":
        word = next((word for _, word, _ in _MAIN_WORD["fr"].findall(phrase.lower())), "")
        forms = (word.removesuffix("e") + "a", word[:-2] + "ait", word[:-3] + "ait", word[:-2] + "t")
        return word.endswith(("er", "ir", "re")) and any(word in _listed(form, "fr") for form in forms)
    return None


def particle_of(verb: str) -> str:
    """The part of a German infinitive that can stand apart, as ab does in ablegen, if it has one."""
    return next(
        (verb[:cut] for cut in range(2, len(verb) - 2) if verb in _listed(f"{verb[:cut]}zu{verb[cut:]}", "de")), ""
    )


def plurals(noun: str, language: str) -> list[str]:
    """The forms that could be its plural."""

    def guesses(word: str) -> list[str]:
        if language == "fr":
            return [word] if word.endswith(("s", "x", "z")) else [word + "x", word[:-1] + "ux", word + "s"]
        mutated = _LAST_VOWEL.sub(lambda vowel: vowel[0].translate(str.maketrans("aouAOU", "äöüÄÖÜ")), word)
        if word.endswith(("er", "el", "en")):
            return [mutated, word, mutated + "n", word + "n"]
        changed = [mutated + "e", mutated + "er", mutated + "en", mutated + "ern"] * (mutated != word)
        regular = [word + ending for ending in ("en", "n", "nen", "se", "e", "er", "ern", "ien", "s")]
        return [*changed, word[:-2] + "en", word[:-1] + "en", *regular]

    return _changed(noun, language, guesses)


def conjugated(verb: str, language: str, tense: Tense) -> list[str]:
    """The forms that could render an English verb in this tense. The auxiliaries' are not found."""

    def guesses(word: str) -> list[str]:
        particle = particle_of(word)
        stem = word.removeprefix(particle).removesuffix("n").removesuffix("e")
        weak = stem + ("et" if regex.search(r"(?:[dt]|(?:[bdfgkpt]|ch)[mn])$", stem) else "t")
        endings = filter(stem.endswith, _GERMAN_STEMS)
        strong = [stem.removesuffix(ending) + each for ending in endings for each in _GERMAN_STEMS[ending].split()]
        vowels = ("o", "u", "a", "ie", "i") if tense == "past" else ("ie", "i", "ä")
        strong += [_STEM_VOWEL.sub(vowel, stem) for vowel in vowels]
        if tense == "past":
            in_t = [*(each for each in strong if each.endswith(("cht", "nnt"))), weak]  # as in gebracht and erkannt
            in_en = [each + "en" for each in strong if each != stem]
            participles = [*("ge" + each for each in (*in_t, stem + "en", *in_en)), *in_t[:-1], *in_en, weak]
            forms = [*participles, *(each + end for each in in_t for end in ("e", "en")), *strong, stem + "en"]
        else:
            thirds = [each.removesuffix("t") + "t" for each in strong if regex.search("[iä]", each)]
            forms = [word.removeprefix(particle), *thirds, weak, stem + "e", weak[:-1] + "st"]
        return [particle + form for form in forms]

    if language == "fr":
        before, word, after = _MAIN_WORD["fr"].findall(verb)[0]
        return [before + form + after for form in _french_forms(word, tense)]
    return _changed(verb, language, guesses)


def _french_forms(verb: str, tense: Tense) -> list[str]:
    """By rule, since the dictionary takes many of them for nouns and adjectives."""
    if not (ending := next(filter(verb.endswith, _FRENCH_VERBS), None)):
        return []
    root = verb.removesuffix(ending)
    third, stem, participle = (root + each for each in _FRENCH_VERBS[ending])
    changed = (
        regex.sub(r"[eé](?=[^aeiouéy]+$)", "è", root) + "e",
        root + root[-1:] + "e",
        root[:-1] + "ie",
        root[:-1] + "t",
    )
    third = next((form for form in changed if verb in _listed(form, "fr")), third)
    if tense == "past":
        agreeing = [participle + each for each in ("", "e", "s" * (participle[-1] != "s"), "es")]
        return list(dict.fromkeys([*agreeing, stem + "ait", stem + "aient"]))
    future = verb.removesuffix("e")
    plural = third + "nt" if third.endswith("e") else stem + "ent"
    return [verb, third, plural, stem + "ez", stem + "ons", stem + "ant", future + "a", future + "ont"]


def is_verb_form(word: str, language: str) -> bool:
    regular = [regex.sub(r"(?:e|é|ée)s?$", "er", word.lower())] * (language == "fr")
    return any(is_verb(base, language) for base in (*bases(word, language), *regular) if base)


def _changed(phrase: str, language: str, guesses: Callable[[str], list[str]]) -> list[str]:
    """With each guess at its main word that the dictionary confirms."""
    if language not in ("de", "fr"):
        return []
    before, word, after = next(iter(_MAIN_WORD[language].findall(phrase)), ("", "", ""))
    return [before + each + after for each in dict.fromkeys(guesses(word)) if word.lower() in _listed(each, language)]
