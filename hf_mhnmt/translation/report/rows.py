"""What the page shows of one sentence. row.html lays it out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import fmean

from ..confidence import LOW
from .influence import Influence, Influences, Link
from .records import SentenceRecord
from .words import WORD, changed_words

LISTED_CHANGES = 3
LISTED_LINKS = 3

Listed = list[tuple[str, float]]  # words of earlier sentences, with their weights


class Row:
    """The row of a `record`, which stands in `document` at `position` among the sentences that the model read."""

    def __init__(self, record: SentenceRecord, document: int, position: int | None) -> None:
        self.record = record
        self.document = document
        self.position = position
        self.is_changed = record.shown.draft.split() != record.shown.final.split()
        self.is_doubtful = record.confidence < LOW
        # The script finds the words of a row that has a name. The others have fewer elements, so a long page loads.
        self.name: str | None = None
        self.window: Sequence[SentenceRecord] = [record]
        self.influences: Influences = {}

    @cached_property
    def changes(self) -> dict[str, set[int]]:
        """By version, the positions of the words that context took out or put in."""
        left, entered = changed_words(self.record.shown.draft, self.record.shown.final)
        return {"source": set(), "draft": left, "final": entered}

    @property
    def kinds(self) -> list[str]:
        return ["changed"] * any(self.changes.values()) + ["warned"] * bool(self.record.warnings)

    def pieces(self, version: str) -> Iterator[tuple[str, str, str]]:
        """The whole text, each piece with its element and its data for the script, if it has those."""
        text, influences, position = getattr(self.record.shown, version), self.influences.get(version), 0
        for index, word in enumerate(WORD.finditer(text)):
            if self.name or index in self.changes[version]:
                tag = "span" if index not in self.changes[version] else "del" if version == "draft" else "ins"
                yield text[position : word.start()], "", ""
                yield word[0], tag, _data(influences[index]) if influences else ""
                position = word.end()
        yield text[position:], "", ""

    def read_by_changes(self, version: str) -> list[tuple[str, Listed]]:
        """The first changed words, each with what it read of the earlier sentences' `version`."""
        own, final = WORD.findall(self.record.shown.final), self.influences.get("final")
        readers = [(own[i], final[i].earlier) for i in sorted(self.changes["final"]) if final and final[i].earlier]
        return [(word, self._listed(links, version)) for word, links in readers[:LISTED_CHANGES]]

    def read_overall(self, version: str) -> Listed:
        """What the translation as a whole read or, if that is nothing, what the source did."""
        influences = self.influences.get("final", [])
        if not any(influence.earlier for influence in influences):
            influences, version = self.influences.get("source", []), "source"
        weights: defaultdict[tuple[int, int], float] = defaultdict(float)
        for link in (link for influence in influences for link in influence.earlier):
            weights[link.distance, link.word] += link.weight / len(influences)
        links = [Link(*place, weight) for place, weight in weights.items()]
        return self._listed(sorted(links, key=lambda link: -link.weight), version)

    def gates(self) -> list[float]:
        """By layer, a mean over the translation's words or, if they have no gates, over the source's."""
        final, source = ([i.gates for i in self.influences.get(side, []) if i.gates] for side in ("final", "source"))
        return [fmean(layer) for layer in zip(*(final or source), strict=True)]

    def _listed(self, links: list[Link], version: str) -> Listed:
        words = [WORD.findall(getattr(record.shown, version)) for record in reversed(self.window)]
        return [(words[link.distance][link.word], link.weight) for link in links[:LISTED_LINKS]]


def _data(influence: Influence) -> str:
    links = [[link.distance, link.word, round(link.weight, 3)] for link in influence.earlier + influence.draft]
    gates = [round(gate, 2) for gate in influence.gates]
    return json.dumps([links, gates], separators=(",", ":")) if any(influence) else ""
