"""Document translation: draft every sentence, then revise each in the light of those before it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from .sentence_decoder import Hypothesis, SentenceDecoder


class Observer:
    """Hears how a translation is going. This one ignores it."""

    def begin(self, stage: str, sentences: int) -> None:
        pass

    def advance(self, sentences: int) -> None:
        pass


def reads_context(config: Any) -> bool:
    return any(
        getattr(config, name, False) for name in ("draft_attention", "reads_source_context", "reads_target_context")
    )


class Passes(NamedTuple):
    """A sentence's hypotheses, and what later sentences read of it."""

    draft: list[Hypothesis]
    final: list[Hypothesis]
    source_ids: list[int]
    target_ids: list[list[int]]  # the best translation as each round of revision found it


def two_passes(
    decoder: SentenceDecoder,
    documents: Sequence[Sequence[str]],
    context: bool,
    observer: Observer,
    before: Sequence[Sequence[Passes]] | None = None,
) -> list[list[Passes]]:
    """`before` holds the sentences of each document that an earlier call did. The result is that of a single call."""
    sources = decoder.codec.source_inputs([sentence for document in documents for sentence in document])
    observer.begin("translating", len(sources))
    drafts = decoder(sources, observer.advance)
    results = [Passes(draft, draft, source["input_ids"], []) for draft, source in zip(drafts, sources, strict=True)]
    starts = [0, *accumulate(map(len, documents))]
    if context and reads_context(decoder.model.config):
        window, earlier = decoder.model.config.window, []
        for start, document, done in zip(starts, documents, before or [()] * len(documents), strict=False):
            known = [*done, *results[start : start + len(document)]]
            earlier += [known[max(0, index - window) : index] for index in range(len(done), len(known))]
        finals = _revise(decoder, sources, results, earlier, observer)
        results = [passes._replace(final=final) for passes, final in zip(results, finals, strict=True)]
    return [results[start : start + len(document)] for start, document in zip(starts, documents, strict=False)]


def _revise(
    decoder: SentenceDecoder,
    sources: list[dict[str, Any]],
    sentences: list[Passes],
    earlier: list[list[Passes]],
    observer: Observer,
) -> list[list[Hypothesis]]:
    """The final hypotheses. This fills in the sentences' `target_ids`."""
    config, finals = decoder.model.config, [sentence.draft for sentence in sentences]

    def is_due(index: int, turn: int) -> bool:
        if turn == 0:
            return bool(earlier[index] or config.draft_attention)
        # A pronoun must agree with the noun that the reader sees, which the last round may have changed.
        return bool(config.target_hops) and any(o.target_ids[turn] != o.target_ids[turn - 1] for o in earlier[index])

    def example(index: int, turn: int) -> dict[str, Any]:
        return {
            **sources[index],
            "draft_ids": sentences[index].target_ids[0],
            "source_context_ids": [other.source_ids for other in earlier[index]],
            "target_context_ids": [other.target_ids[turn] for other in earlier[index]],
        }

    pending = list(range(len(sentences)))
    for turn in range(config.revision_rounds):
        encoded = dict(zip(pending, _encode_best(decoder, [finals[index] for index in pending]), strict=True))
        for index, sentence in enumerate(sentences):
            sentence.target_ids.append(encoded[index] if index in encoded else sentence.target_ids[-1])
        if pending := [index for index in range(len(sentences)) if is_due(index, turn)]:
            observer.begin("revising", len(pending))
            revisions = decoder([example(index, turn) for index in pending], observer.advance)
            for index, revision in zip(pending, revisions, strict=True):
                broken = revision[0].unfinished or not revision[0].text
                finals[index] = sentences[index].draft if broken else revision
    return finals


def _encode_best(decoder: SentenceDecoder, results: list[list[Hypothesis]]) -> list[list[int]]:
    encoded = decoder.codec.encode_targets([hypotheses[0].text for hypotheses in results])
    # Tokenising again can lengthen a runaway draft past the model's positions.
    return [ids[: decoder.model.config.max_position_embeddings] for ids in encoded]
