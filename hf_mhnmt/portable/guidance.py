"""Context without training: the model reads a sentence alone and joined to earlier ones, and the two are mixed.

    score(token) = log_softmax(base + weight * (joined - alone))

`base` is the model with its trained context weights if it has any, and otherwise `alone`. A draft is scored in one
parallel pass. Where another token is ahead, it takes that place, and the model finishes the sentence without context:
the joined reading would drop or merge clauses. The new sentence is scored in turn, and must win by a margin.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from .batching import Example
from .sentence_codec import SentenceCodec

WEIGHT = 1.0
MOST_GAIN = 10.0  # of one token from the joined reading, or the mix could favour tokens that neither reading wants
PLAUSIBLE = -6.0  # only a token that the backbone itself finds so likely, alone or joined, is tried
MARGIN = 1.0  # how far a new sentence must be ahead of the draft, unless the model has a margin of its own
LEAD = -1.0  # how far a token must be ahead of the draft's to be tried, counted from the margin
DISPUTE = 1.0  # and how much it must have gained on it from context, likewise
MOST_LOSS = 4.0  # of log-probability without context: a sentence that loses more says something else
MOST_LOSS_BESIDE_HOPS = 12.0  # trained weights are surer, and may choose a word's rare sense
MOST_CHANGED_WORDS = 3  # context puts a few words right, and a sentence that differs in more is only another wording
SHORTEST_CONTRACTION = 0.6  # of their letters, that words keep when they become fewer: "an der Bank", "am Ufer"
LONGEST_PRONOUN = 3  # letters
MOST_PROPOSALS = 3  # for one sentence
JOINED_TOKENS = 32  # of earlier source sentences. The nearest is joined however long it is.
JOINED_BESIDE_HOPS = 64  # tokens in all. A longer reading costs most and adds least, so trained weights do without it.

_CONTEXT_INPUTS = ("draft_ids", "source_context_ids", "target_context_ids", "joined_ids", "joined_labels")


class Decoder(Protocol):
    codec: SentenceCodec
    guidance: float
    margin: float
    has_hops: bool

    def read(self, rows: Sequence[Example]) -> Iterator[Tensor]: ...

    def finish(self, rows: Sequence[Example]) -> list[list[int] | None]: ...


class Dispute(NamedTuple):
    position: int
    token: int


class Scored(NamedTuple):
    """A translation, its log-probability with context and without, and where context prefers another token."""

    labels: list[int]
    score: float
    alone: float
    disputes: list[Dispute]
    log_probs: Sequence[float] = ()  # of each token, with context or without, whichever is higher

    def lead_over(self, draft: "Scored") -> float:
        """What is merely likelier without context, as shorter sentences are, earns nothing."""
        return self.score - draft.score - max(0.0, self.alone - draft.alone)


def joined_inputs(
    codec: SentenceCodec, source: str, earlier: Sequence[tuple[str, str]], limit: int, has_hops: bool
) -> dict[str, Any]:
    """The source after the `earlier` sentences, and their translations as the labels that come before its own."""
    sources, targets = [each for each, _ in earlier], [each for _, each in earlier]
    overhead, *lengths = map(len, codec.encode_sources(["", *sources]))
    count = 1
    while count < len(earlier) and sum(length - overhead for length in lengths[-count - 1 :]) <= JOINED_TOKENS:
        count += 1
    (ids,) = codec.encode_sources([" ".join([*sources[-count:], source])])
    (labels,) = codec.encode_targets([" ".join(targets[-count:])])
    fits = len(ids) <= (min(limit, JOINED_BESIDE_HOPS) if has_hops else limit) and len(labels) <= limit // 2
    return {"joined_ids": ids, "joined_labels": labels} if earlier and fits else {}


@torch.inference_mode()
def score(decoder: Decoder, examples: Sequence[Example], translations: Sequence[list[int]]) -> list[Scored]:
    """Each example's translation, given as labels, under the mix."""
    head, tail = decoder.codec.label_ends
    rows = [{**example, "labels": labels} for example, labels in zip(examples, translations, strict=True)]
    joined = decoder.read([_joined(row, head, tail) for row in rows if "joined_ids" in row])
    hopped = decoder.read(rows if decoder.has_hops else [])
    results = []
    for row, alone in zip(rows, decoder.read(list(map(_alone, rows))), strict=True):
        base = next(hopped) if decoder.has_hops else alone.clone()
        results.append(_scored(decoder, row["labels"], base, alone, next(joined) if "joined_ids" in row else None))
    return results


def _joined(row: Example, head: int, tail: int) -> dict[str, Any]:
    """`skip` leaves one position for each of the row's own labels."""
    before = row["joined_labels"][:-tail]
    labels = before + row["labels"][head:]
    return _alone(row) | {"input_ids": row["joined_ids"], "labels": labels, "skip": len(before) - head}


def _alone(example: Example) -> dict[str, Any]:
    return {name: value for name, value in example.items() if name not in _CONTEXT_INPUTS}


def _scored(decoder: Decoder, labels: list[int], base: Tensor, alone: Tensor, joined: Tensor | None) -> Scored:
    """The readings are [labels, vocabulary], and `base` and `joined` are used up.

    Only the reading without context says where the sentence ends: the joined one is apt to stop too early.
    """
    (head, tail), margin = decoder.codec.label_ends, decoder.margin
    end, device = len(labels) - tail, alone.device
    ending, words = float(alone[end, labels[end]]), torch.tensor(labels[head:end], device=device).long()[:, None]
    mixed, alone = base[head:end], alone[head:end]
    if joined is not None:
        joined[:, labels[end]] = -torch.inf
        joined = joined[head:end].log_softmax(1)
        mixed.add_((joined - alone).clamp_(-MOST_GAIN, MOST_GAIN), alpha=decoder.guidance)
    mixed[:, labels[end]] = -torch.inf
    mixed = mixed.log_softmax(1)
    own, own_alone = mixed.gather(1, words)[:, 0], alone.gather(1, words)[:, 0]

    disputes = []
    for place in (mixed.amax(1) > own).nonzero()[:, 0].tolist():
        likeliest = alone[place] if joined is None else torch.maximum(alone[place], joined[place])
        best, rival = mixed[place].where(likeliest > PLAUSIBLE, -torch.inf).max(0)
        lead = best - own[place]
        if lead > margin + LEAD and lead - (alone[place, rival] - own_alone[place]) > margin + DISPUTE:
            disputes.append(Dispute(head + place, int(rival)))
    log_probs = [*[0.0] * head, *torch.maximum(own, own_alone).tolist(), ending]
    return Scored(labels, float(own.sum()) + ending, float(own_alone.sum()) + ending, disputes, log_probs)


@dataclass
class _Revision:
    """The search from one draft. It follows a change up first: a new article may only pay with its new noun."""

    example: Example
    draft: Scored
    best: Scored
    margin: float
    most_loss: float
    untried: list[list[int]] = field(default_factory=list)  # beginnings, the next last

    def consider(self, scored: Scored, settled: int) -> None:
        is_faithful = scored.alone > self.draft.alone - self.most_loss
        if is_faithful and scored.lead_over(self.draft) > max(self.margin, self.best.lead_over(self.draft)):
            self.best = scored
            self.untried.clear()  # they would undo this change
        disputes = [dispute for dispute in scored.disputes if dispute.position >= settled]
        self.untried += [[*scored.labels[:position], token] for position, token in reversed(disputes)]


def _replaces_a_few_words(draft: str, new: str) -> bool:
    """Context is no reason to add or drop a word or a comma, or to put a pronoun for a noun, as its readings can."""
    if draft[:1].isupper() and new[:1].islower():  # the joined reading took it for the middle of a sentence
        return False
    before, after = (re.findall(r"\w+|\S", text.casefold()) for text in (draft, new))
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    edits = [(before[start:end], after[begin:stop]) for kind, start, end, begin, stop in changes if kind != "equal"]
    for old, written in edits:
        had, has = "".join(old), "".join(written)
        is_shrunk = len(written) < len(old) and len(has) < SHORTEST_CONTRACTION * len(had)
        is_pronoun_for_noun = len(has) <= LONGEST_PRONOUN < len(had) / 2
        if not old or is_shrunk or is_pronoun_for_noun or re.findall(r"[^\w'’-]", had) != re.findall(r"[^\w'’-]", has):
            return False
    return 0 < sum(max(map(len, edit)) for edit in edits) <= MOST_CHANGED_WORDS


def _proposals(codec: SentenceCodec, draft: list[int], finished: list[int] | None, start: int) -> list[list[int]]:
    """The sentence as the model finished it, and up to the end of the changed word with the rest of the draft."""
    if finished is None:
        return []
    draft_text, text = codec.decode(draft), codec.decode(finished)
    words = len(codec.decode(finished[:start]).split()) + (not codec.decode(finished[start - 1 : start]))
    spliced = " ".join([*text.split()[:words], *draft_text.split()[words:]])
    found = {spliced: codec.encode_targets([spliced])[0], text: finished}
    return [labels for each, labels in found.items() if _replaces_a_few_words(draft_text, each)]


def revise(decoder: Decoder, examples: Sequence[Example]) -> Iterator[dict[int, Scored]]:
    """The best translation by example, as each is settled. It is its `draft_ids` unless others lead by the margin."""
    drafts = score(decoder, examples, [list(example["draft_ids"]) for example in examples])
    limits = decoder.margin, MOST_LOSS_BESIDE_HOPS if decoder.has_hops else MOST_LOSS
    unsettled = {index: _Revision(examples[index], draft, draft, *limits) for index, draft in enumerate(drafts)}
    for revision in unsettled.values():
        revision.consider(revision.draft, settled=0)
    for _ in range(MOST_PROPOSALS):
        yield {index: unsettled.pop(index).best for index in list(unsettled) if not unsettled[index].untried}
        starts = [(revision, revision.untried.pop()) for revision in unsettled.values()]
        finished = decoder.finish([_alone(revision.example) | {"start_ids": start} for revision, start in starts])
        proposals = [
            (revision, start, labels)
            for (revision, start), whole in zip(starts, finished, strict=True)
            for labels in _proposals(decoder.codec, revision.draft.labels, whole, len(start))
        ]
        scores = score(decoder, [revision.example for revision, *_ in proposals], [labels for *_, labels in proposals])
        for (revision, start, _), scored in zip(proposals, scores, strict=True):
            revision.consider(scored, settled=len(start))
    yield {index: revision.best for index, revision in unsettled.items()}
