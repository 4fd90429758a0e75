"""A translation memory: an exact match is given as it stands, and the model reads near matches as examples."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from os import PathLike

import regex

from ...corpora.corpus import Corpus
from ...documents.memory import LONGEST_PHRASE, Match, Memory, stems
from ...documents.parts import Approved
from ...documents.splicing import Sentence
from ...errors import InputError
from ...portable.masking import Masked
from ...portable.vocabulary import MAX_SENTENCE_TOKENS
from ...prose.literals import literal_matches
from ..checks import Fault
from ..searches import Searches
from .wish import Steer, Wish

MOST_EXAMPLES = 4
ALTERNATIVES = 6
ECHO = Fault(5, "the translation repeats that of a similar text, and may miss how this one differs.")
UNUSUAL = Fault(1, "")  # worth another try, but no warning, since it may be right

Example = tuple[str, str]

_CLOSED = regex.compile(r"[.!?。！？][\"'”“»)]*$")
_WORD = regex.compile(r"\p{L}{3,}")


def load_memory(
    memory: Mapping[str, str] | str | PathLike[str], source: str, target: str, encoding: str | None = None
) -> Memory:
    """A corpus is read again only when it has changed."""
    if isinstance(memory, Mapping):
        return Memory(Approved(*pair) for pair in memory.items() if all(pair))
    if not isinstance(memory, str | PathLike):
        raise InputError(f"memory must be a file or a mapping of translations, not {type(memory).__name__}.")
    arguments = str(memory), source, target, encoding
    try:
        return _read(*arguments, identity=repr(_corpus(*arguments).identity()))
    except OSError as error:
        raise InputError(f"Cannot read {memory}: {error.strerror}.") from None


def _corpus(path: str, source: str, target: str, encoding: str | None) -> Corpus:
    return Corpus(path, source, target, encoding=encoding)


@lru_cache(maxsize=4)
def _read(path: str, source: str, target: str, encoding: str | None, identity: str) -> Memory:
    documents = _corpus(path, source, target, encoding).document_streams()
    if not (pairs := [Approved(*pair) for document in documents for pair in document]):
        raise InputError(f"{path} has no sentence pairs.")
    return Memory(pairs)


class Exact(Wish):
    def __init__(self, translation: str) -> None:
        self.given = translation


class Guided(Wish):
    def __init__(self, source: str, examples: Sequence[Example]) -> None:
        self.source, self.steer = source, Steer(examples=tuple(examples))

    def faults(self, translation: str) -> list[Fault]:
        return list(misuses(self.source, translation, self.steer.examples))

    def remedies(self, translation: str, turn: int) -> list[Steer]:
        is_echo = ECHO in self.faults(translation)
        return [] if turn else [self.steer._replace(alternatives=ALTERNATIVES), *[Steer(alternatives=2)] * is_echo]


class Recall:
    def __init__(self, searches: Searches) -> None:
        self.vocabulary = searches.vocabulary

    def __call__(self, document: Sequence[tuple[Sentence, Masked]], goes_on: bool) -> Iterator[Wish | None]:
        for sentence, masked in document:
            if sentence.approved is not None:
                yield Exact(sentence.approved)
            elif sentence.memories and (examples := self._examples(sentence, masked)):
                yield Guided(masked.text, examples)
            else:
                yield None

    def _examples(self, sentence: Sentence, masked: Masked) -> list[Example]:
        """The likest last, where the model reads it right before the sentence."""
        text = sentence.shown(sentence.text)
        found = sorted((match for memory in sentence.memories for match in memory.similar(text, 1)), reverse=True)[:1]
        if text.count(" ") < 2 * LONGEST_PHRASE:
            found += phrases_for(masked.without_stand_ins(masked.text), sentence.memories, found)
        stand_ins = {sentence.shown(original): name for name, original in masked.hidden.items()}
        examples, room = [], MAX_SENTENCE_TOKENS
        for match in found[:MOST_EXAMPLES]:
            source, target = (_with_stand_ins(side, stand_ins) for side in (match.source, match.target))
            source, target = map(self.vocabulary.readable, (source, target))
            if not self.vocabulary.lacking(source) and (room := room - self.vocabulary.length(source)) >= 0:
                examples.append(as_example(source, target))
        return examples[::-1]


def phrases_for(text: str, memories: Sequence[Memory], known: Iterable[Match] = ()) -> list[Match]:
    """Phrases that show those words of `text` which the `known` matches do not."""
    shown, found = {stem for match in known for stem in stems(match.source)}, []
    for stem in stems(text):
        if stem not in shown and (match := next(filter(None, (m.with_stem(stem, text) for m in memories)), None)):
            found.append(match)
            shown.update(stems(match.source))
    return found


def as_example(source: str, target: str) -> Example:
    """What is no sentence becomes an item of a list, so that the next text does not run on from it."""
    if _CLOSED.search(source) and _CLOSED.search(target) and not source.endswith(".."):
        return source, target
    return source.rstrip(".:…\xa0 ") + ";", target.rstrip(".:…\xa0 ") + ";"


def _with_stand_ins(text: str, stand_ins: Mapping[str, str]) -> str:
    for match in reversed(list(literal_matches(text))):
        text = text[: match.start()] + stand_ins.get(match[0], "X") + text[match.end() :]
    return text


def misuses(source: str, translation: str, examples: Sequence[Example]) -> Iterator[Fault]:
    """A translation should have about as much of an example's as its source has: not far less, and not all."""
    own, text, is_astray = {*stems(source)} - {"the"}, translation.lower(), False
    for example, target in examples:
        theirs, words = {*stems(example)} - {"the"}, _WORD.findall(target.lower())
        if not (theirs and words):
            continue
        found = sum(word[: max(4, len(word) - 2)] in text for word in words)  # whatever their endings
        if theirs != own and words == _WORD.findall(text):
            yield ECHO
        is_astray |= found < len(words) * len(theirs & own) // len(theirs) or (
            found == len(words) and not theirs <= own
        )
    yield from [UNUSUAL] * is_astray
