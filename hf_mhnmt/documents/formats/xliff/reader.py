"""Missing targets are filled and marked for review. Everything else in the file is copied."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import pairwise

from ....languages import find_language
from ...literals import protect
from ...parts import (
    Approved,
    Conversion,
    Edit,
    FormatError,
    Genre,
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
    edited,
    text_of,
)
from ..locale.icu import CHOICE
from ..locale.messages import message
from ..locale.placeholders import Syntax
from ..tags import with_charset
from .elements import Element, escaped, parse_xml, with_attributes
from .inline import SEGMENT, InlineReader, codes_of, is_code, with_codes
from .segments import MARKS_1, MARKS_2, Segment, Unit, units

LONGEST_LABEL = 8  # words

_RATING = re.compile(r"<!-- mhnmt confidence: [\d.]+ -->\s*")
_ENDS_SENTENCE = re.compile(r"""(?<!\.)[.!?。！？]["'”’»)\s]*$""")
_STAND_IN = re.compile(r"&lt;/?code\d+/?&gt;")


def read_xliff(text: str, conversion: Conversion) -> Iterator[Part]:
    root = parse_xml(text)
    if root.name != "xliff":
        raise FormatError(root.start, f"this is not XLIFF: its root element is {root.name}")
    return edited(text, _Filler(text, conversion).edits(root))


class _Filler:
    def __init__(self, text: str, conversion: Conversion) -> None:
        self.text, self.conversion = text, conversion

    def edits(self, root: Element) -> Iterator[Edit]:
        files = {file: list(units(self.text, file, self._is_original(root, file))) for file in root.children("file")}
        every = [unit for found in files.values() for unit in found]
        pairs = [pair for unit in every for each in unit.segments if each.is_approved for pair in self._pairs(each)]
        yield 0, root.start, [with_charset(self.text[: root.start], self.conversion.charset), OwnMemory(pairs)]
        is_first_version = root.get("version").startswith("1") or any(file.child("body") for file in files)
        if not is_first_version:
            yield from self._language(root, "trgLang", every)
        for file, found in files.items():
            yield file.start, file.start, [NewDocument()]
            if is_first_version:
                yield from self._language(file, "target-language", found)
            for unit in found:
                yield from self._unit(unit) if unit.translates else ()

    def _is_original(self, root: Element, file: Element) -> bool:
        return find_language(self.conversion.source, [file.get("target-language") or root.get("trgLang")]) is not None

    def _language(self, holder: Element, attribute: str, found: Sequence[Unit]) -> Iterator[Edit]:
        declared, target = holder.get(attribute), self.conversion.target
        if not target or find_language(target, [declared]):
            return
        if declared and any(each.has_translation for unit in found for each in unit.segments):
            raise FormatError(holder.start, f"this file already holds translations into {declared}, not {target}")
        yield _retagged(holder, {attribute: target})

    def _target_pieces(self, segment: Segment) -> list[Piece]:
        assert segment.target is not None
        return InlineReader(self.text, translates=True).pieces(segment.target, keeps_space=False)

    def _pairs(self, segment: Segment) -> Iterator[Approved]:
        """With their codes, and without them for a source that has others."""
        source, target = segment.pieces, self._target_pieces(segment)
        if not codes_of([*source, *target]) and segment.target:
            yield Approved(segment.source.text, segment.target.text)
            return
        if sorted(codes_of(source)) == sorted(codes_of(target)):
            yield Approved(with_codes(source), with_codes(target))
        if not any(piece.kind is Kind.LITERAL for piece in [*source, *target]):
            yield Approved(text_of(source), text_of(target))

    def _unit(self, unit: Unit) -> Iterator[Edit]:
        is_message = _is_message(unit)
        note = Note(Genre.MESSAGE if is_message else Genre.PROSE, comment=unit.comment)
        orders = _orders(unit.segments)
        for segment, order in zip(unit.segments, orders, strict=True):
            if segment.is_missing:
                if segment.element.name == "segment":
                    yield _retagged(segment.element, MARKS_2)
                yield self._target(segment, order, self._translation(segment, note))
            elif segment.is_approved and not is_message:
                known = Known(segment.source.start, text_of(segment.pieces), text_of(self._target_pieces(segment)))
                yield segment.source.start, segment.source.start, [known]

    def _target(self, segment: Segment, order: str | None, translation: Sequence[Part]) -> Edit:
        """From the end of the source to the end of the target, which is laid out like the source."""
        element, source, target, *_ = segment
        before = self.text[element.start : source.start]
        indent = before[len(before.rstrip()) :]
        tag = source.tag.removesuffix(source.name) + "target"
        changes = dict(MARKS_1) if element.name == "trans-unit" else {}
        if space := source.get("xml:space"):
            changes["xml:space"] = space
        if order:
            changes["order"] = order
        if target and target.get("xml:lang") and self.conversion.target:
            changes["xml:lang"] = self.conversion.target
        opening = with_attributes(re.sub(r"\s*/>$", ">", target.opening) if target else f"<{tag}>", changes)

        def comment(confidence: float | None) -> str:
            return "" if confidence is None else f"<!-- mhnmt confidence: {confidence:.2f} -->{indent}"

        rated = Rated([opening, *translation, f"</{tag}>"], comment)
        if target is None:
            return source.end, source.end, [indent, rated]
        start = source.end if source.end <= target.start else target.start
        return start, target.end, [_RATING.sub("", self.text[start : target.start]), rated]

    def _translation(self, segment: Segment, note: Note) -> list[Part]:
        pieces, offset = segment.pieces, segment.source.start + len(segment.source.opening)
        if CHOICE.search(text_of(pieces)) or (note.genre is Genre.MESSAGE and not codes_of(pieces)):
            return [self._message(pieces, offset, note), NewDocument()]
        ends = [index + (piece.kind is Kind.CLOSE) for index, piece in enumerate(pieces) if piece.name == SEGMENT]
        passages: list[Part] = [
            Passage(offset, protect(pieces[start:end], Syntax().find), escaped, note=note)
            for start, end in pairwise([0, *ends, len(pieces)])
        ]
        if note.genre is Genre.PROSE:
            return passages
        return [Message(offset, "", note, passages, lambda target: None), NewDocument()]

    def _message(self, pieces: Sequence[Piece], offset: int, note: Note) -> Part:
        """In the text of a message, each code is a short tag, which has no braces to disturb ICU."""
        texts, codes, opened = [], {}, []
        for number, piece in enumerate(pieces):
            if not is_code(piece):
                texts.append(unescape(piece.raw))
                continue
            if piece.kind is Kind.OPEN:
                opened.append(number)
                texts.append(f"<code{number}>")
            else:
                texts.append(f"</code{opened.pop()}>" if piece.kind is Kind.CLOSE and opened else f"<code{number}/>")
            codes[escaped(texts[-1])] = piece.raw

        def encode(translation: str) -> str:
            return _STAND_IN.sub(lambda tag: codes.get(tag[0], tag[0]), escaped(translation))

        return message("".join(texts), offset, note, self.conversion, encode)


def _retagged(element: Element, changes: dict[str, str]) -> Edit:
    return element.start, element.start + len(element.opening), [with_attributes(element.opening, changes)]


def _is_message(unit: Unit) -> bool:
    """Whether it is a program's string, which stands alone. Context flows through the other units."""
    if len(unit.segments) != 1:
        return False
    text = text_of(unit.segments[0].pieces)
    is_label = len(text.split()) <= LONGEST_LABEL and (unit.comment or not _ENDS_SENTENCE.search(text))
    return bool(unit.name or is_label or "|" in text or "{" in text)


def _orders(segments: Sequence[Segment]) -> list[str | None]:
    """The `order` that each new target needs, if a target that was moved has taken its place."""
    places = [str(number) for number in range(1, len(segments) + 1)]
    taken = {each.target.get("order", place) for each, place in zip(segments, places, strict=True) if each.target}
    free = (place for each, place in zip(segments, places, strict=True) if each.target and place not in taken)
    return [next(free, None) if not s.target and p in taken else None for s, p in zip(segments, places, strict=True)]
