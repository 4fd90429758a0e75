"""A glossary's translation among the words of a sentence: the forms to offer the model, and finding them again."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

import regex

from ...documents.inflection import bases, conjugated, is_form, is_verb, particle_of, plurals
from ...prose.spans import UNSPACED
from .articles import elided

_WORD = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|[{UNSPACED}]")
_SPACED_WORD = regex.compile(r"\s*(?:[\w-]+|\S)")
_REACHES = ((0, 0), (2, 0), (2, 5))  # words before and after a term, which may have changed to agree with it
_REFLEXIVE = {"sich", "se", "s"}
# In German, what may follow a verb that closes its clause, and what closes a clause.
_AFTER_LAST_VERB = {"und", "oder", "als", "wie", "zu", "haben", "sein", "werden", "lassen"}
_AFTER_LAST_VERB |= {"dürfen", "können", "mögen", "müssen", "sollen", "wollen"}
_CLAUSE_END = regex.compile(
    r"[,;:!?](?!\d)|(?<!\b(?:\d+|\p{L}|Dr|Nr|Prof|bzw|ca))\.(?!\d)|\.?[\"“”)]*$| [-–] "
    r"| (?:und|oder) (?!nicht)(?=\p{Ll}+(?:n (?:Sie|wir|sie|es)\b|te?n? ))"
)


def forms(translation: str, language: str, found: str, is_inflected: bool) -> list[str]:
    """Those that may render the source's words `found`, the commonest first."""
    if is_verb(translation, language):
        is_past = is_inflected and not regex.match(r"(?i)\w+(?:s|ing)\b", found)
        past = conjugated(translation, language, "past")
        # The model may turn an active sentence into a passive one, which needs the participle.
        offered = past if is_past else [*conjugated(translation, language, "present"), *past[:1]]
        return list(dict.fromkeys(offered)) or [translation]
    return (plurals(translation, language) if is_inflected else []) or [translation]


def count_uses(term: str, text: str, language: str, compounds: bool = True) -> int:
    """How often `text` has `term`, in any form. The words of a verb may stand apart."""
    wanted, words = _WORD.findall(term), _WORD.findall(text)
    if not wanted:
        return text.count(term)

    def fits(word: str, own: str) -> bool:
        if own.isupper() and len(own) > 1:
            return word.removesuffix("s") == own
        if language == "de" and own == wanted[-1] and own[0].isupper() and word.islower():
            return word == own.lower() and bool(is_verb(word, language))  # the noun is an infinitive: das Reisen
        return word.casefold() == own.casefold() or is_form(word, own, language, compounds)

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
    return elided(form, text) if language == "fr" else text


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


def with_word_replaced(before: str, form: str, after: str, term: str, language: str) -> str:
    """`form`, a form of `term`, where another word stood."""
    if language == "fr":
        before = regex.sub(r"\b((?i:[djlmnst]|qu))['’]$", r"\1e ", before)
    return mended(form, term, before + form + after, language)


def spliced(old: str, new: str, has_term: Callable[[str], bool]) -> Iterator[str]:
    """`old`, with only those changes of `new` that are at a term or near it."""
    before, after = _SPACED_WORD.findall(f" {old}"), _SPACED_WORD.findall(f" {new}")
    edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    terms = [
        (start, end) for kind, _, _, start, end in edits if kind != "equal" and has_term("".join(after[start:end]))
    ]
    for back, ahead in _REACHES if terms else ():
        words = []
        for _, old_start, old_end, start, end in edits:
            is_near = any(end >= first - back and start <= last + ahead for first, last in terms)
            words += after[start:end] if is_near else before[old_start:old_end]
        yield "".join(words).strip()
