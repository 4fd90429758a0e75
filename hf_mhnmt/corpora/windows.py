"""A sentence with the sentences before it: the unit that a document model trains on."""

import random
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .records import ContrastiveExample, Pair

INTERJECTION_WORDS = 3
INTERJECTION_RATE = 0.25
BARE_RATE = 0.25  # the share of windows that get no passage, like the start of a document
POOL_SIZE = 2000


class Window(NamedTuple):
    source: str
    target: str
    context: list[Pair]  # oldest first; a target is empty where the corpus has none
    incorrect: tuple[str, ...] = ()  # rival translations of a contrastive example


def document_windows(document: Iterable[Pair], size: int) -> Iterator[Window]:
    """A window for each sentence. None reaches outside the document."""
    earlier: deque[Pair] = deque(maxlen=size)
    for pair in document:
        yield Window(*pair, list(earlier))
        earlier.append(pair)


def contrastive_window(example: ContrastiveExample, size: int) -> Window:
    targets = example.target_context or [""] * len(example.source_context)
    context = [Pair(*pair) for pair in zip(example.source_context, targets, strict=True)]
    return Window(example.source, example.correct, context[max(0, len(context) - size) :], tuple(example.incorrect))


def with_distractors(windows: Iterable[Window], size: int, rng: random.Random) -> Iterator[Window]:
    """Fill some of each window's free slots with unrelated text from earlier in the stream.

    Contrastive sets give one sentence of context, and real documents fill the window. A passage before the true
    context, with nouns and pronouns of its own, teaches that the nearest noun wins and that an earlier pronoun is not
    to be copied. An interjection after it teaches to look past a line without a noun.
    """
    text: list[Pair] = []
    interjections: list[Pair] = []
    for window in windows:
        context = list(window.context)
        if context and len(context) < size and interjections and rng.random() < INTERJECTION_RATE:
            context.append(rng.choice(interjections))
        if context and text:
            count = 0 if rng.random() < BARE_RATE else size - len(context)
            start = rng.randint(0, max(0, len(text) - count))
            context = text[start : start + count] + context
        yield window._replace(context=context)

        text += [*window.context, Pair(window.source, window.target)]
        interjections += [pair for pair in window.context if len(pair.source.split()) <= INTERJECTION_WORDS]
        del text[:-POOL_SIZE], interjections[:-POOL_SIZE]
