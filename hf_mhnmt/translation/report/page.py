"""Choose the sentences to show, and lay them out as a page."""

import base64
import hashlib
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from statistics import fmean

from jinja2 import Environment, FileSystemLoader
from transformers import PreTrainedModel

from ...bundled import is_bundled
from ...models.multihop.modeling_multihop import MultiHopForConditionalGeneration
from ...portable.sentence_codec import SentenceCodec
from ...portable.sentence_decoder import reads_context
from .influence import context_version, sentence_influences
from .records import SentenceRecord
from .rows import Row

MOST_ROWS = 3000
MOST_INSPECTED = 100  # each costs a pass over its whole window

_HERE = Path(__file__).parent
_TEMPLATES = Environment(loader=FileSystemLoader(_HERE), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_TEMPLATES.filters.update(number="{:,}".format, percent="{:.0%}".format, decimal="{:.2f}".format, mean=fmean)
_TEMPLATES.filters["runs"] = lambda rows, attribute: groupby(rows, attrgetter(attribute))


def report_page(
    model: PreTrainedModel,
    codec: SentenceCodec,
    documents: Sequence[Sequence[SentenceRecord]],
    revises: bool,
) -> bytes:
    """The page in UTF-8. The model is left as it was.

    Args:
        documents: The sentences in the order in which the model read them. Context flows within a document.
        revises: Whether there was a second pass.
    """
    rows: list[Row] = []
    read: list[list[SentenceRecord]] = [[] for _ in documents]
    for index, document in enumerate(documents):
        for record in document:
            rows.append(Row(record, index, None if record.is_copied else len(read[index])))
            if not record.is_copied:
                read[index].append(record)
    config = model.config
    inspects = revises and reads_context(config) and isinstance(model, MultiHopForConditionalGeneration)
    hops = inspects and (config.reads_source_context or config.reads_target_context)

    preferred = set(sorted(rows, key=_precedence)[:MOST_ROWS])
    shown = [row for row in rows if row in preferred]
    by_place = {(row.document, row.position): row for row in shown if row.position is not None}
    readers = [place for place in by_place if inspects and (place[1] or config.draft_attention)]
    inspected = sorted(readers, key=lambda place: not by_place[place].is_changed)[:MOST_INSPECTED]
    for index, position in inspected:
        row, first = by_place[index, position], max(position - config.window, 0)
        row.window = read[index][first : position + 1]
        row.influences = sentence_influences(model, codec, row.window)
        for earlier in range(first, position + 1):
            if (index, earlier) in by_place:
                by_place[index, earlier].name = f"s{index}-{earlier}"

    script = (_HERE / "page.js").read_text(encoding="utf-8")
    name = "the bundled model" if is_bundled(model.name_or_path) else Path(model.name_or_path).name
    page = _TEMPLATES.get_template("page.html").render(
        style=(_HERE / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        subtitle=f"{codec.src_lang} → {codec.tgt_lang or '?'} · {name or config.model_type}",
        rows=shown,
        total=len(rows),
        changed=sum(row.is_changed for row in rows),
        warned=sum(bool(row.record.warnings) for row in rows),
        readers=len(readers),
        inspected=len(inspected),
        revises=revises,
        context_version=context_version(config) if hops else "",
        has_gate=hops and config.context_gate,
    )
    return page.encode(errors="replace")  # a file's name can hold bytes that are no text


def _precedence(row: Row) -> tuple[bool, float, bool]:
    return not row.record.warnings, row.record.confidence if row.is_doubtful else 1.0, not row.is_changed
