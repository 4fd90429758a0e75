"""The syntax of ICU MessageFormat, as far as translating needs it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

DEEPEST_CHOICE = 20

CHOICE = re.compile(r"\{\s*(?P<name>[^\s{},]+)\s*,\s*(?P<kind>plural|selectordinal|select)\s*,")
ARGUMENT = r"\{\s*(?P<argument>[^\s{},']++)\s*(?:,[^{}]*+)?\}"
QUOTED = r"'(?:[{}](?:[^']|'')*+|[<>][^'\s]*+)'"
QUOTED_IN_PLURAL = r"'\#(?:[^']|'')*+'"

_TOKEN, _TOKEN_IN_PLURAL = (
    re.compile(rf"''|(?P<quoted>{quoted})|{ARGUMENT}|[^{{}}'#]+|['#]")
    for quoted in (QUOTED, f"{QUOTED}|{QUOTED_IN_PLURAL}")
)
_OFFSET = re.compile(r"\s*offset:\s*(\d{1,9})")
_BRANCH = re.compile(r"\s*([^\s{}]+)\s*\{")
_END = re.compile(r"\s*\}")


class Argument(NamedTuple):
    raw: str
    name: str


class Pound(NamedTuple):
    """A `#` that shows the number of a plural."""

    name: str
    offset: int


class Choice(NamedTuple):
    name: str
    kind: str
    offset: int
    branches: Mapping[str, Sequence["Node"]]

    @property
    def pound(self) -> Pound | None:
        return None if self.kind == "select" else Pound(self.name, self.offset)

    @property
    def opening(self) -> str:
        return f"{{{self.name}, {self.kind}," + f" offset:{self.offset}" * bool(self.offset)


Node: TypeAlias = str | Argument | Pound | Choice  # text is as the message spells it


def parse(message: str) -> list[Node]:
    """A `ValueError` says what is wrong with it."""
    nodes, end = _nodes(message, 0, None, 0)
    if end < len(message):
        raise ValueError("a } closes nothing")
    return nodes


def walk(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for branch in node.branches.values() if isinstance(node, Choice) else ():
            yield from walk(branch)


def arguments(nodes: Sequence[Node]) -> set[str]:
    return {node.name for node in walk(nodes) if not isinstance(node, str)}


def _nodes(message: str, position: int, pound: Pound | None, depth: int) -> tuple[list[Node], int]:
    nodes: list[Node] = []
    while position < len(message) and message[position] != "}":
        if opening := CHOICE.match(message, position):
            choice, position = _choice(message, opening, depth + 1)
            nodes.append(choice)
        elif token := (_TOKEN_IN_PLURAL if pound else _TOKEN).match(message, position):
            text = pound if pound and token[0] == "#" else token[0]
            nodes.append(Argument(token[0], token["argument"]) if token["argument"] else text)
            position = token.end()
        else:
            raise ValueError("a { starts no argument")
    return nodes, position


def _choice(message: str, opening: re.Match[str], depth: int) -> tuple[Choice, int]:
    if depth > DEEPEST_CHOICE:
        raise ValueError(f"its choices are nested over {DEEPEST_CHOICE} deep")
    offset = _OFFSET.match(message, opening.end())
    branches: dict[str, list[Node]] = {}
    choice = Choice(opening["name"], opening["kind"], int(offset[1]) if offset else 0, branches)
    position = (offset or opening).end()
    while branch := _BRANCH.match(message, position):
        nodes, position = _nodes(message, branch.end(), choice.pound, depth)
        branches.setdefault(branch[1], nodes)
        position += 1
    if not (end := _END.match(message, position)):
        raise ValueError(f"the {choice.kind} of {choice.name} is not closed")
    if "other" not in branches:
        raise ValueError(f"the {choice.kind} of {choice.name} has no branch called other")
    return choice, end.end()
