"""Document translation: draft every sentence, then revise each in the light of those before it."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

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


def translate_in_context(
    decoder: SentenceDecoder, documents: Sequence[Sequence[str]], context: bool, observer: Observer
) -> list[list[list[Hypothesis]]]:
    """The hypotheses for each sentence of each document. Without `context`, or a model for it, they are the drafts."""
    starts = [0, *accumulate(map(len, documents))]
    sources = decoder.codec.source_inputs([sentence for document in documents for sentence in document])
    observer.begin("translating", len(sources))
    results = decoder(sources, observer.advance)
    if context and reads_context(decoder.model.config):
        window = decoder.model.config.window
        earlier = [
            range(max(start, index - window), index)
            for start, document in zip(starts, documents, strict=False)
            for index in range(start, start + len(document))
        ]
        results = _revise(decoder, sources, results, earlier, observer)
    return [results[start : start + len(document)] for start, document in zip(starts, documents, strict=False)]


def _revise(
    decoder: SentenceDecoder,
    sources: list[dict[str, Any]],
    drafts: list[list[Hypothesis]],
    earlier: list[range],
    observer: Observer,
) -> list[list[Hypothesis]]:
    config, results = decoder.model.config, list(drafts)
    draft_ids = targets = _encode_best(decoder, drafts)

    def example(targets: list[list[int]], index: int) -> dict[str, Any]:
        return {
            **sources[index],
            "draft_ids": draft_ids[index],
            "source_context_ids": [sources[other]["input_ids"] for other in earlier[index]],
            "target_context_ids": [targets[other] for other in earlier[index]],
        }

    pending = [index for index in range(len(sources)) if earlier[index] or config.draft_attention]
    for _ in range(config.revision_rounds):
        if not pending:
            break
        observer.begin("revising", len(pending))
        revisions = decoder(list(map(partial(example, targets), pending)), observer.advance)
        for index, revision in zip(pending, revisions, strict=True):
            broken = revision[0].unfinished or not revision[0].text
            results[index] = drafts[index] if broken else revision
        # A pronoun must agree with the noun that the reader sees, which the revision may have changed.
        read, targets = targets, _encode_best(decoder, results)
        changed = {index for index in pending if config.target_hops and targets[index] != read[index]}
        pending = [index for index, others in enumerate(earlier) if not changed.isdisjoint(others)]
    return results


def _encode_best(decoder: SentenceDecoder, results: list[list[Hypothesis]]) -> list[list[int]]:
    encoded = decoder.codec.encode_targets([hypotheses[0].text for hypotheses in results])
    # Tokenising again can lengthen a runaway draft past the model's positions.
    return [ids[: decoder.model.config.max_position_embeddings] for ids in encoded]
