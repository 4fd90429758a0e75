"""What a model inherits from the one that it was made from, by that model's card."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from .. import bundled
from ..bundled.assembly import bundled_pairs
from ..local_paths import file_name, is_local
from ..models.checkpoint import read_card
from .card_text import header_of


class Lineage(NamedTuple):
    """
    Attributes:
        name: The base model, with no local path.
        hub_models: The base model if it is on the Hub, and otherwise its nearest ancestors there.
        terms: The licence of the base model, and of each model and corpus that its card states one for.
    """

    name: str
    hub_models: str | list[str] | None
    license: str | None
    license_link: str | None
    terms: list[tuple[str, str]]


def lineage_of(base_model: str, card: str | None = None) -> Lineage:
    """`base_model` is a folder, a Hub repository or a bundled model. Its card is read unless it is given."""
    is_on_hub = not is_local(base_model)
    pair = Path(base_model).name.rpartition("-")[0] if bundled.is_bundled(base_model) else None
    name = f"bundled:{pair}" if pair else base_model if is_on_hub else file_name(base_model)
    if name.startswith("bundled:") and (pair := name.removeprefix("bundled:")) in bundled_pairs():
        card = (files(bundled) / f"{pair}.md").read_text(encoding="utf-8")
    card = card or read_card(base_model) or ""
    header = header_of(card)
    stated = {key: value for key, value in header.items() if isinstance(value, str)}
    license = stated.get("license_name") or stated.get("license")
    hub_models = base_model if is_on_hub else header.get("base_model")
    terms = [(name, license or "unknown"), *_stated_terms(card)]
    return Lineage(name, hub_models, license, stated.get("license_link"), list(dict.fromkeys(terms)))


def _stated_terms(card: str) -> Iterator[tuple[str, str]]:
    """The first cell and the licence of each row, in the tables that have a column of licences."""
    tree = SyntaxTreeNode(MarkdownIt().enable("table").parse(card))
    for table in (node for node in tree.children if node.type == "table"):
        titles, *rows = [[_words(cell) for cell in row.children] for row in table.walk() if row.type == "tr"]
        if column := next((place for place, title in enumerate(titles) if re.match("(?i)licen[cs]e", title)), None):
            yield from ((row[0], row[column]) for row in rows)


def _words(cell: SyntaxTreeNode) -> str:
    return "".join(node.content for node in cell.walk() if node.type in ("text", "code_inline"))
