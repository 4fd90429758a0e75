"""Paragraphs as passages. Each is translated as text with numbered markers, from which its runs are then written."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from ....prose.spans import has_words
from ...controls import passages
from ...parts import Conversion, Encoded, FormatError, Kind, NewDocument, Part, Piece, edited, plain, raw_of
from .markup import paragraphs, parse, prefix_of
from .package import SEPARATOR
from .proofing import Proofing
from .runs import CODE_STYLE, Group, Mark, Node, RunReader, Style, Text, words_of, xml_text
from .whole_words import with_whole_words

MAX_BOX_NESTING = 10
DEEPEST_STYLE = 3

# XML cannot hold these characters.
_MARKER = re.compile("\1([0-9]+)\1")
_BOX = re.compile("\2([0-9]+)\2")
_NEXT_BOX = "\3"
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_word(text: str, conversion: Conversion) -> Iterator[Part]:
    """`text` is that of a `Package`."""
    offset = 0
    for xml in text.split(SEPARATOR):
        if offset:
            yield from (SEPARATOR, NewDocument())
        yield from _Story(prefix_of(xml), conversion).parts(xml, offset)
        offset += len(xml) + 1


class _Story:
    """One part of the package: the body, the footnotes, or a header."""

    def __init__(self, prefix: str, conversion: Conversion) -> None:
        self.prefix = prefix
        self.proofing = Proofing(conversion.source, conversion.target, prefix) if conversion.target else None

    def parts(self, xml: str, offset: int) -> Iterator[Part]:
        spans = paragraphs(xml, self.prefix)
        for part in edited(xml, ((a, b, [self._paragraph(xml[a:b], offset + a)]) for a, b in spans)):
            yield self._proofed(part) if isinstance(part, str) else Encoded(None, [part], self._proofed)

    def _proofed(self, xml: str) -> str:
        return self.proofing.in_xml(xml) if self.proofing else xml

    def _paragraph(self, xml: str, offset: int, depth: int = 0) -> Part:
        if f"</{self.prefix}t" not in xml:
            return xml
        if depth > MAX_BOX_NESTING:
            raise FormatError(offset, f"text boxes are nested more than {MAX_BOX_NESTING} deep")
        numbers: dict[str, int] = {}  # a text box is stored twice, and translated once
        boxes: list[Part] = []
        own, position = list[str](), 0
        for start, end in paragraphs(xml, self.prefix, 1):
            if (inner := xml[start:end]) not in numbers:
                numbers[inner] = len(numbers)
                boxes += _NEXT_BOX, self._paragraph(inner, offset + start, depth + 1)
            own += xml[position:start], f"\2{numbers[inner]}\2"
            position = end
        try:
            paragraph = _Paragraph("".join(own) + xml[position:], offset, self.prefix, self.proofing)
        except RecursionError:
            raise FormatError(offset, "links, fields and bookmarks are nested too deep") from None
        return Encoded(None, [paragraph.part(), *boxes], _with_boxes)


def _with_boxes(text: str) -> str:
    own, *boxes = text.split(_NEXT_BOX)
    return _BOX.sub(lambda number: boxes[int(number[1])], own)


class _Marker(NamedTuple):
    kind: Kind
    xml: str
    style: Style  # of the text that it opens
    closes: Group | None = None


class _Paragraph:
    def __init__(self, xml: str, offset: int, prefix: str, proofing: Proofing | None) -> None:
        self.xml, self.offset, self.prefix, self.proofing = xml, offset, prefix, proofing
        self.marked: list[_Marker] = []
        self.pieces: list[Piece] = []
        root = parse(xml, prefix, offset)
        content = [child for child in root.children if child.name != "pPr"]
        style = root.find("pPr", "pStyle")
        if has_words(root.words()) and not (style and CODE_STYLE.fullmatch(style.value())):
            nodes = with_whole_words(RunReader(prefix).nodes(content), prefix)
            self.opening = proofing.opening_of(root) if proofing else xml[: content[0].start]
            self.style = _main_style(nodes) or Style(f"<{prefix}r>", ())
            self._add(nodes, self.style)

    def part(self) -> Part:
        if not self.pieces:
            return self.xml
        parts = [
            Encoded(self.offset, [each], partial(_with_markers, raw_of(each.pieces), _marked(each.pieces)))
            for each in passages(0, self.pieces, _escape)
        ]
        return Encoded(None, parts, self._write)

    def _add(self, nodes: list[Node], style: Style, depth: int = 0) -> None:
        """Text in another style than the surrounding one becomes a pair, so that it can move."""

        def differs(node: Node) -> bool:
            return (_main_style([node]) or style) != style

        for is_other, found in groupby(nodes, key=differs):
            stretch = list(found)
            if is_other and len(stretch) > 1 and depth < DEEPEST_STYLE:
                self._add_group(Group("span", "", stretch, ""), style, depth + 1)
                continue
            for node in stretch:
                if isinstance(node, Group):
                    self._add_group(node, style, depth)
                elif isinstance(node, Mark):
                    self._add_marker(_Marker(node.kind, node.xml, style), node.name, node.shown)
                elif is_other:
                    self._add_group(Group("span", "", [node], ""), style, depth)
                else:
                    self.pieces.append(plain(node.text))

    def _add_group(self, group: Group, outer: Style, depth: int) -> None:
        style = _main_style(group.children) or outer
        self._add_marker(_Marker(Kind.OPEN, group.opening, style), group.name, f"<{group.name}>")
        self._add(group.children, style, depth)
        self._add_marker(_Marker(Kind.CLOSE, group.closing, style, group), group.name, f"</{group.name}>")

    def _add_marker(self, marker: _Marker, name: str, shown: str) -> None:
        text = shown if marker.kind is Kind.BREAK else ""
        self.pieces.append(Piece(marker.kind, shown, text, name, rewritten=f"\1{len(self.marked)}\1"))
        self.marked.append(marker)

    def _write(self, translation: str) -> str:
        if translation == _marked(self.pieces):
            return self.xml
        *stretches, last = _MARKER.split(translation)
        styles, written = [self.style], [self.opening]
        for text, number in zip(stretches[::2], stretches[1::2], strict=True):
            marker = self.marked[int(number)]
            written += self._runs(text, styles[-1], marker.closes), marker.xml
            if marker.kind is Kind.OPEN:
                styles.append(marker.style)
            elif marker.kind is Kind.CLOSE:
                styles.pop()
        return "".join([*written, self._runs(last, self.style), f"</{self.prefix}p>"])

    def _runs(self, text: str, style: Style, group: Group | None = None) -> str:
        """Groups that shared a word share out their translation in the same proportions."""
        style = self.proofing.in_style(style) if self.proofing else style
        written, end = list[str](), len(text)
        if group and group.seams:
            left = whole = len(words_of(group))
            for seam in reversed(group.seams):
                left -= seam.letters
                start = round(len(text) * left / whole)
                written += xml_text(Text(text[start:end], style), self.prefix), seam.xml
                end = start
        return "".join([xml_text(Text(text[:end], style), self.prefix) if text else "", *reversed(written)])


def _main_style(nodes: list[Node]) -> Style | None:
    """That of the most text outside groups or, if there is none, inside them."""
    lengths = Counter[Style]()
    for node in nodes:
        if isinstance(node, Text):
            lengths[node.style] += len(node.text)
    inner = (_main_style(node.children) for node in nodes if isinstance(node, Group))
    return max(lengths, key=lengths.__getitem__) if lengths else next(filter(None, inner), None)


def _escape(text: str, starts_line: bool) -> str:
    return _FORBIDDEN.sub("", text)


def _marked(pieces: Sequence[Piece]) -> str:
    return "".join(piece.rewritten or piece.raw for piece in pieces)


def _with_markers(raw: str, marked: str, text: str) -> str:
    """A passage that did not change comes back in its raw form, which is the one for people to read."""
    return marked if text == raw else text
