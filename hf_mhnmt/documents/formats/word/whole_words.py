"""Word may cut a word anywhere. A translation has other letters, so every cut moves to the edge of a word."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import regex

from ....prose.spans import UNSPACED
from ...parts import Kind
from .runs import LOOSE, Group, Mark, Node, Seam, Style, Text, words_of, xml_text

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"(?V1){_LETTER}+(?:['’]{_LETTER}+)*")
_WORD_BACKWARDS = regex.compile(rf"(?V1r){_LETTER}+")
_LAST_TOKEN = regex.compile(rf"(?V1r)[\S--[{UNSPACED}]]*{_LETTER}")  # all of an address, which must not be cut
_ORDINAL = regex.compile(r"\d+\p{Ll}{1,3}")
_WITH_NOTE = regex.compile(r"\p{L}+\p{Ll}{2}\d+")


def with_whole_words(nodes: list[Node], prefix: str) -> list[Node]:
    result: list[Node] = []
    for is_text, stretch in groupby(_mended(nodes), key=lambda node: isinstance(node, Text)):
        found = list(stretch)
        result += _evenly_styled([node for node in found if isinstance(node, Text)], prefix) if is_text else found
    for node in result:
        if isinstance(node, Group):
            node.children = with_whole_words(node.children, prefix)
    return _with_marks_tied(result)


def _edge(node: Node, side: int) -> Text | None:
    """The text with which it begins (0) or ends (-1)."""
    if isinstance(node, Group):
        return _edge(node.children[side], side) if node.children else None
    return node if isinstance(node, Text) else None


def _has_letter(node: Node, side: int) -> bool:
    text = _edge(node, side)
    return bool(text and text.text[side].isalpha() and _WORD.match(text.text[side]))


def _mended(nodes: list[Node]) -> list[Node]:
    """A mark inside a word comes after it, and a group that has part of a word gets all of it."""
    result: list[Node] = []
    held: list[Node] = []
    for node in nodes:
        is_in_word = bool(result) and _has_letter(result[-1], -1)
        if is_in_word and isinstance(node, Mark) and node.name == LOOSE:
            held.append(node)
        elif rest := _joined(result, node) if is_in_word and _has_letter(node, 0) else node:
            result += [*held, rest]
            held = []
    return result + held


def _joined(nodes: list[Node], node: Node) -> Node | None:
    """Make whole the word that `nodes` begin and `node` goes on with, and give what is left of `node`."""
    last, end, start = nodes[-1], _edge(nodes[-1], -1), _edge(node, 0)
    assert end and start
    if isinstance(node, Text) and (word := _WORD.match(node.text)):
        if isinstance(last, Group):
            last.children.append(Text(word[0], end.style))
        else:
            nodes.append(Text(word[0], node.style))
        return Text(node.text[word.end() :], node.style) if word.end() < len(node.text) else None
    assert isinstance(node, Group)
    if not isinstance(last, Group):
        node.children[:0] = [Text(_take_last_word(nodes), start.style)]
    elif last.name == node.name and _is_plain(node, end.style) and (last.seams or _is_plain(last, end.style)):
        last.seams.append(Seam(last.closing + node.opening, len(words_of(node))))
        last.children += node.children
        last.closing = node.closing
        return None
    return node


def _is_plain(group: Group, style: Style) -> bool:
    return all(isinstance(child, Text) and child.style == style for child in group.children)


def _take_last_word(nodes: list[Node]) -> str:
    taken = []
    while nodes and isinstance(last := nodes[-1], Text) and (word := _WORD_BACKWARDS.match(last.text)):
        taken.append(word[0])
        nodes[-1:] = [last._replace(text=last.text[: word.start()])] if word.start() else []
    return "".join(reversed(taken))


def _evenly_styled(texts: list[Text], prefix: str) -> Iterator[Node]:
    """One style for each word, and none for a lone space. A formula such as H₂O is kept as it is."""
    text = "".join(each.text for each in texts)
    styles: list[Style | Mark | None] = [each.style for each in texts for _ in each.text]
    counts = Counter(styles)
    if len(counts) > 1:
        for word in _WORD.finditer(text):
            own = [style for style in styles[slice(*word.span())] if isinstance(style, Style)]
            if len(set(own)) == 1:
                continue
            if len({"vertAlign" in "".join(style.properties) for style in own}) == 1:
                styles[slice(*word.span())] = [min(own, key=counts.__getitem__)] * len(own)
            elif _ORDINAL.fullmatch(word[0]):
                styles[slice(*word.span())] = own[:1] * len(own)
            elif not _WITH_NOTE.fullmatch(word[0]):
                xml = "".join(xml_text(each, prefix) for each in map(Text, word[0], own))
                styles[slice(*word.span())] = [Mark(Kind.LITERAL, xml, shown=word[0]), *[None] * (len(own) - 1)]
        for space in regex.finditer(r"(?<=\S) (?=\S)", text):
            if isinstance(before := styles[space.start() - 1], Style) and before == styles[space.end()]:
                styles[space.start()] = before
    for style, letters in groupby(zip(styles, text, strict=True), key=lambda letter: letter[0]):
        if style:
            yield Text("".join(letter for _, letter in letters), style) if isinstance(style, Style) else style


def _with_marks_tied(nodes: list[Node]) -> list[Node]:
    """A note mark goes with the word before it, and a deletion with what was inserted for it."""
    result: list[Node] = []
    for node in nodes:
        last = result[-1] if result else None
        if isinstance(node, Mark) and node.name == LOOSE:
            if isinstance(last, Group):
                last.closing += node.xml
                continue
            if isinstance(last, Text) and (word := _LAST_TOKEN.match(last.text)):
                result[-1:] = [last._replace(text=last.text[: word.start()])] * bool(word.start())
                node = Group(LOOSE, "", [last._replace(text=word[0])], node.xml)
        elif isinstance(node, Group) and node.name == "ins" and isinstance(last, Mark) and last.name == LOOSE:
            node.opening = last.xml + node.opening
            result.pop()
        result.append(node)
    return result
