"""Find sentences by the rules of their language."""

import sentencex

from ..prose import spans
from ..prose.spans import Span


def sentence_spans(text: str, span: Span, language: str) -> list[Span]:
    """The sentences of a stretch of running prose. Together they cover all of it but white space."""

    def starts(prose: str) -> list[int]:
        return [sentence["start_index"] for sentence in sentencex.get_sentence_boundaries(language, prose)]

    return spans.sentence_spans(text, span, starts)
