"""One sentence as a row of the page's table. Every text of the user's or the model's is escaped here."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from html import escape
from statistics import fmean
from typing import NamedTuple

from .influence import Influence, Link, SentenceInfluence
from .records import SentenceRecord
from .words import WORD, changed_words

LISTED_CHANGES = 3
LISTED_LINKS = 3


class Columns(NamedTuple):
    draft: bool
    context_version: str | None  # the column that the decoder's hops read; None leaves out their columns
    gate: bool

    def titles(self) -> list[str]:
        hops = ["Attended to"] * bool(self.context_version) + ["Gate"] * self.gate
        return ["Line", "Source", *(["Draft", "Final", *hops] if self.draft else ["Translation"])]


def sentence_row(
    name: str | None, window: Sequence[SentenceRecord], influence: SentenceInfluence | None, columns: Columns
) -> str:
    """The row of the last record of `window`.

    The script finds the words of a row that has a `name`. The others have fewer elements, so that a long page loads.
    """
    record = window[-1]
    left, entered = changed_words(record.shown.draft, record.shown.final)
    source, final = influence or ([], [])
    warnings = "".join(f'<p class="warning">{escape(warning)}</p>' for warning in record.warnings)
    cell = partial(_cell, record, name is not None)
    cells = [f'<th scope="row">{record.line:d}</th>', cell("source", (), source)]
    if columns.draft:
        cells.append(cell("draft", left, []))
    cells.append(cell("final", entered, final, warnings))
    if columns.context_version:
        cells.append(f'<td class="attended">{_attended(window, source, final, entered, columns.context_version)}</td>')
    if columns.gate:
        cells.append(f'<td class="gate">{_gate(final) or _gate(source)}</td>')
    kinds = ["changed"] * bool(left or entered) + ["warned"] * bool(record.warnings)
    identity = f' id="{name}"' if name else ""
    return f'<tr{identity} class="{" ".join(kinds)}">{"".join(cells)}</tr>'


def _cell(
    record: SentenceRecord,
    every_word: bool,
    version: str,
    changed: Collection[int],
    influences: list[Influence],
    notes: str = "",
) -> str:
    text, modelled = getattr(record.shown, version), getattr(record.modelled, version)
    parts, position = [], 0
    for index, word in enumerate(WORD.finditer(text)):
        if not every_word and index not in changed:
            continue
        tag = "span" if index not in changed else "del" if version == "draft" else "ins"
        data = _data(influences[index]) if influences else ""
        parts.append(f"{escape(text[position : word.start()])}<{tag}{data}>{escape(word[0])}</{tag}>")
        position = word.end()
    parts.append(escape(text[position:]))
    if modelled != text:
        verb = "read" if version == "source" else "wrote"
        notes += f'<details><summary>as the model {verb} it</summary><p dir="auto">{escape(modelled)}</p></details>'
    return f'<td class="{version}"><p class="text" dir="auto">{"".join(parts)}</p>{notes}</td>'


def _data(influence: Influence) -> str:
    """Numbers only."""
    links = [[link.distance, link.word, round(link.weight, 3)] for link in influence.earlier + influence.draft]
    values = json.dumps([links, [round(gate, 2) for gate in influence.gates]], separators=(",", ":"))
    return f' tabindex="0" data-read="{values}"' if any(influence) else ""


def _attended(
    window: Sequence[SentenceRecord], source: list[Influence], final: list[Influence], entered: set[int], version: str
) -> str:
    """What each changed word read or, without one, the sentence as a whole."""

    def listed(links: Sequence[Link], version: str) -> str:
        words = (WORD.findall(getattr(window[-1 - link.distance].shown, version))[link.word] for link in links)
        return " ".join(
            f'<span class="link"><bdi>{escape(word)}</bdi> <small>{link.weight:.0%}</small></span>'
            for word, link in zip(words, links[:LISTED_LINKS], strict=False)
        )

    own = WORD.findall(window[-1].shown.final)
    if changes := [index for index in sorted(entered) if final and final[index].earlier][:LISTED_CHANGES]:
        return "".join(f"<p><ins>{escape(own[i])}</ins> ← {listed(final[i].earlier, version)}</p>" for i in changes)
    if not any(influence.earlier for influence in final):
        final, version = source, "source"
    weights: Counter[tuple[int, int]] = Counter()
    for link in (link for influence in final for link in influence.earlier):
        weights[link.distance, link.word] += link.weight / len(final)  # type: ignore[assignment]
    return (
        f'<p class="overall">{listed([Link(*place, weight) for place, weight in weights.most_common()], version)}</p>'
    )


def _gate(influences: list[Influence]) -> str:
    layers = [fmean(layer) for layer in zip(*(i.gates for i in influences if i.gates), strict=True)]
    if not layers:
        return ""
    bars = "".join(f'<i style="height:{gate:.0%}"></i>' for gate in layers)
    values = " ".join(f"{gate:.2f}" for gate in layers)
    return f'<span class="bars" title="by layer: {values}">{bars}</span> {fmean(layers):.2f}'
