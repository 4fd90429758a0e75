"""Document translation: draft every sentence, then revise each in the light of those before it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from .guidance import joined_inputs
from .sentence_decoder import Hypothesis, SentenceDecoder, position_limit

GUIDED_ROUNDS = 3  # for a model that has no number of its own


class Observer:
    """Hears how a translation is going. This one ignores it."""

    def begin(self, stage: str, sentences: int) -> None:
        pass

    def advance(self, sentences: int) -> None:
        pass


class Passes(NamedTuple):
    """A sentence's hypotheses, and what later sentences read of it."""

    source: str
    draft: list[Hypothesis]
    final: list[Hypothesis]
    targets: list[str]  # the best translation as each round of revision found it
    is_settled: bool = False  # the draft stands

    @classmethod
    def drafted(cls, source: str, draft: list[Hypothesis], is_settled: bool = False) -> Self:
        return cls(source, draft, draft, [], is_settled)

    def as_it_ended(self) -> Self:
        """As if every round had found its last translation, so that a later sentence needs only one."""
        return self._replace(targets=self.targets[-1:] * len(self.targets))


def two_passes(
    decoder: SentenceDecoder, documents: Sequence[Sequence[str]], context: bool, observer: Observer
) -> list[list[Passes]]:
    texts = [sentence for document in documents for sentence in document]
    observer.begin("translating", len(texts))
    drafts = iter(decoder(decoder.codec.source_inputs(texts), observer.advance))
    drafted = [[Passes.drafted(sentence, next(drafts)) for sentence in document] for document in documents]
    return second_pass(decoder, drafted, observer) if context else drafted


def second_pass(
    decoder: SentenceDecoder,
    documents: list[list[Passes]],
    observer: Observer,
    before: Sequence[Sequence[Passes]] | None = None,
) -> list[list[Passes]]:
    """`before` holds the sentences of each document that an earlier call did. The result is that of a single call."""
    if not decoder.revises:
        return documents
    sentences, earlier = [sentence for document in documents for sentence in document], []
    for document, done in zip(documents, before or [()] * len(documents), strict=False):
        known = [*done, *document]
        earlier += [known[max(0, index - decoder.window) : index] for index in range(len(done), len(known))]
    sources = decoder.codec.source_inputs([sentence.source for sentence in sentences])
    finals = iter(_revise(decoder, sources, sentences, earlier, observer))
    return [[sentence._replace(final=next(finals)) for sentence in document] for document in documents]


def context_inputs(
    decoder: SentenceDecoder, source: str, draft: str | None, earlier: Sequence[tuple[str, str]]
) -> dict[str, Any]:
    """What the second pass reads beside the source. `earlier` pairs sentences before it with their translations."""
    codec, limit = decoder.codec, position_limit(decoder.model)

    def encode_targets(texts: list[str]) -> list[list[int]]:
        return [ids[:limit] for ids in codec.encode_targets(texts)]  # a runaway draft can pass the model's positions

    return {
        "draft_ids": [] if draft is None else encode_targets([draft])[0],
        "source_context_ids": [ids[:limit] for ids in codec.encode_sources([each for each, _ in earlier])],
        "target_context_ids": encode_targets([each for _, each in earlier]),
        **(joined_inputs(codec, source, earlier, limit, decoder.has_hops) if decoder.guidance else {}),
    }


def _revise(
    decoder: SentenceDecoder,
    sources: list[dict[str, Any]],
    sentences: list[Passes],
    earlier: list[list[Passes]],
    observer: Observer,
) -> list[list[Hypothesis]]:
    """The final hypotheses. This fills in the sentences' `targets`."""
    config, finals = decoder.model.config, [sentence.draft for sentence in sentences]

    def is_due(index: int, turn: int) -> bool:
        if sentences[index].is_settled:
            return False
        if decoder.guidance and (sentences[index].draft[0].unfinished or not sentences[index].draft[0].text):
            return False  # guidance mends a draft, and writes none
        if turn == 0:
            return bool(earlier[index]) or (not decoder.guidance and config.draft_attention)
        # A pronoun must agree with the noun that the reader sees, which the last round may have changed.
        reads_targets = decoder.guidance or config.target_hops
        return reads_targets and any(other.targets[turn] != other.targets[turn - 1] for other in earlier[index])

    def example(index: int, turn: int) -> dict[str, Any]:
        sentence, context = sentences[index], [(other.source, other.targets[turn]) for other in earlier[index]]
        return sources[index] | context_inputs(decoder, sentence.source, sentence.targets[0], context)

    for turn in range(getattr(config, "revision_rounds", GUIDED_ROUNDS)):
        for sentence, final in zip(sentences, finals, strict=True):
            sentence.targets.append(final[0].text)
        if pending := {index: example(index, turn) for index in range(len(sentences)) if is_due(index, turn)}:
            observer.begin("revising", len(pending))
            for index, revision in zip(pending, decoder(list(pending.values()), observer.advance), strict=True):
                draft, best = sentences[index].draft, revision[0]
                if (
                    best.unfinished
                    or not best.text
                    or (decoder.guidance and best.ids[1:] == pending[index]["draft_ids"])
                ):
                    finals[index] = draft
                else:  # guidance gives one hypothesis, and the draft's follow it
                    finals[index] = [*revision, *draft][: len(draft)]
    return finals
