"""A glossary's translation among the words of a sentence: the forms to offer the model, and finding them again."""

import regex

from ...documents.inflection import bases, conjugated, is_form, is_verb, particle_of, plurals
from ...prose.spans import UNSPACED

_WORD = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|[{UNSPACED}]")
_REFLEXIVE = {"sich", "se", "s"}
# In German, what may follow a verb that closes its clause, and what closes a clause.
_AFTER_LAST_VERB = {"und", "oder", "als", "wie", "zu", "haben", "sein", "werden", "lassen"}
_AFTER_LAST_VERB |= {"dürfen", "können", "mögen", "müssen", "sollen", "wollen"}
_CLAUSE_END = regex.compile(
    r"[,.;:!?](?!\d)|[\"“”)]*$| [-–] | (?:und|oder) (?!nicht)(?=\p{Ll}+(?:n (?:Sie|wir|sie|es)\b|te?n? ))"
)

# The singular endings of an article and its adjective: nominative or accusative, dative, and genitive.
_DEFINITE = ("der-e den-en die-e das-e", "dem-en der-en", "des-en der-en")
_LIKE_DIESER = ("er-e en-en e-e es-e", "em-en er-en", "es-en er-en")
_LIKE_EIN = ("-er en-en e-e -es", "em-en er-en", "es-en er-en")
_STEMS = ("dies", "jed", "ein", "kein", "mein", "dein", "sein", "ihr", "unser")
_ARTICLE = rf"de[mnrs]|die|das|(?:{'|'.join(_STEMS)})(?:e[mnrs]?)?"


def forms(translation: str, language: str, found: str, is_inflected: bool) -> list[str]:
    """Those that may render the source's words `found`, the commonest first."""
    if is_verb(translation, language):
        is_past = is_inflected and not regex.match(r"(?i)\w+(?:s|ing)\b", found)
        past, present = (conjugated(translation, language, tense) for tense in ("past", "present"))
        # The model may turn an active sentence into a passive one, which needs the participle.
        return (past if is_past else list(dict.fromkeys([*present, *past[:1]]))) or [translation]
    return (plurals(translation, language) if is_inflected else []) or [translation]


def count_uses(term: str, text: str, language: str, compounds: bool = True) -> int:
    """How often `text` has `term`, in any form. The words of a verb may stand apart."""
    wanted, words = _WORD.findall(term), _WORD.findall(text)
    if not wanted:
        return text.count(term)

    def fits(word: str, own: str) -> bool:
        if own.isupper() and len(own) > 1:
            return word.removesuffix("s") == own
        is_no_noun = language == "de" and own == wanted[-1] and own[0].isupper() and word.islower()
        return word.casefold() == own.casefold() or (not is_no_noun and is_form(word, own, language, compounds))

    if not is_verb(term, language):
        starts = range(len(words) - len(wanted) + 1)
        return sum(all(map(fits, words[start : start + len(wanted)], wanted)) for start in starts)

    def uses(own: str) -> int:
        particle = particle_of(own) if language == "de" else ""
        return sum(
            fits(word, own) or (particle in words[index:] and own.removeprefix(particle) in bases(word, language))
            for index, word in enumerate(words)
        )

    return min(uses(own) for own in wanted if own not in _REFLEXIVE)


def mended(form: str, term: str, text: str, language: str) -> str:
    """With the rules that apply around `form`, a form of `term` that the model did not choose itself."""
    if language == "de":
        return _with_particle_apart(term, text)
    if language == "fr" and regex.match("(?i)[aeiouéèêâîôœ]", form):
        ahead = rf"(?={regex.escape(form)}\b)"
        text = regex.sub(rf"\b(?i:([djlmnst]|qu)e|(l)a) {ahead}", r"\1\2'", text)
        text = regex.sub(rf"\b(?i:(nouve|be)au) {ahead}", r"\1l ", text)
        return regex.sub(rf"\b([Cc]e) {ahead}", r"\1t ", text)
    return text


def _with_particle_apart(verb: str, text: str) -> str:
    """A model that was handed a German verb may leave it whole inside a main clause: Sie ablegt die Briefe."""
    if not (is_verb(verb, "de") and (particle := particle_of(verb := verb.split()[-1]))):
        return text
    text = text.replace(f" zu {verb}", f" {particle}zu{verb.removeprefix(particle)}")
    for match in reversed(list(regex.finditer(rf"\b(?i:{particle})(\w+) (\w+)", text))):
        rest, following = match[1], match[2]
        stem = verb.removeprefix(particle)
        is_finite = stem in bases(rest, "de") and rest[0] == stem[0] and not rest.startswith("ge" + stem[0])
        is_noun = match[0][0].isupper() and following not in ("Sie", "wir")
        if is_finite and not is_noun and not bases(following, "de") & _AFTER_LAST_VERB:
            end = next(_CLAUSE_END.finditer(text, match.end())).start()
            rest = rest.capitalize() if match[0][0].isupper() else rest
            text = f"{text[: match.start()]}{rest}{text[match.end(1) : end]} {particle}{text[end:]}"
    return text


def with_other_articles(noun: str, text: str) -> list[str]:
    """German `text`, with the article and adjectives before `noun` in each gender of the cases that they could have."""
    match = regex.search(rf"\b(?i:({_ARTICLE}))((?: \p{{Ll}}+e[mnrs]?){{0,2}}) {regex.escape(noun)}\b", text)
    if not match:
        return []
    word = match[1].lower()
    stem = next((stem for stem in _STEMS if word.startswith(stem)), "")
    kind = _DEFINITE if not stem else _LIKE_DIESER if stem in ("dies", "jed") else _LIKE_EIN
    cases = [[cell.split("-") for cell in case.split()] for case in kind]
    cells = [cell for case in cases if word in [stem + ending for ending, _ in case] for cell in case]
    start = str.capitalize if match[1][0].isupper() else str
    found = (start(stem + own) + regex.sub(r"e[mnrs]?\b", ending, match[2]) for own, ending in cells)
    return [text[: match.start()] + each + text[match.end(2) :] for each in dict.fromkeys(found)]
