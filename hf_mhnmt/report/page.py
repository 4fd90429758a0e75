"""Lay the records out as a page."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from transformers import PreTrainedModel

from ..atomic import write_file
from ..models.sentence_codec import SentenceCodec
from .records import SentenceRecord


def write_report(
    path: Path,
    model: PreTrainedModel,
    codec: SentenceCodec,
    documents: Sequence[Sequence[SentenceRecord]],
    context: bool = True,
) -> None:
    """Write the page, whole or not at all. The model is left as it was.

    Args:
        documents: The sentences in the order in which the model read them. Context flows within a document.
        context: False if the second pass was turned off.
    """
    rows = (
        "".join(f"<td>{escape(text)}" for text in (f"{record.file}:{record.line}", *record.shown, *record.warnings))
        for document in documents
        for record in document
    )
    write_file(path, f"<!doctype html><meta charset=utf-8><table><tr>{'<tr>'.join(rows)}</table>".encode())
