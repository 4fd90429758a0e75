"""A program's message as parts. Choices move to the outside, so that each branch is a whole sentence."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import NamedTuple

from ....prose.literals import is_count
from ...literals import protect
from ...parts import Conversion, Count, Encoded, FormatError, Kind, Message, Note, Part, Passage, Piece
from . import icu
from .icu import Argument, Choice, Node, Pound
from .placeholders import Syntax
from .plurals import Branch, plural_branches, with_ordinal_ending

MOST_SENTENCES = 100  # that the choices of one message may multiply to

# Symfony, Laravel and Vue put a bar between plural forms, and a form may begin with the counts that it serves.
_BETWEEN_FORMS = re.compile(r"((?:^|\|(?![^{}]{0,200}\}))(?:\s*(?:\{[\d, ]+\}|[\[\]][-+\w*]+, ?[-+\w*]+[\[\]]))?)")


class _Shown(NamedTuple):
    """The number that a branch is for."""

    pound: Pound
    example: int


class _Leaf(NamedTuple):
    nodes: Sequence[Node]
    pound: Pound | None  # what `#` means here
    shown: _Shown | None


def message(text: str, offset: int, note: Note, conversion: Conversion, encode: Callable[[str], str]) -> Part:
    """It is read as ICU if it is valid as such."""
    try:
        nodes = icu.parse(text)
    except ValueError as error:
        if icu.CHOICE.search(text):
            raise FormatError(offset, f"this ICU message is broken: {error}") from None
        nodes = None
    syntax = Syntax(is_icu=nodes is not None)
    if nodes and any(isinstance(node, Choice) for node in nodes):
        parts = list(_Branches(note, conversion).parts(_Leaf(nodes, None, None)))
        whole = Message(0, text, note, parts, lambda target: target if _takes(target, nodes) else None)
    elif "|" in text:
        whole = _sentences(text, note, syntax)._replace(parts=list(_forms(text, note, syntax)))
    else:
        whole = _sentences(text, note, syntax)
    return Encoded(offset, [whole], encode)


def _takes(translation: str, source: Sequence[Node]) -> bool:
    try:
        return icu.arguments(icu.parse(translation)) == icu.arguments(source)
    except ValueError:
        return False


def _sentences(text: str, note: Note, syntax: Syntax) -> Message:
    def reuse(target: str) -> str | None:
        before, _, after = text.partition(text.strip() or " ")
        return before + target.strip() + after if syntax.is_translation_of(target, text) else None

    return Message(0, text, note, list(syntax.parts(text)), reuse)


def _forms(text: str, note: Note, syntax: Syntax) -> Iterator[Part]:
    before, *rest = _BETWEEN_FORMS.split(text)
    yield before
    for number, bar, form in zip(count(1), rest[::2], rest[1::2]):
        shown = next(filter(is_count, syntax.literals(form)), None) if len(rest) == 4 else None
        yield from (bar, _sentences(form, note._replace(plural=Count(shown, number) if shown else None), syntax))


class _Branches(NamedTuple):
    note: Note
    conversion: Conversion

    def parts(self, leaf: _Leaf) -> Iterator[Part]:
        choices = [node for node in leaf.nodes if isinstance(node, Choice)]
        if 0 < len(choices) <= icu.DEEPEST_CHOICE:
            spread = list(islice(self._spread(leaf), 3 * MOST_SENTENCES + 1))
            leaves = [each for each in spread if isinstance(each, _Leaf)]
            if len(spread) <= 3 * MOST_SENTENCES and len(leaves) <= MOST_SENTENCES and all(map(_can_be_said, leaves)):
                yield from (each if isinstance(each, str) else self._message(each) for each in spread)
                return
        yield self._in_place(leaf) if choices else self._message(leaf)

    def _spread(self, leaf: _Leaf) -> Iterator[str | _Leaf]:
        """Plurals go innermost, where `#` can show their number."""
        choices = (node for node in leaf.nodes if isinstance(node, Choice))
        if (choice := min(choices, key=lambda each: (each.kind != "select", each.offset), default=None)) is None:
            yield leaf
        else:
            for each in self._branches(choice, leaf):
                yield from [each] if isinstance(each, str) else self._spread(each)

    def _branches(self, choice: Choice, leaf: _Leaf) -> Iterator[str | _Leaf]:
        """`leaf` once for each branch. Its other choices on the same argument are decided too."""

        def is_same(node: Node) -> bool:
            return isinstance(node, Choice) and node.opening == choice.opening

        def chosen(keys: Sequence[str]) -> list[Node]:
            nodes: list[Node] = []
            for node in leaf.nodes:
                if isinstance(node, Choice) and is_same(node):
                    nodes += node.branches[next((key for key in keys if key in node.branches), "other")]
                else:
                    nodes.append(node)
            return nodes

        same = (node for node in leaf.nodes if isinstance(node, Choice) and is_same(node))
        keys = list(dict.fromkeys(key for node in same for key in node.branches))
        branches = [Branch(key, (key,)) for key in keys]
        if pound := choice.pound:
            shows = any(_shows(node, pound) for node in icu.walk(chosen(["one", f"={1 + choice.offset}"])))
            branches = list(plural_branches(keys, choice.offset, choice.kind != "plural", shows, self.conversion))
        yield choice.opening
        for key, sources, example in branches:
            nodes = chosen(sources)
            is_shown = pound and any(_shows(node, pound) for node in icu.walk(nodes))
            shown = _Shown(pound, example) if pound and is_shown and example is not None else leaf.shown
            yield from (f" {key} {{", _Leaf(nodes, pound, shown), "}")
        yield "}"

    def _message(self, leaf: _Leaf) -> Message:
        syntax, text = Syntax(is_icu=True, in_plural=bool(leaf.pound)), _spelt(leaf.nodes, leaf.pound)
        if leaf.shown is None:
            return _sentences(text, self.note, syntax)
        numbers = [_spelt([node], leaf.pound) for node in leaf.nodes if _shows(node, leaf.shown.pound)]
        holder = next((each for each in syntax.literals(text) for number in numbers if number in each), None)
        note = self.note._replace(plural=Count(holder, leaf.shown.example) if holder else None)
        whole = _sentences(text, note, syntax)
        ended = partial(with_ordinal_ending, example=leaf.shown.example, target=self.conversion.target)
        return whole._replace(parts=[Encoded(None, whole.parts, ended)])

    def _in_place(self, leaf: _Leaf) -> Message:
        """Each choice stands in the sentence like a word, and its branches are translated alone."""
        syntax, pieces = Syntax(is_icu=True, in_plural=bool(leaf.pound)), []
        for node in leaf.nodes:
            if isinstance(node, Choice):
                inner: list[Part] = []
                for each in self._branches(node, _Leaf([node], None, None)):
                    inner += [each] if isinstance(each, str) else self.parts(each)
                pieces.append(Piece(Kind.LITERAL, f"{{{node.name}}}", inner=inner))
            else:
                pieces.append(Piece(Kind.TEXT, text := _spelt([node], leaf.pound), text))
        passage = Passage(0, protect(pieces, syntax.find), syntax.escape)
        return Message(0, "", self.note, [passage], lambda target: None)


def _shows(node: Node, pound: Pound) -> bool:
    return node == pound or (isinstance(node, Argument) and node.name == pound.name and not pound.offset)


def _can_be_said(leaf: _Leaf) -> bool:
    """Only `#` subtracts an offset."""
    return all(node == leaf.pound or not node.offset for node in leaf.nodes if isinstance(node, Pound))


def _spelt(nodes: Sequence[Node], pound: Pound | None) -> str:
    """Nodes that are no choices, for a place where `#` means `pound`."""

    def spelt(node: Node) -> str:
        if isinstance(node, Pound):
            return "#" if node == pound else f"{{{node.name}, number}}"
        if isinstance(node, Argument):
            return node.raw
        assert isinstance(node, str)
        return "'#'" if pound and node == "#" else node[1:-1] if not pound and node.startswith("'#") else node

    return "".join(map(spelt, nodes))
