"""For each word of a sentence, the words that the model attended to and its gates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ...portable.sentence_codec import SentenceCodec
from .attention import Reading, read_context
from .records import SentenceRecord, Versions
from .words import token_words

LINKS_A_WORD = 6
LEAST_WEIGHT = 0.006
LONGEST_SENTENCE = 2000  # characters; matching them is quadratic


class Link(NamedTuple):
    distance: int  # in sentences; 0 is the sentence's own draft
    word: int
    weight: float


class Influence(NamedTuple):
    earlier: list[Link]  # strongest first
    draft: list[Link]
    gates: list[float]  # by layer


Influences = dict[str, list[Influence]]  # by version; a list is empty where that side reads no context


def context_version(config: Any) -> str:
    """The translations of earlier sentences that the last revision read."""
    return "final" if config.revision_rounds > 1 else "draft"


def sentence_influences(model: Any, codec: SentenceCodec, window: Sequence[SentenceRecord]) -> Influences:
    """For each word of the last record's `source` and `final`, given those before it. Empty if one is too long."""
    if any(len(text) > LONGEST_SENTENCE for record in window for text in (*record.shown, *record.modelled)):
        return {}
    *earlier, record = window
    version = context_version(model.config)
    *earlier_sources, source = codec.source_inputs([r.modelled.source for r in window])
    sources = [inputs["input_ids"] for inputs in earlier_sources]
    texts = [record.modelled.draft, record.modelled.final, *(getattr(r.modelled, version) for r in earlier)]
    draft, final, *targets = codec.encode_targets(texts)
    if max(map(len, (source["input_ids"], draft, final, *sources, *targets))) > model.config.max_position_embeddings:
        return {}
    inputs = {"draft_ids": draft, "labels": final, "source_context_ids": sources, "target_context_ids": targets}
    encoder, decoder = read_context(model, source | inputs)

    def words(ids: list[int], shown: Versions, name: str) -> Tensor:
        return token_words(codec.tokenizer, ids, getattr(shown, name), codec.prefix if name == "source" else "")

    def context(sentences: list[list[int]], name: str) -> list[Tensor]:
        return [words(ids, r.shown, name) for ids, r in zip(sentences, earlier, strict=True)]

    own_source, own_draft = words(source["input_ids"], record.shown, "source"), words(draft, record.shown, "draft")
    return {
        "source": _by_word(encoder, own_source, context(sources, "source"), own_draft),
        "final": _by_word(decoder, words(final, record.shown, "final"), context(targets, version), own_draft),
    }


def _by_word(reading: Reading, own: Tensor, earlier: list[Tensor], draft: Tensor) -> list[Influence]:
    """A word attends as its tokens do on average, and receives the sum of what they receive."""
    if all(part is None for part in reading):
        return []
    found = []
    for tokens in own.T.bool():
        to_earlier, to_draft, gates = (None if p is None or not tokens.any() else p[tokens].mean(0) for p in reading)
        links = [] if to_earlier is None else _links(to_earlier, earlier, len(earlier))
        draft_links = [] if to_draft is None else _links(to_draft[None], [draft], 0)
        found.append(Influence(links, draft_links, [] if gates is None else gates.tolist()))
    return found


def _links(weights: Tensor, sentences: list[Tensor], furthest: int) -> list[Link]:
    links = [
        Link(furthest - index, word, weight)
        for index, (row, words) in enumerate(zip(weights, sentences, strict=True))
        for word, weight in enumerate((row[: len(words)] @ words[: len(row)]).tolist())
        if weight >= LEAST_WEIGHT
    ]
    return sorted(links, key=lambda link: -link.weight)[:LINKS_A_WORD]
