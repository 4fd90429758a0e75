"""Find the sentences whose reference a model prefers much more with context, and make contrastive examples of them."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

import regex

from ..corpora.corpus import Corpus
from ..corpora.examples import encode_groups
from ..corpora.windows import Window, document_windows
from ..distributed import map_by_length
from ..errors import InputError
from ..portable.sentence_decoder import SentenceDecoder, position_limit
from ..portable.two_pass import Observer, context_inputs
from .contrastive import candidate_scores

CHUNK_SENTENCES = 256
BATCH_SENTENCES = 8
NOTICEABLE = 0.5  # nats of a reference's own log-probability
MOST_WORDS = 3  # in which a rival differs. More would be another wording, and no mistake.

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[\w--[{_UNSPACED}]]+|\X", regex.VERSION1)


class Miner:
    """An example's gain is what context adds to the log-odds of the reference against a rival.

    The reference's own log-probability must rise too, but says too little alone: a pronoun that was one of three has
    only about one nat to gain, and a long sentence moves by more than that through chance.
    """

    def __init__(self, decoder: SentenceDecoder, least_gain: float) -> None:
        if not decoder.revises:
            raise InputError("This model reads no context. Choose one that does, or give --guidance 1.")
        self.decoder, self.least_gain = decoder, least_gain
        self._reads_draft = getattr(decoder.model.config, "draft_attention", False)
        self._sentences = self._helped = self._hurt = 0

    def summary(self) -> dict[str, int]:
        return {"sentences": self._sentences, "likelier": self._helped, "less_likely": self._hurt}

    def examples(self, corpus: Corpus, observer: Observer) -> Iterator[dict[str, Any]]:
        """In the corpus's order, with the fields of a contrastive set and the `gain`."""
        if corpus.is_contrastive():
            raise InputError(f"{corpus.name} is a contrastive set already. Give parallel documents.")
        if not (count := sum(1 for _ in self._windows(corpus))):
            raise InputError(f"{corpus.name} has no document of two sentences or more. Give its rows a doc_id.")
        observer.begin("scoring", count)
        windows = self._windows(corpus)
        while chunk := list(islice(windows, CHUNK_SENTENCES)):
            fitting = [window for window in chunk if self._fits(window)]
            yield from self._examples(fitting, observer)
            observer.advance(len(chunk) - len(fitting))

    def _windows(self, corpus: Corpus) -> Iterator[Window]:
        windows = (document_windows(document, self.decoder.window) for document in corpus.document_streams())
        return (window for document in windows for window in document if window.context)

    def _fits(self, window: Window) -> bool:
        codec = self.decoder.codec
        encoded = *codec.encode_sources([window.source]), *codec.encode_targets([window.target])
        return max(map(len, encoded)) <= position_limit(self.decoder.model) // 2

    def _examples(self, windows: list[Window], observer: Observer) -> Iterator[dict[str, Any]]:
        drafts = self.decoder.draft([window.source for window in windows]) if self._reads_draft and windows else {}
        gains = [gain for (gain,) in self._gains(windows, drafts, observer)]
        helped = [window for window, gain in zip(windows, gains, strict=True) if gain >= NOTICEABLE]
        self._sentences += len(gains)
        self._helped += len(helped)
        self._hurt += sum(gain <= -NOTICEABLE for gain in gains)

        if undrafted := [window.source for window in helped if window.source not in drafts]:
            drafts = self.decoder.draft(undrafted)
        rivalled = [window._replace(incorrect=rivals(window.target, drafts[window.source])) for window in helped]
        rivalled = [window for window in rivalled if window.incorrect]
        for window, (own, *others) in zip(rivalled, self._gains(rivalled, drafts), strict=True):
            if (gain := own - min(others)) >= self.least_gain:
                yield {
                    "source_context": [pair.source for pair in window.context],
                    "source": window.source,
                    "target_context": [pair.target for pair in window.context],
                    "correct": window.target,
                    "incorrect": [window.incorrect[others.index(min(others))]],
                    "gain": round(gain, 2),
                }

    def _gains(
        self, windows: Sequence[Window], drafts: dict[str, str], observer: Observer | None = None
    ) -> list[list[float]]:
        """What context adds to the log-probability of each window's reference, and then of its rivals."""
        decoder = self.decoder

        def inputs(window: Window, context: Sequence[tuple[str, str]]) -> dict[str, Any]:
            draft = drafts[window.source] if self._reads_draft else None
            (row,) = decoder.codec.source_inputs([window.source])
            return row | context_inputs(decoder, window.source, draft, context)

        def gains(batch: list[Window]) -> list[list[float]]:
            rows = [inputs(window, window.context) for window in batch] + [inputs(window, ()) for window in batch]
            candidates = encode_groups(decoder.codec.encode_targets, [[w.target, *w.incorrect] for w in batch])
            scores = candidate_scores(decoder, rows, candidates * 2)
            pairs = zip(scores[: len(batch)], scores[len(batch) :], strict=True)
            return [[joined - alone for joined, alone in zip(*pair, strict=True)] for pair in pairs]

        return map_by_length(gains, windows, lambda w: len(w.target), BATCH_SENTENCES, (observer or Observer()).advance)


def rivals(reference: str, draft: str) -> tuple[str, ...]:
    """The reference, once for each place where the draft has other words, with the draft's words in that place."""
    ours, theirs = ([word for word in _WORD.finditer(text) if not word[0].isspace()] for text in (reference, draft))
    matcher = SequenceMatcher(None, [word[0] for word in ours], [word[0] for word in theirs], autojunk=False)
    found = []
    for change, start, end, begin, stop in matcher.get_opcodes():
        if change == "replace" and max(end - start, stop - begin) <= MOST_WORDS:
            cut, words = slice(ours[start].start(), ours[end - 1].end()), theirs[begin:stop]
            put = draft[words[0].start() : words[-1].end()]
            if put[0].isalnum() and reference[cut][0].isalnum():  # or only the punctuation and spacing would differ
                found.append(reference[: cut.start] + put + reference[cut.stop :])
    return tuple(found)
