"""Let `generate()` add the text that a model expects before each sentence, although it has no tokenizer."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .sentence_codec import SentenceCodec
from .target_tags import split_tag

_PREFIX_SLACK = 4  # tokens, by which a prefix that names other languages may be longer


def tokenised_prefixes(config: Any, codec: SentenceCodec) -> list[list[int]] | None:
    """`config.prefix_ids`. None for a language's tag, and for a tokenizer under which ids cannot simply be joined."""
    if not codec.prefix or split_tag(codec.prefix)[0]:
        return None
    tasks = (getattr(config, "task_specific_params", None) or {}).values()
    known = [codec.prefix, *(task["prefix"] for task in tasks if task.get("prefix"))]
    texts = dict.fromkeys(form.strip() for text in known for form in (text, text[0].upper() + text[1:]))
    ids = codec.tokenizer(list(texts), add_special_tokens=False)["input_ids"]
    return ids if all(ids) and codec.encode_sources(["Yes"]) == [ids[0] + codec.tokenizer("Yes")["input_ids"]] else None


def prefix_length(row: list[int], prefixes: Sequence[list[int]]) -> int:
    """Of the prefix that a sentence has: tokens that begin and end as a known one does. 0 if it has none."""
    for prefix in prefixes:
        opening = row[: len(prefix) + _PREFIX_SLACK]
        if opening[: len(prefix)] == prefix:
            return len(prefix)
        if opening[:1] == prefix[:1] and prefix[-1] in opening:
            return opening.index(prefix[-1]) + 1
    return 0


def real_tokens(ids: Tensor, mask: Tensor | None, pad_token_id: int) -> list[list[int]]:
    """The sentences of [..., length] ids, in one list and without padding."""
    real = ids != pad_token_id if mask is None else mask.bool()
    return [row[kept].tolist() for row, kept in zip(ids.flatten(0, -2), real.flatten(0, -2), strict=True)]


def with_prefixes(inputs: dict[str, Any], config: Any) -> dict[str, Any]:
    """`inputs` with the model's prefix before each source sentence that has none."""
    changed, prefixes = {}, config.prefix_ids
    for name, mask_name in (("input_ids", "attention_mask"), ("source_context_ids", "source_context_mask")):
        if (ids := inputs.get(name)) is None or not ids.numel():
            continue
        rows = real_tokens(ids, inputs.get(mask_name), config.pad_token_id)
        whole = [row if not row or prefix_length(row, prefixes) else prefixes[0] + row for row in rows]
        if whole != rows:
            for key, values, filler in ((name, whole, config.pad_token_id), (mask_name, map(_ones, whole), 0)):
                padded = torch.nn.utils.rnn.pad_sequence(list(map(ids.new_tensor, values)), True, filler)
                changed[key] = padded.unflatten(0, ids.shape[:-1])
    return inputs | changed


def _ones(row: list[int]) -> list[int]:
    return [1] * len(row)
