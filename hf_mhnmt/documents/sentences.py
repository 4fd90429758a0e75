"""Find sentences by the rules of their language."""

import regex
import sentencex

from ..prose import spans
from ..prose.spans import Span

# The English abbreviations before a name, after which sentencex starts a sentence.
_AFTER_TITLE = regex.compile(r"(?<=\b(?:Ms|Mx|Amb|Atty|Cllr|(?<!(?:\d|Sq\.) )Ft)\. +)")


def sentence_spans(text: str, span: Span, language: str) -> list[Span]:
    """The sentences of a stretch of running prose. Together they cover all of it but white space."""

    def starts(prose: str) -> list[int]:
        found = (sentence["start_index"] for sentence in sentencex.get_sentence_boundaries(language, prose))
        return [start for start in found if not _AFTER_TITLE.match(prose, start)]

    return spans.sentence_spans(text, span, starts)
