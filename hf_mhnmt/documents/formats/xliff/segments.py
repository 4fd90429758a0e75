"""The segments of both versions of XLIFF in one shape, and what their states mean."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....prose.spans import has_words
from ...parts import Piece, text_of
from .elements import Element
from .inline import InlineReader, codes_of

MARKS_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}  # of the target
MARKS_2 = {"state": "translated", "subState": "mhnmt:mt-needs-review"}  # of the segment

_UNTRANSLATED = ("new", "needs-translation", "initial")
_REVIEWED = ("reviewed", "final", "signed-off")


class Segment(NamedTuple):
    """`element` is the `trans-unit` of 1.2, or a `segment` or `ignorable` of 2.x."""

    element: Element
    source: Element
    target: Element | None
    pieces: Sequence[Piece]
    is_original: bool  # its target is in the source language too, and its source may be only a key

    @property
    def state(self) -> str:
        return self.element.get("state") or (self.target.get("state") if self.target else "")

    @property
    def has_translation(self) -> bool:
        """A copy of the source is none, and nor are empty markers."""
        if self.target is None or self.is_original:
            return False
        return self.target.text.split() not in ([], self.source.text.split())

    @property
    def is_missing(self) -> bool:
        if self.element.name == "ignorable":
            return self.target is None and bool(codes_of(self.pieces))
        if self.target is None or self.is_original:
            return True
        if self.has_translation or self._is_reviewed:
            return False
        is_empty = not self.target.text.strip() and (self.source.text.strip() or not self.target.children())
        return bool(is_empty) or self.state in _UNTRANSLATED

    @property
    def is_approved(self) -> bool:
        if not (self.target and self.has_translation and has_words(text_of(self.pieces))):
            return False
        is_machine = self.element.get("subState") == MARKS_2["subState"] or "mt" in self.target.get("state-qualifier")
        is_doubted = self.state in _UNTRANSLATED or self.state.startswith("needs-")
        return self._is_reviewed or not (is_machine or is_doubted or self.element.get("approved") == "no")

    @property
    def _is_reviewed(self) -> bool:
        return self.state in _REVIEWED or self.element.get("approved") == "yes"


class Unit(NamedTuple):
    element: Element
    segments: Sequence[Segment]
    translates: bool
    comment: str

    @property
    def name(self) -> str:
        return self.element.get("resname") or self.element.get("name")


def units(
    document: str, parent: Element, is_original: bool, translates: bool = True, keeps_space: bool = False
) -> Iterator[Unit]:
    translates = parent.get("translate", "yes" if translates else "no") != "no"
    keeps_space = _keeps_space(parent, keeps_space)
    if parent.name not in ("unit", "trans-unit"):
        for child in parent.children("body", "group", "unit", "trans-unit"):
            yield from units(document, child, is_original, translates, keeps_space)
        return
    reader, segments = InlineReader(document, translates), []
    for element in parent.children("segment", "ignorable") or [parent]:
        if source := element.child("seg-source") or element.child("source"):
            target = element.child("target")
            original = target if is_original and target and target.text.strip() else source
            pieces = reader.pieces(original, _keeps_space(source, keeps_space))
            segments.append(Segment(element, source, target, pieces, is_original))
    yield Unit(parent, segments, translates or any(has_words(text_of(s.pieces)) for s in segments), _comment(parent))


def _keeps_space(element: Element, inherited: bool) -> bool:
    return element.get("xml:space", "preserve" if inherited else "") == "preserve"


def _comment(unit: Element) -> str:
    """Its notes, but for those that say where in a program it is used."""
    notes = (unit.child("notes") or unit).children("note")
    said = [note.text for note in notes if note.get("category") != "location"]
    said += [each.get("value") for each in unit.descendants() if each.get("type") == "comment"]
    return " ".join(" ".join(said).split())
