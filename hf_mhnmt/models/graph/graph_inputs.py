"""From sentences to the edges between their subword pieces."""

import re
import warnings
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from .conllu_parses import treebank
from .parses import Parse, ParseError, Parser
from .relations import OTHER, RESERVED, SUBWORD
from .spacy_parser import spacy_parser

Span = tuple[int, int]
SPACE_MARKS = "▁Ġ"  # how SentencePiece and byte-level BPE write a space


def reads_graph(config: Any) -> bool:
    return getattr(config, "use_graph", False)


def open_parser(config: Any) -> Parser:
    """The config's CoNLL-U files if it has any, and otherwise its spaCy pipeline."""
    if config.parses:
        return treebank(
            [Path(path) for path in (config.parses if isinstance(config.parses, list) else [config.parses])]
        )
    if not config.parser:
        raise ParseError(
            "This model reads dependency parses and names no spaCy pipeline. "
            "Give it CoNLL-U files as `parses`, or set `parser` in its config."
        )
    parser = spacy_parser(config.parser)
    language = re.split("[-_]", config.source_lang or "")[0].lower()
    if len(language) == 2 and parser.nlp.lang not in (language, "xx"):
        raise ParseError(
            f"The spaCy pipeline {config.parser} parses {parser.nlp.lang}, and the source is {config.source_lang}. "
            "Set `parser` in the model's config to one for that language."
        )
    return parser


class GraphBuilder:
    """A parser that is missing is found out here, before any text is read."""

    def __init__(self, config: Any, tokenizer: Any) -> None:
        if not tokenizer.is_fast:
            raise ValueError("Parses are aligned by character offsets, and this tokenizer gives none. Use a fast one.")
        self.parser = open_parser(config)
        self.tokenizer = tokenizer
        known = {label: id_ for id_, label in enumerate(config.relations, len(RESERVED))}
        # A subtype that the model lacks, such as nmod:poss, counts as its type.
        self.relation_ids = {
            label: known.get(label, known.get(label.partition(":")[0], OTHER)) for label in self.parser.relations
        }
        if unknown := [label for label, id_ in self.relation_ids.items() if id_ == OTHER]:
            warnings.warn(f"The model lacks the relations {', '.join(unknown)}, and reads them alike.", stacklevel=1)

    @property
    def identity(self) -> list[Any]:
        """Changes when the edges of a tokenised sentence do."""
        return [self.parser.identity, self.relation_ids]

    def __call__(self, sentences: Sequence[str], prefix: str = "") -> list[list[list[int]]]:
        """Each sentence's (head, dependent, relation) triples, as positions in its ids."""
        if not sentences:
            return []
        options = {"return_offsets_mapping": True, "return_special_tokens_mask": True, "verbose": False}
        encoded = self.tokenizer([prefix + sentence for sentence in sentences], truncation=False, **options)
        graphs = []
        for row, (sentence, parse) in enumerate(zip(sentences, self.parser(sentences), strict=True)):
            offsets, special = encoded["offset_mapping"][row], encoded["special_tokens_mask"][row]
            spans = _spans(sentence, len(prefix), list(zip(encoded.tokens(row), offsets, special, strict=True)))
            graphs.append(piece_edges(parse, spans, self.relation_ids))
        return graphs


def piece_edges(parse: Parse, spans: Sequence[Span | None], relation_ids: dict[str, int]) -> list[list[int]]:
    """A word's arcs go to its first piece, which its other pieces depend on. Words may share a piece.

    `spans` are counted as a word's are. That of a space is empty, and a piece that is no part of the text has None.
    """
    written = [(position, span) for position, span in enumerate(spans) if span and span[0] < span[1]]
    piece_ends, word_ends = [end for _, (_, end) in written], [word.end for word in parse]

    def first_piece(start: int, end: int) -> int | None:
        index = bisect_right(piece_ends, start)
        return written[index][0] if index < len(written) and written[index][1][0] < end else None

    nodes = [first_piece(word.start, word.end) for word in parse]  # None if the tokenizer dropped the word
    edges = [
        (nodes[word.head], node, relation_ids.get(word.relation, OTHER))
        for word, node in zip(parse, nodes, strict=True)
        if word.head is not None
    ]
    for position, span in enumerate(spans):
        if span and (word := bisect_right(word_ends, span[0])) < len(parse):
            edges.append((nodes[word], position, SUBWORD))
    return [
        [head, dependent, relation]
        for head, dependent, relation in dict.fromkeys(edges)
        if head is not None and dependent is not None and head != dependent
    ]


def _spans(sentence: str, prefix_length: int, pieces: list[tuple[str, Span, int]]) -> list[Span | None]:
    counted = [0] * (prefix_length + 1) + list(accumulate(not character.isspace() for character in sentence))
    spans: list[Span | None] = []
    for piece, (start, end), special in pieces:
        if special or end < prefix_length or (end == prefix_length and piece.strip(SPACE_MARKS)):
            spans.append(None)
        else:  # the space that a tokenizer adds at the start has the offsets of the first letter
            spans.append((counted[start], counted[end if piece.strip(SPACE_MARKS) else start]))
    return spans
