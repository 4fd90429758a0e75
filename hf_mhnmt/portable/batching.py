"""Lists of token ids to the padded tensors that the models take."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from ..layers.loss import IGNORED

Example = Mapping[str, Any]


def pad_batch(examples: Sequence[Example], pad_token_id: int) -> dict[str, Tensor]:
    """Pad the fields that the examples have, and add a mask for each field of ids.

    `input_ids`, `draft_ids`, `labels` and `loss_weights` are flat lists. `source_context_ids` and `target_context_ids`
    are lists of sentences, the nearest last. `source_lang_ids` and `target_lang_ids` are numbers. A field that is empty
    in every example is left out, except for `edges`, a list of triples: a graph may have none.
    """

    def column(name: str) -> list[Any]:
        return [example.get(name) or [] for example in examples]

    batch = {}
    for name, mask_name in (("input_ids", "attention_mask"), ("draft_ids", "draft_mask")):
        if any(rows := column(name)):
            batch[name], batch[mask_name] = _pad(rows, pad_token_id), _mask(rows)
    for name, filler in (("labels", IGNORED), ("loss_weights", 0.0)):
        if any(rows := column(name)):
            batch[name] = _pad(rows, filler)
    for name in ("source_lang_ids", "target_lang_ids"):
        if examples[0].get(name) is not None:
            batch[name] = torch.tensor([example[name] for example in examples])
    if examples[0].get("edges") is not None:
        triples = [[number for edge in example["edges"] for number in edge] or [-1] * 3 for example in examples]
        batch["edges"] = _pad(triples, -1).unflatten(1, (-1, 3))

    slots = max(len(window) for side in ("source", "target") for window in column(f"{side}_context_ids"))
    for side in ("source", "target"):
        if any(windows := column(f"{side}_context_ids")):
            rows = [window[k] if -k <= len(window) else [] for window in windows for k in range(-slots, 0)]
            batch[f"{side}_context_ids"] = _pad(rows, pad_token_id).unflatten(0, (-1, slots))
            batch[f"{side}_context_mask"] = _mask(rows).unflatten(0, (-1, slots))
    return batch


def unpad_batch(batch: Mapping[str, Tensor]) -> list[dict[str, Any]]:
    """The examples of a batch that `pad_batch` made for a stack. A missing context sentence is an empty list."""
    masks = {name: name.replace("_ids", "_mask") for name in ("draft_ids", "source_context_ids", "target_context_ids")}
    lengths = {name: batch[mask].sum(-1) for name, mask in masks.items() if name in batch}
    lengths["input_ids"] = batch["attention_mask"].sum(-1)
    lengths |= {name: (batch["labels"] != IGNORED).sum(-1) for name in ("labels", "loss_weights") if name in batch}
    columns = {name: _cut(batch[name].tolist(), length.tolist()) for name, length in lengths.items()}
    columns |= {name: batch[name].tolist() for name in ("source_lang_ids", "target_lang_ids") if name in batch}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _cut(rows: list[Any], lengths: Any) -> list[Any]:
    return rows[:lengths] if isinstance(lengths, int) else list(map(_cut, rows, lengths))


def _pad(rows: list[list[Any]], filler: float) -> Tensor:
    length = max(1, *map(len, rows))
    dtype = torch.long if isinstance(filler, int) else torch.float
    return torch.tensor([[*row, *[filler] * (length - len(row))] for row in rows], dtype=dtype)


def _mask(rows: list[list[Any]]) -> Tensor:
    return _pad([[1] * len(row) for row in rows], 0)
