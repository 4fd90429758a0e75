"""Draft sentences so that their wishes are met: lead the model, judge what it writes, and lead it further."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import regex

from ...portable.masking import Masked
from ...portable.sentence_decoder import Hypothesis, SentenceDecoder, position_limit
from ...portable.two_pass import Observer
from ..checks import Fault, faults
from .wish import Steer, Wish, combined

MOST_TURNS = 3
LEAST_LENGTH = 0.5  # of the source's tokens: after an example the model is apt to stop at once


@dataclass
class Request:
    """A sentence with its wishes. `steers` has what each of them asked for when `draft` was written."""

    masked: Masked
    wishes: Sequence[Wish]
    languages: tuple[str, str]
    steers: list[Steer] = field(default_factory=list)
    draft: list[Hypothesis] = field(default_factory=list)

    def repaired(self, hypothesis: Hypothesis) -> Hypothesis:
        text = hypothesis.text
        for wish in self.wishes:
            text = wish.repaired(text)
        return hypothesis._replace(text=text)

    def judged(self, hypothesis: Hypothesis, masked: Masked | None = None) -> tuple[Hypothesis, list[Fault]]:
        """With the wishes' repairs, and the faults that remain. `masked` is another wording that it answers."""
        hypothesis = self.repaired(hypothesis)
        return hypothesis, [*faults(masked or self.masked, hypothesis, self.languages), *self.unmet(hypothesis.text)]

    def unmet(self, translation: str) -> list[Fault]:
        return [fault for wish in self.wishes for fault in wish.faults(translation)]

    def weight(self, hypothesis: Hypothesis) -> int:
        return sum(fault.weight for fault in self.judged(hypothesis)[1])

    def candidates(self, found: Sequence[Hypothesis]) -> Iterator[Hypothesis]:
        """What a remedy found and the draft, which a wish may have learnt to repair, each with the wishes' variants."""
        for each in (*found, self.draft[0]):
            yield each
            texts = (text for wish in self.wishes for text in wish.variants(self.draft[0].text, each.text))
            yield from (each._replace(text=text) for text in texts)

    def remedies(self, turn: int) -> list[list[Steer]]:
        """Each is a steer for every wish. One that is met keeps the steer that met it."""
        best = self.repaired(self.draft[0])
        offered = [wish.remedies(best.text, turn) if any(wish.faults(best.text)) else () for wish in self.wishes]
        remedies = [[new or old for new, old in zip(each, self.steers, strict=True)] for each in zip_longest(*offered)]
        is_misled = not turn and combined(self.steers) != Steer() and any(faults(self.masked, best, self.languages))
        return remedies + [[Steer()] * len(self.steers)] * is_misled


class Steering:
    """`wider` gives a decoder that returns so many hypotheses."""

    def __init__(self, decoder: SentenceDecoder, wider: Callable[[int], SentenceDecoder]) -> None:
        self.decoder, self.wider = decoder, wider
        # A graph is of one sentence, and a caller's own limits would cut the examples.
        self.can_lead = not (decoder.codec.graphs or decoder.stated_limit or "eos_token_id" in decoder.options)

    def draft(self, requests: Sequence[Request], observer: Observer, retries: bool) -> None:
        """Fill in each request's `draft`."""
        for request in requests:
            request.steers = [wish.steer for wish in request.wishes]
        asked = [(request.masked.text, combined(request.steers)) for request in requests]
        for request, found in zip(requests, self.translate(asked, observer), strict=True):
            request.draft = found[: self.decoder.hypothesis_count]
            for wish in request.wishes:
                wish.hear(found[0].text)
        for turn in range(MOST_TURNS * (retries and self.can_lead)):
            self._remedy([request for request in requests if request.wishes], turn)
        for request in requests:
            request.draft[0] = request.repaired(request.draft[0])

    def _remedy(self, requests: Sequence[Request], turn: int) -> None:
        tries = [(index, steers) for index, request in enumerate(requests) for steers in request.remedies(turn)]
        to_beat = {index: requests[index].weight(requests[index].draft[0]) for index in dict(tries)}
        answers = self.translate([(requests[i].masked.text, combined(steers)) for i, steers in tries], Observer())
        better: dict[int, dict[str, tuple[int, Hypothesis, list[Steer]]]] = defaultdict(dict)
        for (index, steers), found in zip(tries, answers, strict=True):
            request = requests[index]
            for each in request.candidates(found):
                if (weight := request.weight(each)) < to_beat[index]:
                    better[index].setdefault(request.repaired(each).text, (weight, each, steers))
        lightest = {
            index: [text for text, (weight, *_) in found.items() if weight == min(w for w, *_ in found.values())]
            for index, found in better.items()
        }
        ties = [(requests[i].masked.text, text) for i, texts in lightest.items() if len(texts) > 1 for text in texts]
        likelihoods = dict(zip(ties, self.likelihoods(ties), strict=True))
        for index, texts in lightest.items():
            request = requests[index]
            best = max(texts, key=lambda text: likelihoods.get((request.masked.text, text), 0.0))
            _, request.draft[0], request.steers = better[index][best]

    def likelihoods(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The mean log-probability of each translation's tokens, given its source alone."""
        codec = self.decoder.codec
        labels = codec.encode_targets([translation for _, translation in pairs])
        rows = [
            row | {"labels": ids} for row, ids in zip(codec.source_inputs([s for s, _ in pairs]), labels, strict=True)
        ]
        found = zip(self.decoder.read(rows) if rows else (), labels, strict=True)
        return [float(scores[range(len(ids)), ids].mean()) for scores, ids in found]

    def translate(
        self, asked: Sequence[tuple[str, Steer]], observer: Observer, decoder: SentenceDecoder | None = None
    ) -> list[list[Hypothesis]]:
        """The hypotheses of each source under its steer, without the examples."""
        decoder, results = decoder or self.decoder, {}
        asked = [(text, steer if self.can_lead else Steer()) for text, steer in asked]
        groups = defaultdict(list)
        for each in dict.fromkeys(asked):
            groups[each[1].alternatives].append(each)
        for count, group in groups.items():
            plain = decoder.codec.source_inputs([_reworded(*each) for each in group])
            led = [self._led(row, *each) for row, each in zip(plain, group, strict=True)]
            search = self.wider(count) if count > decoder.hypothesis_count else decoder
            found = search([row for row, _ in led], observer.advance)
            for each, (_, lead), hypotheses in zip(group, led, found, strict=True):
                results[each] = [self._without(lead, hypothesis) for hypothesis in hypotheses]
        observer.advance(len(asked) - len(results))
        return [list(results[each]) for each in asked]

    def _led(self, row: dict[str, Any], text: str, steer: Steer) -> tuple[dict[str, Any], list[int]]:
        """The decoder's example, and the tokens that it will write for the steer's examples."""
        codec, lead = self.decoder.codec, []
        head, tail = codec.label_ends if steer != Steer() else (0, 0)
        if steer.examples:
            sources, targets = zip(*steer.examples, strict=True)
            (ids,), (labels,) = (
                codec.encode_sources([" ".join([*sources, _reworded(text, steer)])]),
                codec.encode_targets([" ".join(targets)]),
            )
            if max(len(ids), len(labels)) <= position_limit(self.decoder.model) // 2:
                lead, own = labels[head:-tail], len(row["input_ids"]) - len(codec.encode_sources([""])[0])
                row = row | {"input_ids": ids, "least_tokens": head + len(lead) + max(1, int(LEAST_LENGTH * own))}
        if lead or steer.start:
            (start,) = codec.encode_targets([steer.start])
            row = row | {"start_ids": [*start[:head], *lead, *start[head:-tail]]}
        if steer.banned:
            words = [ids[head:-tail] for ids in codec.encode_targets(steer.banned)]
            row = row | {"banned_ids": [max(ids, key=lambda id_: len(codec.decode([id_]))) for ids in words if ids]}
        return row, lead

    def _without(self, lead: list[int], hypothesis: Hypothesis) -> Hypothesis:
        if not lead:
            return hypothesis
        codec = self.decoder.codec
        start = 1 + codec.label_ends[0]
        text = hypothesis.text.removeprefix(codec.decode(lead)).lstrip(" .,:;!?")  # it may close the example again
        return hypothesis._replace(text=text, ids=hypothesis.ids[:start] + hypothesis.ids[start + len(lead) :])


def _reworded(text: str, steer: Steer) -> str:
    for old, new in steer.rewordings:
        text = regex.sub(rf"(?<!\w){regex.escape(old)}(?!\w)", new.replace("\\", r"\\"), text)
    return text
