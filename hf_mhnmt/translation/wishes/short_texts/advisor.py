"""Tell which kind of short text a sentence is, and let the model read it after others of that kind."""

import csv
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from typing import NamedTuple

import regex

from ....documents.memory import Memory, stems
from ....documents.parts import Approved, Genre, Note
from ....documents.splicing import Sentence
from ....portable.masking import Masked
from ....portable.two_pass import Observer
from ....prose.spans import has_words
from ...searches import Searches
from ..memory import ALTERNATIVES, Example, as_example, phrases_for
from ..wish import Steer, Wish
from .forms import INABILITY, Label, Short, without_ending

LONGEST_LABEL = 8  # words
LONGEST_ORDER = 2
LONGEST_NOTE = 16
LONGEST_COMMON_WORD = 2  # tokens
LONGEST_OPENING = 12
MOST_PHRASES = 3


class Openings(NamedTuple):
    """What the model reads first, for each kind of text."""

    labels: Example
    failures: Example
    sounds: Example
    orders: Example
    formal_orders: Example


OPENINGS = {
    "de": Openings(
        ("Menu: Print file; Page size;", "Menü: Datei drucken; Seitengröße;"),
        ("Cannot print invoice.", "Rechnung kann nicht gedruckt werden."),
        ("Sounds: water drips; shouts;", "Geräusche: Wasser tropft; ruft;"),
        ("Come here, hurry up,", "Komm her, beeil dich,"),
        ("Come here, hurry up,", "Kommen Sie her, beeilen Sie sich,"),
    ),
    "fr": Openings(
        ("Menu: Print file; Page size;", "Menu : Imprimer le fichier; Taille de la page;"),
        ("Cannot print invoice.", "Impossible d'imprimer la facture."),
        ("Sounds: water drips; shouts;", "Bruits : eau goutte; crie;"),
        ("Come here, hurry up,", "Viens ici, dépêche-toi,"),
        ("Come here, hurry up,", "Venez ici, dépêchez-vous,"),
    ),
}

_CAPITALISED = regex.compile(r"(?<=[\p{L}\d] )\p{Lu}\p{Ll}+\b")
_PERSONAL = regex.compile(r"(?i)\b(?:I|me|we|us|you|he|him|she|her|they|please)\b")
_AUXILIARY = regex.compile(r"(?i)\b(?:is|are|was|were|has|have|had|will|must|do|does|did)(?:n.t)?\b")
_PARTICLE = regex.compile(r"(?i)\b(?:down|not|out)\b")  # its phrase would be about something else
_NOTE_WORD = regex.compile(r"(?<![%\p{L}])\p{L}+(?:'\p{L}+)?")
_NOTE_HEADING = regex.compile(r"(?i)^(?:translators?|i18n|l10n|note)\s*:")
_CONTROL = regex.compile(r"(?i)(?<![a-z])(?:action|button|command|menu|toolbar|tooltip|verb)")


class ShortTexts:
    def __init__(self, searches: Searches) -> None:
        self.searches, self.vocabulary, (source, self.language) = searches, searches.vocabulary, searches.languages
        openings = OPENINGS.get(self.language) if source == "en" else None
        # A model of a small corpus spells out everyday words, and examples would only confuse it.
        is_read = openings and self.vocabulary.length(openings.labels[0]) <= LONGEST_OPENING
        self.openings = openings if is_read else None
        self._notes: dict[str, str] = {}

    def __call__(self, document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterator[Wish | None]:
        if not self.openings:
            yield from (None for _ in document)
            return
        is_alone = [
            sentence.starts_passage and (following is None or following[0].starts_passage)
            for (sentence, _), following in zip_longest(document, document[1:])
        ]
        # A heading among paragraphs has those for its context.
        is_list = 2 * sum(_is_label(masked.text, Genre.PROSE) for _, masked in document) > len(document)
        for (sentence, masked), alone in zip(document, is_alone, strict=True):
            text, genre = masked.text, sentence.note.genre
            if sentence.approved is not None or not has_words(text):
                yield None
            elif genre is Genre.SOUND and text.count(" ") < LONGEST_LABEL:
                yield self._sound(text, self.openings)
            elif genre is not Genre.MESSAGE and self._is_order(text):
                yield self._order(text, self.openings)
            elif alone and (genre is Genre.MESSAGE or (genre is Genre.PROSE and is_list)) and _is_label(text, genre):
                yield self._label(sentence, masked, self.openings)
            elif text.count(" ") < LONGEST_LABEL and (note := self._note(sentence.note)):
                yield Short(text, [Steer(examples=note)], may_be_copied=True)
            else:
                yield None

    def _phrases(self, book: str, text: str) -> list[Example]:
        found = phrases_for(text, [_phrase_book(book, self.language)])[:MOST_PHRASES]
        return [as_example(match.source, match.target) for match in reversed(found)]

    def _sound(self, text: str, openings: Openings) -> Wish:
        phrases = self._phrases("sounds", text)
        usual = Steer((openings.sounds, *phrases))
        # Each phrase is a subject and its verb, and the model may not know how to spell that verb.
        verbs = [
            without_ending(target).partition(" ")[2] for source, target in phrases if stems(source)[1:] == stems(text)
        ]
        remedies = [usual._replace(start=verb) for verb in verbs] or [usual._replace(alternatives=ALTERNATIVES)]
        return Short(text, [usual, *remedies], phrases)

    def _is_order(self, text: str) -> bool:
        """A verb has a form in -ing, which is a token of its own if the verb is at all common."""
        if not text.endswith("!") or text.count(" ") >= LONGEST_ORDER or _PERSONAL.search(text):
            return False
        verb = without_ending(text.split()[0]).lower()
        forms = (verb, verb.removesuffix("e"), verb + verb[-1:])
        return len(verb) > 1 and verb != "no" and any(self.vocabulary.length(f"{form}ing") == 1 for form in forms)

    def _order(self, text: str, openings: Openings) -> Wish:
        opening = openings.formal_orders if self.searches.options.formality == "formal" else openings.orders
        return Short(text, [Steer((opening,)), Steer((opening,), rewordings=((text, text.lower()),))])

    def _label(self, sentence: Sentence, masked: Masked, openings: Openings) -> Wish | None:
        text, length = masked.text, self.vocabulary.length
        capitalised = [word for word in _CAPITALISED.findall(text) if not length(word) == 1 < length(word.lower())]
        if (
            sentence.note.genre is Genre.PROSE
            and text.count(" ") == 1
            and _CAPITALISED.search(text)
            and not capitalised
        ):
            return None  # the model knows its second word only with a capital, as in "New York"
        if inability := INABILITY.match(text):  # among commands, it would become one
            usual = Steer((openings.failures,), ((inability[0], "Could not" if "ould" in inability[0] else "Cannot"),))
            return Label(text, [usual, usual._replace(alternatives=ALTERNATIVES), Steer(alternatives=2)])
        # The user's memory has the say on the words that it knows.
        unknown = [w for w in _NOTE_WORD.findall(_PARTICLE.sub("", text)) if not phrases_for(w, sentence.memories)]
        phrases = self._phrases("labels", " ".join(unknown))
        # Capitals make the model take words for names, and outside a program they may be names.
        is_title = sentence.note.genre is Genre.MESSAGE or phrases or sentence.memories
        lowered = tuple((word, word.lower()) for word in capitalised) if is_title else ()
        note = self._note(sentence.note)
        usual = Steer((openings.labels, *phrases, *note), lowered)
        steers = [usual, usual._replace(alternatives=ALTERNATIVES), Steer(note, lowered)]
        # A single word that is not said to be a control may have any sense, and a menu would decide it.
        if note and " " not in text and not _CONTROL.search(note[0][0]):
            word = without_ending(text)  # with a capital, the model takes it for a button's whatever the note says
            return Label(text, [Steer(note, ((word, word.lower()),) * word.istitle()), Steer(note), usual])
        names = [word for word, _ in lowered if length(word.lower()) > LONGEST_COMMON_WORD]
        return Label(text, steers, () if note else phrases, may_be_copied=not phrases, names=names)

    def _note(self, note: Note) -> tuple[Example, ...]:
        """As a heading, with the model's own translation of it."""
        said = f"{note.context} {_NOTE_HEADING.sub('', note.comment)}"
        words = [word for word in _NOTE_WORD.findall(said) if not self.vocabulary.lacking(word)][:LONGEST_NOTE]
        if not stems(source := " ".join(words)):
            return ()
        if source not in self._notes:
            ((best, *_),) = self.searches.greedy(
                self.searches.decoder.codec.source_inputs([source]), Observer().advance
            )
            self._notes[source] = "" if best.unfinished else without_ending(best.text)
        return ((f"{source}:", f"{target}:"),) if (target := self._notes[source]) else ()


def _is_label(text: str, genre: Genre) -> bool:
    """A program's labels may have a final stop too."""
    has_stop = text.endswith((".", "!", "?")) and not text.endswith("...")
    is_sentence = (has_stop and genre is not Genre.MESSAGE) or _AUXILIARY.search(text)
    return text.count(" ") < LONGEST_LABEL and not is_sentence and not _PERSONAL.search(text)


@cache
def _phrase_book(name: str, language: str) -> Memory:
    lines = files(__package__).joinpath(f"{name}.tsv").read_text("utf-8").splitlines()
    return Memory(Approved(row["en"], row[language]) for row in csv.DictReader(lines, delimiter="\t"))
