"""Take the sentences out of a file's parts, and put their translations back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, count, islice, pairwise
from typing import NamedTuple

import regex

from ..prose.literals import FIRST_TOKEN, SYMBOL, TOKEN, TOKEN_COUNT, TOKENS
from ..prose.spans import Span, translatable_pieces, trimmed
from .alignment import Markup
from .glossary import Glossary
from .literals import find_literals, protect
from .memory import Memory
from .parts import (
    Encoded,
    Kind,
    Known,
    Message,
    NewDocument,
    Note,
    OwnMemory,
    Part,
    Passage,
    Piece,
    Rated,
    cut_at,
    plain,
    raw_of,
    text_of,
    unfolded,
)
from .reuse import approved_text, with_markup_as_literals
from .sentences import sentence_spans
from .signs import FULL_STOP, fold_signs

LONGEST_APPROVED_RUN = 8  # sentences, unless they are a whole passage

_AROUND_TOKENS = regex.compile(f"([{TOKENS}])")
# In messages an emoji often stands for the full stop.
_EMOJI_AS_STOP = regex.compile(r"(?<=\S \S+ \S*\p{Ll} ?)\x00(?=[\x00 ]+\p{Lu}\S* \S)")


class Sentence(NamedTuple):
    """
    Attributes:
        text: One line without markup. Each literal in it is one character, a key of `literals`.
        phrases: Those whose own translations are needed to put the markup back.
        typeset: Whether it is to get the target language's quotation marks and spacing.
        memories: Those that serve it, the file's own first.
        approved: Its translation, if one of them has it. Then `text` may be several sentences.
    """

    text: str
    offset: int
    literals: Mapping[str, str]
    phrases: Sequence[str]
    typeset: bool = True
    starts_passage: bool = True
    note: Note = Note()
    memories: Sequence[Memory] = ()
    approved: str | None = None

    def shown(self, text: str) -> str:
        """This sentence or a translation of it, with the literals written out."""
        return TOKEN.sub(lambda token: self.literals.get(token[0], ""), text)


class Rendering(NamedTuple):
    """A sentence's translation, which holds each of its literals once, and those of its phrases."""

    text: str
    glosses: Mapping[str, str]
    confidence: float | None = None  # from 0 to 1


class Splitter(NamedTuple):
    language: str
    fits: Callable[[str], bool] = lambda sentence: True
    split: bool = True  # False takes a passage as one sentence
    glossary: Glossary | None = None
    space: str = " "  # goes between sentences that had nothing between them
    memories: Sequence[Memory] = ()
    note: Note | None = None  # of the message that is being split

    def recall(self, source: str) -> str | None:
        context = self.note.context if self.note else ""
        return next(filter(None, (memory.exact(source, context) for memory in self.memories)), None)


class Splice(NamedTuple):
    """A part's sentences. `write` takes a rendering of each from its argument, and gives the part's new text."""

    sentences: Sequence[Sentence | NewDocument]
    write: Callable[[Iterator[Rendering]], str]


def splices(parts: Iterable[Part], splitter: Splitter) -> Iterator[Splice]:
    for part in parts:
        if isinstance(part, OwnMemory):
            splitter = splitter._replace(memories=(Memory(part.pairs), *splitter.memories))
        elif isinstance(part, Message):
            yield _message(part, splitter._replace(note=part.note))
        elif isinstance(part, Known):
            yield _known(part, Note(), "")
        elif isinstance(part, Rated):
            yield _rated(part, splitter)
        else:
            yield _splice(part, splitter)


def _message(message: Message, splitter: Splitter) -> Splice:
    if (target := splitter.recall(message.source)) and (written := message.reuse(target)) is not None:
        inner = _known(Known(message.offset, message.source, target), message.note, written)
    else:
        inner = splice_all(message.parts, splitter)
    return Splice([NewDocument(), *inner.sentences], inner.write)


def _known(known: Known, note: Note, written: str) -> Splice:
    source, target = (" ".join(TOKEN.sub("", text).split()) for text in (known.source, known.target))

    def write(renderings: Iterator[Rendering]) -> str:
        next(renderings)
        return written

    return Splice([Sentence(source, known.offset, {}, (), note=note, approved=target)], write)


def _rated(part: Rated, splitter: Splitter) -> Splice:
    inner = splice_all(part.parts, splitter)

    def write(renderings: Iterator[Rendering]) -> str:
        own = list(islice(renderings, sum(isinstance(each, Sentence) for each in inner.sentences)))
        lowest = min((each.confidence for each in own if each.confidence is not None), default=None)
        return part.comment(lowest) + inner.write(iter(own))

    return Splice(inner.sentences, write)


def _splice(part: str | NewDocument | Encoded | Passage, splitter: Splitter) -> Splice:
    if isinstance(part, str):
        return Splice((), lambda _: part)
    if isinstance(part, NewDocument):
        return Splice([part], lambda _: "")
    if isinstance(part, Encoded):
        inner = splice_all(part.parts, splitter)
        located = [
            each._replace(offset=part.offset) if isinstance(each, Sentence) and part.offset is not None else each
            for each in inner.sentences
        ]
        return Splice(located, lambda renderings: part.encode(inner.write(renderings)))
    passage = _SplitPassage(part, splitter)
    nested = (sentence for inner in passage.inner.values() for sentence in inner.sentences)
    return Splice([*passage.sentences, *nested], passage.write)


def splice_all(parts: Iterable[Part], splitter: Splitter) -> Splice:
    found = list(splices(parts, splitter))
    sentences = [sentence for each in found for sentence in each.sentences]
    return Splice(sentences, lambda renderings: "".join(each.write(renderings) for each in found))


class _SplitPassage:
    def __init__(self, passage: Passage, splitter: Splitter) -> None:
        self.escape, self.join, self.space = passage.escape, passage.join, splitter.space
        pieces = passage.pieces
        if splitter.glossary:
            pieces = protect(pieces, partial(splitter.glossary.find, escape=passage.escape))
        pieces = _with_tokens(fold_signs(protect(pieces, find_literals)))
        spans = list(_sentence_spans(pieces, splitter))
        if splitter.memories and spans:
            pieces, spans = _with_approved_whole(pieces, spans, splitter)
        self.inner = {
            id(piece): splice_all(piece.inner, splitter) for piece in unfolded(pieces) if piece.inner is not None
        }
        # Gaps and sentences take turns.
        self.stretches = cut_at(pieces, [offset for span in spans for offset in span])
        for index in range(1, len(self.stretches), 2):
            _take_partners(*self.stretches[index - 1 : index + 2])
            if not (splitter.memories and approved_text(self.stretches[index], splitter.recall)):
                _set_last_symbol_aside(self.stretches[index])

        self.sentences: list[Sentence] = []
        offset = passage.offset
        for index, stretch in enumerate(self.stretches):
            if index % 2:
                text = text_of(stretch)
                literals = {piece.text: _shown(piece) for piece in stretch if piece.kind is Kind.LITERAL}
                phrases = Markup(stretch).phrases() if _has_markup(stretch) else []
                line = trimmed(text, 0, len(text)).of(text)
                approved = approved_text(stretch, splitter.recall) if splitter.memories else None
                known = splitter.note or passage.note, splitter.memories, approved
                self.sentences.append(Sentence(line, offset, literals, phrases, passage.typeset, index == 1, *known))
            offset += len(raw_of(stretch))

    def write(self, renderings: Iterator[Rendering]) -> str:
        pieces, changed = list(self.stretches[0]), False
        for index, sentence in enumerate(self.sentences):
            before, stretch, after = self.stretches[2 * index : 2 * index + 3]
            rendering = next(renderings)
            if rendering.text != sentence.text:
                changed = True
                stretch = [plain(self.space)] * bool(index and not before) + _translated(stretch, rendering)
            pieces += stretch + after
        inner = {key: each.write(renderings) for key, each in self.inner.items()}

        pieces = list(unfolded(pieces))
        written, starts_line = [], True
        for piece in pieces:
            if piece.kind is Kind.TEXT and not piece.raw:
                written.append(self.escape(piece.text, starts_line))
            else:
                written.append(inner.get(id(piece), piece.rewritten if changed and piece.rewritten else piece.raw))
            starts_line = piece.kind in (Kind.WRAP, Kind.BREAK) or (starts_line and not written[-1].strip())
        return self.join(pieces, written) if changed else "".join(written)


def _with_tokens(pieces: Iterable[Piece]) -> list[Piece]:
    tokens = (chr(FIRST_TOKEN + number % TOKEN_COUNT) for number in count())
    return [piece._replace(text=next(tokens)) if piece.kind is Kind.LITERAL else piece for piece in pieces]


def _with_approved_whole(pieces: list[Piece], spans: list[Span], splitter: Splitter) -> tuple[list[Piece], list[Span]]:
    """The passage as one span if the memory has it, and else with each run of sentences that it has as one."""
    for whole in (_with_tokens(with_markup_as_literals(pieces)), pieces):
        if approved_text(whole, splitter.recall):
            return whole, [trimmed(text := text_of(whole), 0, len(text))]
    stretches, joined, first = cut_at(pieces, [offset for span in spans for offset in span]), [], 0

    def is_approved(last: int) -> bool:
        return bool(approved_text(list(chain(*stretches[2 * first + 1 : 2 * last + 2])), splitter.recall))

    while first < len(spans):
        last = next(filter(is_approved, range(min(first + LONGEST_APPROVED_RUN, len(spans)) - 1, first, -1)), first)
        joined.append(Span(spans[first].start, spans[last].end))
        first = last + 1
    return pieces, joined


def _shown(literal: Piece) -> str:
    inner = literal.inner or ()
    return inner[0] if len(inner) == 1 and isinstance(inner[0], str) else literal.raw


def _has_markup(pieces: Sequence[Piece]) -> bool:
    return any(piece.kind not in (Kind.TEXT, Kind.LITERAL) for piece in pieces)


def _translated(source: Sequence[Piece], rendering: Rendering) -> list[Piece]:
    """The model's text is in pieces that have no raw form."""
    literals = {piece.text: piece for piece in source if piece.kind is Kind.LITERAL}
    text, glosses, _ = rendering
    pieces = Markup(source).put_into(text, glosses) if _has_markup(source) else [Piece(Kind.TEXT, "", text)]
    result = []
    for piece in pieces:
        if piece.kind is Kind.TEXT and not piece.raw:
            result += [literals.get(text) or Piece(Kind.TEXT, "", text) for text in _AROUND_TOKENS.split(piece.text)]
        else:
            result.append(piece)
    return result


def _sentence_spans(pieces: Sequence[Piece], splitter: Splitter) -> Iterator[Span]:
    text = text_of(pieces)
    symbols = "".join(piece.text for piece in pieces if piece.name == SYMBOL)
    # To the sentence splitter an emoji is nothing, and a literal is a sign: a letter would be taken for an initial.
    marked = text.translate(dict.fromkeys(map(ord, symbols), "\0")) if symbols else text
    spoken = marked.replace("\0", " ")
    signs = TOKEN.sub("€", spoken)
    emoji = (match.start() for match in _EMOJI_AS_STOP.finditer(marked if symbols else ""))
    offsets = accumulate(len(piece.text) for piece in pieces)
    tagged = (offset for offset, piece in zip(offsets, pieces, strict=True) if piece.name == FULL_STOP)
    stops = sorted([0, *emoji, *tagged, len(text)])
    found = (
        each for ends in pairwise(stops) for each in sentence_spans(signs, trimmed(signs, *ends), splitter.language)
    )
    for sentence in found if splitter.split else [trimmed(spoken, 0, len(text))]:
        yield from translatable_pieces(spoken, sentence, splitter.fits)


def _take_partners(before: list[Piece], sentence: list[Piece], after: list[Piece]) -> None:
    """Move into the sentence each tag at its edge whose partner is inside it, so that the pair can move as one."""
    opened: list[str] = []
    for piece in list(sentence):
        if piece.kind is Kind.OPEN:
            opened.append(piece.name)
        elif piece.kind is Kind.CLOSE and opened:
            opened.pop()
        elif piece.kind is Kind.CLOSE and before and (before[-1].kind, before[-1].name) == (Kind.OPEN, piece.name):
            sentence.insert(0, before.pop())
    while opened and after and (after[0].kind, after[0].name) == (Kind.CLOSE, opened.pop()):
        sentence.append(after.pop(0))


def _set_last_symbol_aside(sentence: list[Piece]) -> None:
    """An emoji just before the full stop is no part of the grammar, and would only confuse the model."""
    if len(sentence) > 2 and sentence[-2].name == SYMBOL and not sentence[-1].text.strip(".!?…"):
        before = sentence[-3]
        if before.kind is Kind.TEXT and before.raw == before.text and not sentence[-2].folded:
            kept = before.raw.rstrip(" ")
            sentence[-3:-1] = plain(kept), Piece(Kind.POINT, before.raw[len(kept) :] + sentence[-2].raw)
