"""A parse that cannot be had, as the user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import InputError
from ..models.graph.parses import ParseError, Parser
from .corpus import Corpus


@contextmanager
def parse_errors_as_input_errors() -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        raise InputError(str(error)) from None


def require_parses(parser: Parser, corpus: Corpus) -> None:
    """Ask for every source sentence, so that a gap in CoNLL-U files stops a run before any work."""
    pairs = (pair for document in corpus.document_streams() for pair in document)
    try:
        for example in corpus.contrastive_examples() if corpus.is_contrastive() else pairs:
            parser([example.source])
    except ParseError as error:
        raise InputError(f"{corpus.name}: {error}") from None
