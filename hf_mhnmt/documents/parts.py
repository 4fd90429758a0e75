"""What every reader makes of a file: text to copy, and passages of prose with their inline markup."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

MAX_NESTING = 200


class Kind(Enum):
    TEXT = auto()
    LITERAL = auto()  # stands in the sentence like a word, and is copied
    WRAP = auto()  # a line end that may move or go
    BREAK = auto()  # a line or cue end that must stay, with words on both sides
    OPEN = auto()
    CLOSE = auto()
    POINT = auto()  # markup that encloses nothing, such as a comment


class Piece(NamedTuple):
    """
    Attributes:
        raw: As the file has it.
        text: As a reader sees it. Markup has none.
        name: Pairs an opening with its closing.
        inner: Written in place of `raw`. A tag has them if it holds prose of its own, such as `alt`.
        rewritten: Written in place of `raw` if the passage changed.
        folded: The pieces that this one stands for, which stay together.
    """

    kind: Kind
    raw: str
    text: str = ""
    name: str = ""
    inner: Sequence["Part"] | None = None
    rewritten: str | None = None
    folded: Sequence["Piece"] = ()

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.TEXT, Kind.WRAP)


Escape: TypeAlias = Callable[[str, bool], str]  # the model's text, and whether it starts a line
Join: TypeAlias = Callable[[Sequence[Piece], list[str]], str]  # a translation's pieces, and how each is written


def concatenated(pieces: Sequence[Piece], written: list[str]) -> str:
    return "".join(written)


def verbatim(text: str, starts_line: bool) -> str:
    return text


class Genre(Enum):
    PROSE = auto()
    MESSAGE = auto()  # of a program
    SPEECH = auto()
    SOUND = auto()  # as subtitles describe one


class Count(NamedTuple):
    placeholder: str
    number: int  # one for which a program would choose this message


class Note(NamedTuple):
    """What a file says about a text.

    Attributes:
        context: Tells it from others with the same words, as `msgctxt` does.
        comment: What its author wrote for the translator.
    """

    genre: Genre = Genre.PROSE
    context: str = ""
    comment: str = ""
    plural: Count | None = None


class Passage(NamedTuple):
    """Running prose. No sentence goes past its end. An attribute's value is not `typeset`: its punctuation stays."""

    offset: int
    pieces: Sequence[Piece]
    escape: Escape = verbatim
    join: Join = concatenated
    typeset: bool = True
    note: Note = Note()


class Encoded(NamedTuple):
    """Parts that are translated as plain text, and then go through `encode` together.

    `offset` is for parts whose own offsets are not those of the file.
    """

    offset: int | None
    parts: Sequence["Part"]
    encode: Callable[[str], str]


class Message(NamedTuple):
    """A string of a program. Its `parts` are translated unless the memory has all of `source`.

    Attributes:
        source: As an approved pair would have it, with its placeholders and escapes.
        note: For every passage among the parts.
        reuse: What to write in place of the parts for an approved translation, or None if that does not fit.
    """

    offset: int
    source: str
    note: Note
    parts: Sequence["Part"]
    reuse: Callable[[str], str | None]


class Rated(NamedTuple):
    """Parts that are written after a `comment` on the lowest confidence of their sentences, which may have none."""

    parts: Sequence["Part"]
    comment: Callable[[float | None], str]


class Approved(NamedTuple):
    source: str
    target: str
    context: str = ""


class OwnMemory(NamedTuple):
    """The approved translations that a file holds. They serve the parts that follow."""

    pairs: Sequence[Approved]


class Known(NamedTuple):
    """Text that the file has translated already. It writes nothing, and is context for what follows."""

    offset: int
    source: str
    target: str


class NewDocument:
    """No context passes this point."""


Part: TypeAlias = str | Passage | Encoded | Message | Rated | OwnMemory | Known | NewDocument
Edit: TypeAlias = tuple[int, int, Iterable[Part]]  # a stretch of text, and what takes its place


class Conversion(NamedTuple):
    """What a reader needs to bring a file's declarations up to date."""

    source: str
    target: str | None
    charset: str = "utf-8"
    linked: frozenset[str] = frozenset()  # the #fragments that other files of the job link to


class FormatError(ValueError):
    """A file that its reader cannot follow. Whoever knows the file's name turns this into an `InputError`."""

    def __init__(self, offset: int, cause: str) -> None:
        super().__init__(cause)
        self.offset = offset


def plain(text: str) -> Piece:
    return Piece(Kind.TEXT, text, text)


def raw_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece.raw for piece in pieces)


def fold(kind: Kind, pieces: Sequence[Piece], name: str = "") -> Piece:
    return Piece(kind, raw_of(pieces), name=name, folded=list(unfolded(pieces)))


def unfolded(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield from piece.folded or [piece]


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def cut_at(pieces: Iterable[Piece], offsets: Sequence[int]) -> list[list[Piece]]:
    """The pieces between rising offsets into their text. Markup right at an offset goes to an even-numbered stretch."""
    stretches: list[list[Piece]] = [[] for _ in range(len(offsets) + 1)]
    index = position = 0
    for piece in pieces:
        start, end = position, position + len(piece.text)
        while index < len(offsets) and offsets[index] <= start and (piece.text or index % 2 or offsets[index] < start):
            index += 1
        # An entity cannot be cut.
        while index < len(offsets) and offsets[index] < end and piece.raw == piece.text:
            stretches[index].append(plain(piece.text[position - start : offsets[index] - start]))
            index, position = index + 1, offsets[index]
        stretches[index].append(piece if position == start else plain(piece.text[position - start :]))
        position = end
    return stretches


def edited(text: str, edits: Iterable[Edit]) -> Iterator[Part]:
    """`text` with each edit's stretch replaced by its parts. The rest is copied."""
    position = 0
    for start, end, parts in edits:
        yield text[position:start]
        yield from parts
        position = end
    yield text[position:]
