"""XML as a tree that knows where each element stands, so that the rest of the file can be copied."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from xml.parsers import expat

from ...parts import MAX_NESTING, FormatError

_TAG = re.compile(r"""<(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_NO_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(eq=False, slots=True)
class Element:
    tag: str  # with its prefix
    attributes: dict[str, str]
    start: int
    opening: str
    end: int = 0
    content: list["Element | str"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def text(self) -> str:
        return "".join(each if isinstance(each, str) else each.text for each in self.content)

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def children(self, *names: str) -> list["Element"]:
        return [each for each in self.content if isinstance(each, Element) and (not names or each.name in names)]

    def child(self, name: str) -> "Element | None":
        return next(iter(self.children(name)), None)

    def descendants(self) -> Iterator["Element"]:
        for child in self.children():
            yield child
            yield from child.descendants()


def parse_xml(text: str) -> Element:
    """No entity is expanded, and no other file is read."""
    data, parser = text.encode(errors="replace"), expat.ParserCreate("utf-8")
    opened = [Element("", {}, 0, "")]
    byte = character = 0

    def position(index: int) -> int:
        nonlocal byte, character
        byte, character = index, character + len(data[byte:index].decode(errors="ignore"))
        return character

    def start(tag: str, attributes: dict[str, str]) -> None:
        opening = _TAG.match(text, position(parser.CurrentByteIndex))
        assert opening is not None
        if len(opened) > MAX_NESTING:
            raise FormatError(opening.start(), f"elements are nested over {MAX_NESTING} deep")
        element = Element(tag, attributes, opening.start(), opening[0], opening.end())
        opened[-1].content.append(element)
        opened.append(element)

    def end(tag: str) -> None:
        if not (element := opened.pop()).opening.endswith("/>"):
            element.end = text.index(">", position(parser.CurrentByteIndex)) + 1

    def refuse_entity(name: str, *_: object) -> None:
        cause = f"the entity {name} is not one of XML's own, and those are never expanded. Write out its text"
        raise FormatError(position(parser.CurrentByteIndex), cause)

    parser.buffer_text, parser.buffer_size, parser.specified_attributes = True, len(data) + 1, True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda characters: opened[-1].content.append(characters)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        offset = len(data[: max(0, parser.ErrorByteIndex)].decode(errors="ignore"))
        raise FormatError(offset, f"this is not well-formed XML ({expat.ErrorString(error.code)})") from None
    return opened[0].children()[0]


def escaped(text: str, starts_line: bool = False) -> str:
    return escape(_NO_XML.sub("", text), quote=False).replace("\r", "&#13;")


def with_attributes(opening: str, changes: Mapping[str, str]) -> str:
    """A start tag in which these are changed where they stand, or added at the end."""
    spelt = {name: f' {name}="{escape(value)}"' for name, value in changes.items()}
    body = opening.removesuffix(">").removesuffix("/")
    return (
        _ATTRIBUTE.sub(lambda found: spelt.pop(found[1], found[0]), body)
        + "".join(spelt.values())
        + opening[len(body) :]
    )
