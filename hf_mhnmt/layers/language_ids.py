"""Which languages each sentence of a batch goes from and to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .configuration import TransformerConfig

# For each side: the input that holds ids [b], and the one that holds a code or a code a sentence.
LANGUAGE_INPUTS = {"source": ("source_lang_ids", "src_lang"), "target": ("target_lang_ids", "tgt_lang")}


class Languages(NamedTuple):
    """Positions [b] in the config's lists of languages."""

    source: Tensor
    target: Tensor

    def select(self, rows: Tensor) -> "Languages":
        return Languages(self.source[rows], self.target[rows])

    def as_inputs(self) -> dict[str, Tensor]:
        return {ids_name: getattr(self, side) for side, (ids_name, _) in LANGUAGE_INPUTS.items()}


def read_languages(config: TransformerConfig, inputs: dict[str, Any], like: Tensor) -> Languages | None:
    """The languages that `inputs` name for a batch `like` this one. None if the model has no use for them."""
    if not (config.routing or config.source_langs or config.target_langs):
        return None

    def ids(side: str) -> Tensor:
        ids_name, code_name = LANGUAGE_INPUTS[side]
        found = inputs.get(ids_name)
        if found is None:
            codes: Any = inputs.get(code_name)
            several = isinstance(codes, Sequence) and not isinstance(codes, str)
            found = [_position(config, side, code) for code in (codes if several else [codes])]
        found = torch.as_tensor(found, device=like.device).flatten()
        if found.shape[0] != like.shape[0] and found.shape[0] != 1:
            raise ValueError(f"There are {len(found)} {side} languages for {len(like)} sentences.")
        return found.expand(like.shape[0])

    return Languages(ids("source"), ids("target"))


def _position(config: TransformerConfig, side: str, code: str | None) -> int:
    known = config.languages(side)
    if not known or (code is None and len(known) == 1):
        return 0
    if code in known:
        return known.index(code)
    cause = f"has no {side} language {code!r}" if code else f"needs {LANGUAGE_INPUTS[side][1]}"
    raise ValueError(f"This model {cause}. It knows: {', '.join(known)}.")
