"""WordprocessingML, cut at its tags and never rebuilt. It has been found well-formed before it comes here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...parts import FormatError

MAX_DEPTH = 60

_NO_TAG = r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(?P<data>.*?)]]>"
ATTRIBUTES = r"""(?:[^>"'/]++|"[^"]*+"|'[^']*+')*+"""
_TAG = re.compile(rf"{_NO_TAG}|<(?P<end>/)?(?P<name>[^\s/>]+){ATTRIBUTES}(?P<empty>/)?>", re.DOTALL)
_REFERENCE = re.compile(rf"{_NO_TAG}|&#(?P<hex>x)?0*(?P<number>\w+);|&(?P<entity>\w+);", re.DOTALL)
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


@dataclass(slots=True)
class Element:
    name: str  # without Word's prefix, but with any other
    opening: str
    source: str
    start: int
    end: int
    closing: str = ""
    children: list["Element"] = field(default_factory=list)

    @property
    def xml(self) -> str:
        return self.source[self.start : self.end]

    @property
    def text(self) -> str:
        return _REFERENCE.sub(_character, self.source[self.start + len(self.opening) : self.end - len(self.closing)])

    def value(self, attribute: str = "val") -> str:
        found = re.search(rf"""[\s:]{attribute}\s*=\s*(["'])(.*?)\1""", self.opening)
        return found[2] if found else ""

    def find(self, name: str, *deeper: str) -> "Element | None":
        child = next((child for child in self.children if child.name == name), None)
        return child.find(*deeper) if child and deeper else child

    def words(self) -> str:
        return self.text if self.name == "t" else "".join(child.words() for child in self.children)


def _character(match: re.Match[str]) -> str:
    if match["number"]:
        return chr(int(match["number"], 16 if match["hex"] else 10))
    return _ENTITIES.get(match["entity"]) or match["data"] or ""


def prefix_of(xml: str) -> str:
    """That of the root, with its colon. Word writes `w:`."""
    name = next(match["name"] for match in _TAG.finditer(xml) if match["name"])
    return name[: name.find(":") + 1]


def paragraph_tags(xml: str, prefix: str, start: int = 0) -> Iterator[re.Match[str]]:
    tags = re.compile(rf"{_NO_TAG}|<(?P<end>/)?(?P<name>{re.escape(prefix)}p)(?=[\s>]){ATTRIBUTES}>", re.DOTALL)
    return (match for match in tags.finditer(xml, start) if match["name"])


def paragraphs(xml: str, prefix: str, start: int = 0) -> Iterator[tuple[int, int]]:
    """The span of each paragraph that is in no other. From a `start` inside one, they are those of its text boxes."""
    opened = []
    for tag in paragraph_tags(xml, prefix, start):
        if not tag["end"]:
            opened.append(tag.start())
        elif opened:
            first = opened.pop()
            if not opened:
                yield first, tag.end()


def parse(xml: str, prefix: str, offset: int) -> Element:
    opened = [Element("", "", xml, 0, len(xml))]
    for tag in _TAG.finditer(xml):
        if tag["end"]:
            element = opened.pop()
            element.end, element.closing = tag.end(), tag[0]
        elif tag["name"]:
            element = Element(tag["name"].removeprefix(prefix), tag[0], xml, *tag.span())
            opened[-1].children.append(element)
            if not tag["empty"]:
                opened.append(element)
            if len(opened) > MAX_DEPTH:
                raise FormatError(offset, f"elements are nested more than {MAX_DEPTH} deep")
    return opened[0].children[0]
