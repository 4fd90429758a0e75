"""What a paragraph holds: styled text, marks that are copied, and groups such as links, fields and bookmarks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ....prose.spans import has_words
from ...controls import BLOCK
from ...parts import Kind
from .markup import Element

DEEPEST_RANGE = 8

LINK = "a"
LOOSE = "loose"  # names a mark that may follow its word to another place in the sentence
CODE_STYLE = re.compile(r"(?i)(?:source|html|inline)?[- ]?(?:code|verbatim|preformatted)[- ]?(?:char|block)?")

_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "fldSimple", "sdt")
_LOOSE = ("del", "moveFrom", "footnoteReference", "endnoteReference", "commentReference", "drawing", "pict")
_CACHES = ("proofErr", "lastRenderedPageBreak", "softHyphen")  # they are true of the source's words only
_CHOICES = ("date", "dropDownList", "comboBox", "w14:checkbox", "citation", "picture")
_PROSE_FIELD = re.compile(r"(?i)\s*(?:HYPERLINK|TOC|REF|STYLEREF|FORMTEXT)\b")
_RANGE = re.compile(r"(bookmark|commentRange|perm|moveToRange)(Start|End)")


class Style(NamedTuple):
    opening: str  # the run's start tag
    properties: tuple[str, ...]  # the elements that set its look


class Text(NamedTuple):
    text: str
    style: Style


class Mark(NamedTuple):
    kind: Kind
    xml: str
    name: str = ""
    shown: str = ""
    element: Element | None = None


class Seam(NamedTuple):
    """Where one group ends and the next begins, inside a word."""

    xml: str
    letters: int  # of the next


@dataclass
class Group:
    name: str
    opening: str
    children: list["Node"]
    closing: str
    seams: list[Seam] = field(default_factory=list)


Node: TypeAlias = Text | Mark | Group


def xml_run(style: Style, content: str, prefix: str) -> str:
    properties = f"<{prefix}rPr>{''.join(style.properties)}</{prefix}rPr>" if style.properties else ""
    return f"{style.opening}{properties}{content}</{prefix}r>"


def xml_text(text: Text, prefix: str) -> str:
    escaped = text.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return xml_run(text.style, f'<{prefix}t xml:space="preserve">{escaped}</{prefix}t>', prefix)


def words_of(node: Node) -> str:
    if isinstance(node, Group):
        return "".join(map(words_of, node.children))
    return node.text if isinstance(node, Text) else node.shown


class RunReader:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._styles: dict[tuple[str, ...], Style] = {}

    def nodes(self, elements: list[Element]) -> list[Node]:
        return self._with_ranges(self._with_fields([node for element in elements for node in self._read(element)]))

    def xml(self, nodes: list[Node]) -> str:
        return "".join(
            node.opening + self.xml(node.children) + node.closing
            if isinstance(node, Group)
            else xml_text(node, self.prefix)
            if isinstance(node, Text)
            else node.xml
            for node in nodes
        )

    def _read(self, element: Element) -> Iterator[Node]:
        if element.name == "r":
            yield from self._run(element)
        elif element.name in _CONTAINERS and element.children:
            yield self._container(element)
        elif element.name not in _CACHES:
            yield _mark(element, element.xml)

    def _container(self, element: Element) -> Node:
        content = element.find("sdtContent") or element
        children = [child for child in content.children if not child.name.endswith("Pr")]
        is_computed = element.name == "fldSimple" and not _is_prose(element.value("instr"), element.words())
        if is_computed or not children or any(element.find("sdtPr", name) for name in _CHOICES):
            return _kept(element.xml, element.words())
        opening, closing = (
            element.source[element.start : children[0].start],
            element.source[children[-1].end : element.end],
        )
        name = LINK if element.name == "hyperlink" else element.name
        return self._folded(Group(name, opening, self.nodes(children), closing))

    def _folded(self, group: Group) -> Node:
        """One that holds only marks, such as a caption's number in its bookmark, is a mark itself."""
        if all(isinstance(node, Mark) and (node.kind is Kind.LITERAL or node.name == LOOSE) for node in group.children):
            return _kept(self.xml([group]), words_of(group))
        return group

    def _run(self, run: Element) -> Iterator[Node]:
        look = {each.name: each for each in found.children} if (found := run.find("rPr")) else {}
        own = Style(run.opening, tuple(each.xml for each in look.values()))
        # Runs that look the same are one, however often Word has cut them.
        key = tuple(each.xml for name, each in look.items() if name not in ("lang", "noProof"))
        style = self._styles.setdefault(key, own)
        is_hidden = "vanish" in look and look["vanish"].value() not in ("0", "false", "off")
        is_code = "rStyle" in look and CODE_STYLE.fullmatch(look["rStyle"].value())
        for child in run.children:
            if child.name == "t" and (is_hidden or is_code):
                yield _kept(xml_run(own, child.xml, self.prefix), "" if is_hidden else child.text)
            elif child.name == "t":
                text = child.text if child.value("space") == "preserve" else child.text.strip("\r\n\t")
                if text:
                    yield Text(re.sub(r"[\r\n]", " ", text), style)
            elif child.name == "noBreakHyphen":
                yield Text("-", style)
            elif child.name not in ("rPr", *_CACHES):
                yield _mark(child, xml_run(own, child.xml, self.prefix))

    def _with_fields(self, nodes: list[Node]) -> list[Node]:
        """A field that goes on in another paragraph stays as its single marks, which no sentence passes."""
        result: list[Node] = []
        begun: list[int] = []
        for node in nodes:
            result.append(node)
            if _field_step(node) == "begin" and len(begun) < DEEPEST_RANGE:
                begun.append(len(result) - 1)
            elif _field_step(node) == "end" and begun:
                start = begun.pop()
                result[start:] = [self._field(result[start:])]
        return result

    def _field(self, nodes: list[Node]) -> Node:
        middle = next((index + 1 for index, node in enumerate(nodes) if _field_step(node) == "separate"), len(nodes))
        elements = (node.element for node in nodes[:middle] if isinstance(node, Mark))
        instruction = "".join(each.text for each in elements if each and each.name == "instrText")
        shown = "".join(map(words_of, nodes[middle:]))
        if _is_prose(instruction, shown):
            return Group(LINK, self.xml(nodes[:middle]), self._with_ranges(nodes[middle:-1]), self.xml(nodes[-1:]))
        return _kept(self.xml(nodes), shown)

    def _with_ranges(self, nodes: list[Node]) -> list[Node]:
        """A bookmark or a comment's range goes with its words. Of two that overlap, one keeps its place instead."""
        result: list[Node] = []
        begun: dict[tuple[str, str], int] = {}
        for node in nodes:
            result.append(node)
            if not (isinstance(node, Mark) and node.element and (edge := _RANGE.fullmatch(node.element.name))):
                continue
            key = edge[1], node.element.value("id")
            if edge[2] == "Start" and len(begun) < DEEPEST_RANGE:
                begun[key] = len(result) - 1
            elif edge[2] == "End" and (start := begun.get(key)) is not None:
                begun = {other: index for other, index in begun.items() if index < start}
                group = Group("range", self.xml(result[start : start + 1]), result[start + 1 : -1], node.xml)
                result[start:] = [self._folded(group)]
        return result


def _is_prose(instruction: str, shown: str) -> bool:
    """Other fields show a number, a date or data, which Word computes again."""
    return bool(_PROSE_FIELD.match(instruction)) and has_words(shown)


def _field_step(node: Node) -> str:
    return node.element.value("fldCharType") if isinstance(node, Mark) and node.element else ""


def _kept(xml: str, shown: str) -> Mark:
    return Mark(Kind.LITERAL, xml, shown=shown) if shown.strip() else Mark(Kind.POINT, xml, LOOSE)


def _mark(element: Element, xml: str) -> Mark:
    if element.name in ("br", "cr"):
        return Mark(Kind.BREAK, xml, shown=" ")
    if element.name in ("sym", "object", "ruby", "pgNum") or element.name.endswith(":oMath"):
        return Mark(Kind.LITERAL, xml, shown="□")
    if element.name in ("tab", "ptab", "fldChar", "instrText"):
        return Mark(Kind.POINT, xml, BLOCK, element=element)
    return Mark(Kind.POINT, xml, LOOSE if element.name in _LOOSE else "", element=element)
