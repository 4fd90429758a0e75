"""Take the sentences out of plain prose, and put their translations back. The package has `documents/` for this."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ..prose.literals import FIRST_TOKEN, TOKEN, TOKEN_COUNT, literal_matches
from ..prose.spans import Span, has_words, sentence_spans, translatable_pieces
from .masking import Masked, Wording, mask
from .typography import open_quotations
from .vocabulary import Vocabulary

# A line without its list marker, and the lines that its last sentence runs on into.
_RUNNING_LINES = regex.compile(
    r"(?:(?:[-*+•–—#>]+|\d{1,2}[.)])[ \t]+)*\K\S(?:[^\r\n\t]|(?<=[^.!?:\s] *)\r?\n *(?=\p{Ll})"
    r"|(?<=[^\r\n]{50}[\p{Ll},])\r?\n *(?=\p{L}))*"
)
_ALL_LINES = regex.compile(r"(?s)\S(?:.*\S)?")


class ProseSentence(NamedTuple):
    span: Span
    masked: Masked
    open_quotations: int  # left by the earlier sentences of its paragraph


class Prose:
    """A text in which each literal, such as a URL or a placeholder, has become one private character."""

    def __init__(self, text: str, vocabulary: Vocabulary, most_tokens: int, split: bool) -> None:
        self.vocabulary, self.most_tokens = vocabulary, most_tokens
        self.literals: dict[str, str] = {}
        parts: list[str] = []
        position = 0
        for number, match in enumerate(literal_matches(text)):
            if number == TOKEN_COUNT:
                raise ValueError(f"A string may hold {TOKEN_COUNT} placeholders and addresses at most. Split it.")
            self.literals[token := chr(FIRST_TOKEN + number)] = match[0]
            parts += text[position : match.start()], token
            position = match.end()
        self.text = "".join([*parts, text[position:]])
        self.sentences = list(self._sentences(split))

    def shown(self, text: str) -> str:
        return TOKEN.sub(lambda token: self.literals[token[0]], text)

    def with_translations(self, translations: Sequence[str]) -> str:
        """The text with one for each of its sentences."""
        parts: list[str] = []
        position = 0
        for (span, *_), translation in zip(self.sentences, translations, strict=True):
            parts += self.text[position : span.start], translation
            position = span.end
        return self.shown("".join([*parts, self.text[position:]]))

    def _masked(self, sentence: str) -> Masked:
        return mask(sentence, self.literals, self.vocabulary, Wording())

    def _fits(self, sentence: str) -> bool:
        return self.vocabulary.length(self._masked(sentence).text) <= self.most_tokens

    def _sentences(self, split: bool) -> Iterator[ProseSentence]:
        signs = TOKEN.sub("€", self.text)  # a letter would be taken for an initial
        for lines in (_RUNNING_LINES if split else _ALL_LINES).finditer(signs):
            depth, paragraph = 0, Span(*lines.span())
            for sentence in sentence_spans(signs, paragraph) if split else [paragraph]:
                for span in translatable_pieces(self.text, sentence, self._fits):
                    masked = self._masked(span.of(self.text))
                    if has_words(masked.without_stand_ins(masked.text)):
                        yield ProseSentence(span, masked, depth)
                    depth = open_quotations(span.of(self.text), depth)
