"""What went wrong with a sentence, in words for the user."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from ..documents.alignment import likeness
from ..portable.masking import NUMBER, Masked
from ..portable.sentence_decoder import Hypothesis
from ..prose.spans import has_words

MOST_KEY_WORDS = 4
LONGEST_COPIED_STRETCH = 6  # words
LONGEST_DRIFTING_SENTENCE = 8  # words
SHRUNKEN = 0.75  # of the source's length

_WORD = regex.compile(r"\p{L}+")
_NUMBER = regex.compile(NUMBER)
_STUTTER = regex.compile(r"(\D{1,10}?)\1{5,}")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hangul}]")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_SPEAKER_FIRST = regex.compile(r'\p{L}[^"“”„«»]* [^"“”„«»]*[,:] ["“„«]')
_ONLY_SPEECH = regex.compile(r'\s*(?:["“„«»]|,,)[^"“”„«»]*(?:["“”«»]\W*)?')
# Words that no other common language shares, inside a phrase. A title that is quoted has capitals after them.
_ENGLISH = regex.compile(r"\b(?i:the|and|were|with|you|your|that|this|which|very|they|from) (?=\p{Ll})")


class Fault(NamedTuple):
    weight: int  # the attempt with the least weight of faults is kept
    message: str


class Omission(Fault):
    """A wish's fault that may come of a dropped clause, and so is worth the retries too."""


NOTHING = Fault(100, "the model gave no translation, so the source was kept.")
UNREADABLE = Fault(100, "the model cannot read this script, so the source was kept.")
INVENTED = Fault(50, "the model wrote something unrelated, so the source was kept.")
CUT_OFF = Fault(10, "the translation reached the length limit and may be incomplete.")
LOOP = Fault(10, "the translation repeats itself.")
TOO_SHORT = Fault(6, "the translation is far shorter than its source, and may leave something out.")
TOO_LONG = Fault(6, "the translation is far longer than its source, and may add something.")
NO_SPEAKER = Fault(6, "the translation may leave out the words before the quotation.")
UNTRANSLATED = Fault(8, "the text was left untranslated.")
SAME_HEADING = Fault(1, "")  # worth another try, but it may be a name
SUSPECT = Fault(1, "")  # no word seems to match, but it may be a free translation
DOUBTFUL = Fault(5, "the translation seems to have nothing to do with its source.")
REORDERED = Fault(3, "placeholders that must keep their order were put back in it; check the wording around them.")


def faults(masked: Masked, best: Hypothesis, languages: tuple[str, str]) -> Iterator[Fault]:
    source, text = masked.without_stand_ins(masked.text), masked.without_stand_ins(best.text)
    if not any(map(str.isalnum, text)):
        yield NOTHING
        return
    if best.unfinished:
        yield CUT_OFF
    if _repeats(text) and not _repeats(source, least=2):
        yield LOOP
    if _length(text) < 0.55 * _length(source) - 8:
        yield TOO_SHORT
    elif _length(text) > 1.8 * _length(source) + 15:
        yield TOO_LONG
    elif _SPEAKER_FIRST.match(source) and _ONLY_SPEECH.fullmatch(text) and _length(text) < _length(source):
        yield NO_SPEAKER  # a longer one may name the speaker inside the marks, as French does
    yield from _left_untranslated(source, text, languages)
    if "\ufffd" in text and "\ufffd" not in source:
        yield Fault(2, f"a letter that the model's vocabulary lacks is missing from: {masked.restore(best.text)}")
    found = masked.found_in(best.text)
    if dropped := [original for stand_in, original in masked.hidden.items() if stand_in not in found]:
        yield Fault(3, f"the model left out {' and '.join(dropped)}, which was put back by position.")
    elif len(found) > len(masked.hidden):
        yield Fault(3, "the model wrote a name or a placeholder twice, and the second was removed.")
    elif tuple(stand_in for stand_in in found if stand_in in masked.ordered) != masked.ordered:
        yield REORDERED


def key_words(masked: Masked) -> list[str]:
    """The sentence's longest words, if it has a few."""
    words = sorted(dict.fromkeys(_WORD.findall(masked.without_stand_ins(masked.text))), key=len, reverse=True)
    # Words of three letters are mostly particles, so they count only where there is little else.
    choices = ([word for word in words if len(word) >= least] for least in (4, 3))
    return next((chosen[:MOST_KEY_WORDS] for chosen in choices if len(chosen) > 1), [])


def is_unrelated(text: str, expected: Iterable[str]) -> bool:
    """Whether a translation has no word like the key words or their own translations."""
    words = [word for word in _WORD.findall(" ".join(expected).casefold()) if _length(word) > 2]
    text = text.casefold()
    is_there = (word in text for word in words if not word.isascii())  # some scripts have no spaces
    return bool(words) and not any(is_there) and not any(likeness(a, b) for a in words for b in _WORD.findall(text))


def says_much_the_same(text: str, other: str) -> bool:
    """Whether `text` has half of the words of `other`. Two inventions often share one, such as "very"."""
    words = [word for word in _WORD.findall(other) if _length(word) > 2]
    return 2 * sum(is_unrelated(text, [word]) for word in words) <= len(words)


def may_have_drifted(masked: Masked, text: str) -> bool:
    """A short sentence gives a model little to hold on to, and what it recites in place of a long one is shorter.

    A number or a literal is checked in any case.
    """
    at_risk = masked.text.count(" ") < LONGEST_DRIFTING_SENTENCE or _length(text) < SHRUNKEN * _length(masked.text)
    return at_risk and not (masked.hidden or _NUMBER.search(masked.text)) and is_unrelated(text, key_words(masked))


def _length(text: str) -> int:
    """About as many letters as an alphabet would take."""
    return len(text) if text.isascii() else len(text) + 2 * len(_IDEOGRAPH.findall(text)) + len(_KANA.findall(text))


def _repeats(text: str, least: int = 3) -> bool:
    """Whether a word or a phrase comes `least` times running. Twice is enough for a long phrase."""
    words = _WORD.findall(text.casefold())
    for period in range(1, len(words) // 2 + 1 if len(set(words)) < len(words) else 0):
        run = 0
        for word, later in zip(words, words[period:], strict=False):
            run = run + 1 if word == later else 0
            if run >= period * (least - 1 if period < 3 else 1):
                return True
    return any(has_words(match[1]) for match in _STUTTER.finditer(text))


def _left_untranslated(source: str, text: str, languages: tuple[str, str]) -> Iterator[Fault]:
    source_words, words = _WORD.findall(source), _WORD.findall(text)
    # Words with a capital may be names, which are rightly copied.
    plain = [word for word in source_words if word.islower() and len(word) > 1]
    copied = sum(word in words for word in plain)
    is_copy = source_words == words and (len(plain) > 1 or (len(plain), len(words)) == (1, 2))
    is_english = languages[0] == "en" != languages[1] and len(_ENGLISH.findall(text)) > max(1, len(words) / 8)
    if is_english and sum(word in source_words for word in words) < len(words) / 2:
        yield INVENTED
    elif is_copy or is_english or _copies_a_stretch(source_words, words) or copied > max(3, 0.8 * len(plain)):
        yield UNTRANSLATED
    elif len(words) > 2 and source.casefold().rstrip(".") == text.casefold().rstrip("."):
        yield SAME_HEADING


def _copies_a_stretch(source_words: list[str], words: list[str]) -> bool:
    """A model may give up in mid-sentence. A name or a title is shorter, and has more capitals."""

    def stretches(words: list[str]) -> set[tuple[str, ...]]:
        return set(zip(*(words[start:] for start in range(LONGEST_COPIED_STRETCH + 1)), strict=False))

    return any(sum(not word.islower() for word in each) < 3 for each in stretches(source_words) & stretches(words))
