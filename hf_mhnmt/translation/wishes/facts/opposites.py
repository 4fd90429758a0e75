"""A prefix or a particle turns an instruction round, and a model may overlook it.

No rule can see that in the translation. But the model then finds it as likely a translation of the opposite.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ...checks import Fault
from ...searches import Searches
from .fact import Fact, replaced

LONGEST_INSTRUCTION = 20  # words
# Leads, in nats. "Fill out" and "fill in" are alike, so a particle needs more evidence than a prefix, either way.
REVERSED_BELOW, DOUBTED_BELOW, CLEAR_FROM = -1.0, 2.0, 4.5
MOST_LIKELIHOOD_LOST = 5.0

_PARTICLES = {"out": "in", "off": "on"}
_COMMANDED = r"(?<=^\W*|\b(?:please|then|always|never|not|don't|you|can|must|should|to|and) )"
_TURNED = regex.compile(
    rf"(?i)\b(?:(?P<prefix>counter|anti)-?(?P<stem>\p{{L}}+wise)"
    rf"|{_COMMANDED}(?:(?P<prefix>un|dis|de)-?(?P<stem>\p{{L}}{{3,}})(?<!ed|ing|ly|able|[^s]s)"
    rf"|(?P<stem>\p{{L}}{{3,}})(?<!ed|ing|s) (?P<particle>out|off)))\b(?!-)"
)
_HINT = regex.compile(r"(?i)wise\b|\b(?:un|dis|de|out\b|off\b)")
_INSTRUCTION = regex.compile(r"(?i)\b(?:you|your|please|remember|forget|sure|must|click|press)\b|wise\b")
# How each language turns a word round.
_NEGATIONS = {
    "de": [(r"\b[Aa]\Kn", "b"), (r"\bein", "aus"), (r"\bEin", "Aus"), (r"\bver", "ent"), (r"\bim\b", "gegen den")],
    "fr": [(r"\b(?:re)?(?=[b-df-hj-np-tv-z]\w{3,}e[rz]\b)", "dé"), (r"\b(?=[aeiou]\w{3,}e[rz]\b)", "dés")],
}


class Reading(NamedTuple):
    likelihood: float  # of a translation, given the source
    lead: float  # over its likelihood given the opposite


class Judge:
    """It reads all that is waiting at once, when the first answer is needed."""

    def __init__(self, searches: Searches) -> None:
        self.decoder, self.vocabulary, self.language = searches.decoder, searches.vocabulary, searches.languages[1]
        self.waiting: dict[tuple[Opposite, str], None] = {}

    def read(self) -> None:
        codec, waiting, self.waiting = self.decoder.codec, self.waiting, {}
        labels = codec.encode_targets([translation for _, translation in waiting for _ in range(2)])
        sources = codec.source_inputs([text for fact, _ in waiting for text in (fact.source, fact.opposite)])
        found = self.decoder.read([row | {"labels": ids} for row, ids in zip(sources, labels, strict=True)])
        sums = [float(scores[range(len(ids)), ids].sum()) for scores, ids in zip(found, labels, strict=True)]
        for (fact, translation), meant, opposite in zip(waiting, sums[::2], sums[1::2], strict=True):
            fact.readings[translation] = Reading(meant, meant - opposite)


class Opposite(Fact):
    def __init__(self, match: regex.Match[str], judge: Judge) -> None:
        super().__init__(match[0])
        prefix, stem, particle = match["prefix"], match["stem"], match["particle"]
        if particle:
            other, self.plainer = f"{stem} {_PARTICLES[particle.lower()]}", [stem + particle]
        else:
            other = stem.capitalize() if prefix.istitle() else stem
            self.plainer = [f"{prefix}-{stem}", *[f"counter-{stem}"] * stem.endswith("wise")]
        self.source, self.opposite = match.string, replaced(match.string, match.span(), other)
        self.reversed_below, self.clear_from = (REVERSED_BELOW, CLEAR_FROM) if particle else (DOUBTED_BELOW,) * 2
        self.judge, self.draft = judge, ""
        self.readings: dict[str, Reading] = {}

    @property
    def fault(self) -> Fault:
        is_reversed = self.readings[self.draft].lead < self.reversed_below
        return Fault(2, f'the translation may say the opposite of "{self.said}".' * is_reversed)

    def hear(self, draft: str) -> None:
        self.draft = draft
        self.judge.waiting[self, draft] = None

    def is_kept(self, translation: str) -> bool:
        (draft,) = self._read([self.draft])
        if draft.lead >= DOUBTED_BELOW:
            return True
        (own,) = self._read([translation])
        return own.lead >= self.clear_from and own.likelihood >= draft.likelihood - MOST_LIKELIHOOD_LOST

    def last_resort(self, translation: str) -> str:
        """Each word in turn is turned round, and the model says which makes sense."""
        text = translation[:1].lower() + translation[1:]
        places = ((m, new) for pattern, new in _NEGATIONS[self.judge.language] for m in regex.finditer(pattern, text))
        turned = [replaced(text, match.span(), new) for match, new in places]
        turned = [each[0].upper() + each[1:] if translation[0].isupper() else each for each in turned]
        self._read(turned)
        return max(filter(self.is_kept, turned), key=self.readings.__getitem__, default=translation)

    def _read(self, translations: Sequence[str]) -> list[Reading]:
        if unread := [(self, each) for each in translations if each not in self.readings]:
            self.judge.waiting |= dict.fromkeys(unread)
            self.judge.read()
        return [self.readings[each] for each in translations]


def opposites_in(text: str, judge: Judge) -> Iterator[Fact]:
    if text.count(" ") >= LONGEST_INSTRUCTION or not _HINT.search(text):
        return
    for match in _TURNED.finditer(text):
        stem, length = match["stem"].lower(), judge.vocabulary.length
        # A word that is one token, such as "design", is well known to the model as a whole.
        is_turned = match["particle"] or stem.endswith("wise") or (length(match[0].lower()) > 1 and length(stem) <= 3)
        if is_turned and (match.start() == 0 or _INSTRUCTION.search(text)):
            yield Opposite(match, judge)
