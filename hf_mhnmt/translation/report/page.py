"""Choose the sentences to show, and lay them out as a page."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from html import escape
from itertools import count, groupby
from pathlib import Path
from string import Template
from typing import NamedTuple

from transformers import PreTrainedModel

from ...bundled import is_bundled
from ...models.multihop.modeling_multihop import MultiHopForConditionalGeneration
from ...portable.sentence_codec import SentenceCodec
from ...portable.two_pass import reads_context
from .influence import context_version, sentence_influence
from .records import SentenceRecord
from .rows import Columns, sentence_row

MOST_ROWS = 3000
MOST_INSPECTED = 100  # each costs a pass over its whole window

_HERE = Path(__file__).parent


class _Sentence(NamedTuple):
    number: int
    document: int
    position: int | None  # among the sentences of its document that the model read
    record: SentenceRecord

    @property
    def changed(self) -> bool:
        return self.record.shown.draft.split() != self.record.shown.final.split()


def report_page(
    model: PreTrainedModel,
    codec: SentenceCodec,
    documents: Sequence[Sequence[SentenceRecord]],
    context: bool = True,
) -> bytes:
    """The page in UTF-8. The model is left as it was.

    Args:
        documents: The sentences in the order in which the model read them. Context flows within a document.
        context: False if the second pass was turned off.
    """
    sentences = list(_numbered(documents))
    read = [[record for record in document if not record.is_copied] for document in documents]
    config = model.config
    revises = context and reads_context(config)
    inspects = revises and isinstance(model, MultiHopForConditionalGeneration)
    hops = inspects and (config.reads_source_context or config.reads_target_context)
    columns = Columns(revises, context_version(config) if hops else None, hops and config.context_gate)

    shown = sorted(sorted(sentences, key=lambda s: (not s.record.warnings, not s.changed))[:MOST_ROWS])
    readers = [s for s in shown if inspects and s.position is not None and (s.position or config.draft_attention)]
    chosen = sorted(readers, key=lambda s: not s.changed)[:MOST_INSPECTED]
    inspected = {s.number for s in chosen}
    in_a_window = {(s.document, (s.position or 0) - back) for s in chosen for back in range(config.window + 1)}

    def row(sentence: _Sentence) -> str:
        number, document, position, record = sentence
        name = f"s{document}-{position}" if (document, position) in in_a_window else None
        if position is None or number not in inspected:
            return sentence_row(name, [record], None, columns)
        window = read[document][max(position - config.window, 0) : position + 1]
        return sentence_row(name, window, sentence_influence(model, codec, window), columns)

    def tables() -> Iterator[str]:
        head = "".join(f'<th scope="col">{title}</th>' for title in columns.titles())
        for file, in_file in groupby(shown, lambda sentence: sentence.record.file):
            parts = ("\n".join(map(row, part)) for _, part in groupby(in_file, lambda sentence: sentence.document))
            body = "".join(f"<tbody>\n{part}\n</tbody>" for part in parts)
            yield f"<section><h2>{escape(file)}</h2><table><thead><tr>{head}</tr></thead>{body}</table></section>"

    script = (_HERE / "page.js").read_text(encoding="utf-8")
    page = Template((_HERE / "page.html").read_text(encoding="utf-8")).substitute(
        style=(_HERE / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        subtitle=escape(_subtitle(model, codec)),
        filters=_filters(sentences, revises),
        notes="".join(f'<p class="note">{note}</p>' for note in _notes(len(sentences), len(readers))),
        context_version=columns.context_version or "",
        tables="\n".join(tables()),
    )
    return page.encode(errors="replace")  # a file's name can hold bytes that are no text


def _numbered(documents: Sequence[Sequence[SentenceRecord]]) -> Iterator[_Sentence]:
    numbers = count()
    for index, document in enumerate(documents):
        positions = count()
        for record in document:
            yield _Sentence(next(numbers), index, None if record.is_copied else next(positions), record)


def _subtitle(model: PreTrainedModel, codec: SentenceCodec) -> str:
    name = "the bundled model" if is_bundled(model.name_or_path) else Path(model.name_or_path).name
    return f"{codec.src_lang} → {codec.tgt_lang or '?'} · {name or model.config.model_type}"


def _filters(sentences: list[_Sentence], revises: bool) -> str:
    counts = {"all": (len(sentences), "in all")}
    if revises:
        counts["changed"] = (sum(sentence.changed for sentence in sentences), "changed by context")
    counts["warned"] = (sum(bool(sentence.record.warnings) for sentence in sentences), "with warnings")
    return "".join(
        f'<label><input type="radio" name="show" autocomplete="off" id="{kind}"{" checked" * (kind == "all")}>'
        f"<b>{n:,}</b> {text}</label>"
        for kind, (n, text) in counts.items()
    )


def _notes(sentences: int, readers: int) -> Iterator[str]:
    if not sentences:
        yield "There was no sentence to translate."
    if readers:
        yield "Point at a word of the source or the final translation to see the words that it attended to."
    if sentences > MOST_ROWS:
        yield f"Only {MOST_ROWS:,} of {sentences:,} sentences are listed, preferring those with warnings or changes."
    if readers > MOST_INSPECTED:
        yield f"Attention and gates are shown for {MOST_INSPECTED:,} sentences, preferring those that context changed."
