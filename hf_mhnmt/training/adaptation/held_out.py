"""Divide a corpus into the pairs that train and those that are held out, without copying either."""

import random
from collections.abc import Iterator
from itertools import groupby

from ...corpora.corpus import Corpus
from ...corpora.records import Pair
from ...errors import InputError

PAIRS_FOR_ONE_HELD_OUT = 10
PASSAGE_PAIRS = 10


class CorpusPart(Corpus):
    """The passages of `whole` that are `held`, or else all the others. Each is a document."""

    def __init__(self, whole: Corpus, length: int, held: set[int], is_held_out: bool) -> None:
        vars(self).update(vars(whole))
        self.whole, self.length, self.held, self.is_held_out = whole, length, held, is_held_out
        self.name += " (held out)" * is_held_out

    def document_streams(self) -> Iterator[Iterator[Pair]]:
        passages = enumerate(_passages(self.whole, self.length))
        return (iter(passage) for number, passage in passages if (number in self.held) == self.is_held_out)

    def check(self) -> int:
        return sum(map(len, self.documents()))

    def identity(self) -> list[object]:
        return [*self.whole.identity(), self.length, sorted(self.held), self.is_held_out]


def hold_out(corpus: Corpus, size: int, most: int, seed: int) -> tuple[CorpusPart, CorpusPart]:
    """The rest of the corpus's `size` pairs, and random passages with a tenth of them, but about `most` at most.

    Passages keep their context, and can be drawn from a corpus that is one long document.
    """
    if size < 2:
        raise InputError(f"{corpus.name} has only one pair. Adapting needs some to learn from and some to hold out.")
    wanted = max(1, min(most, size // PAIRS_FOR_ONE_HELD_OUT))
    length = min(PASSAGE_PAIRS, wanted)
    sizes = list(enumerate(map(len, _passages(corpus, length))))
    random.Random(seed).shuffle(sizes)
    held: set[int] = set()
    while wanted > 0:
        number, pairs = sizes.pop()
        held.add(number)
        wanted -= pairs
    return CorpusPart(corpus, length, held, is_held_out=False), CorpusPart(corpus, length, held, is_held_out=True)


def _passages(corpus: Corpus, length: int) -> Iterator[list[Pair]]:
    for document in corpus.document_streams():
        for _, numbered in groupby(enumerate(document), key=lambda each: each[0] // length):
            yield [pair for _, pair in numbered]
