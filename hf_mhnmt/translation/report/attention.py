"""What the hops read and how far the gates opened, from one teacher-forced pass with hooks.

Shapes: n queries, K earlier sentences, L their padded length.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...layers.attention import Attention
from ...layers.loss import shift_right
from ...models.multihop.hops import ContextReader
from ...models.multihop.modeling_multihop import MultiHopForConditionalGeneration
from ...portable.batching import Example, pad_batch


class Reading(NamedTuple):
    """One stack's. Attention is a mean over heads and layers. What a query's lacks of 1 went to no token."""

    earlier: Tensor | None  # [n, K, L], the nearest sentence last
    draft: Tensor | None  # [n, draft length]
    gates: Tensor | None  # [n, layers], a mean over features


@torch.no_grad()
def read_context(model: MultiHopForConditionalGeneration, example: Example) -> tuple[Reading, Reading]:
    """The encoder's reading at each source token, and the decoder's as it writes each of the `labels`."""
    batch = {name: ids.to(model.device) for name, ids in pad_batch([example], model.config.pad_token_id).items()}
    inputs = shift_right(batch.pop("labels"), model.config)
    count = len(example["source_context_ids"])
    with ExitStack() as undo:
        undo.callback(model.set_attn_implementation, model.config._attn_implementation)
        for module in model.modules():
            undo.callback(setattr, module, "training", module.training)
        model.eval().set_attn_implementation("eager")
        encoder, decoder = (_Recorder(stack, count, undo) for stack in (model.model.encoder, model.model.decoder))
        model.model(**batch, decoder_input_ids=inputs, use_cache=False)
    return encoder.reading(), decoder.reading()


class _Recorder:
    """Listens to one stack while it reads `count` earlier sentences."""

    def __init__(self, stack: Any, count: int, hooks: ExitStack) -> None:
        self.config = stack.config
        self.is_decoder = stack.is_decoder
        self.count = count
        self.latest = torch.empty(0)
        self.calls: defaultdict[str, list[Tensor]] = defaultdict(list)
        # A low-rank hop borrows its layer's self-attention, so weights belong to the module that finishes next.
        for module in stack.modules():
            if isinstance(module, Attention):
                hooks.enter_context(module.register_forward_hook(self._hold))
            elif isinstance(module, ContextReader):
                for name, part in _attentions(module):
                    hooks.enter_context(part.register_forward_hook(partial(self._claim, name)))
                for hop in getattr(module, "hops", ()):
                    hooks.enter_context(hop.register_forward_hook(self._note_change))
                if gate := getattr(module, "gate", None):
                    hooks.enter_context(gate.opening.register_forward_hook(self._note_gate))

    def reading(self) -> Reading:
        earlier, draft, gates = self._earlier(), self.calls["draft"], self.calls["gates"]
        return Reading(
            None if earlier is None else self._by_token(earlier.mean(0)),
            self._by_token(torch.stack(draft).mean(0)) if draft else None,
            torch.stack(gates, 1) if gates else None,
        )

    def _hold(self, module: Any, inputs: Any, output: tuple[Tensor, Tensor]) -> None:
        self.latest = output[1]

    def _claim(self, name: str, *_: Any) -> None:
        self.calls[name].append(self.latest.float().mean(1).flatten(0, 1).cpu())  # [n, keys]

    def _note_change(self, module: Any, inputs: Any, states: Tensor) -> None:
        self.calls["changes"].append((states.float() - inputs[0].float()).norm(dim=-1).flatten().cpu())

    def _note_gate(self, module: Any, inputs: Any, opening: Tensor) -> None:
        self.calls["gates"].append(opening[0].float().mean(-1).cpu())

    def _earlier(self) -> Tensor | None:
        """[layers, n, K, L]"""
        if not self.calls["hops"]:
            return None
        hops = torch.stack(self.calls["hops"])
        if self.config.context_mode == "concat":
            return hops.unflatten(-1, (self.count, -1))
        if self.config.context_mode == "hierarchical":
            words = torch.stack(self.calls["words"]).unflatten(0, (-1, self.count)).transpose(1, 2)
            return words * hops[..., None]
        # Each hop has a softmax of its own, so to be compared they are weighted by how far they moved the state.
        changes = torch.stack(self.calls["changes"]).unflatten(0, (-1, self.count)) + 1e-9  # [layers, K, n]
        shares = changes / changes.sum(1, keepdim=True)
        in_order_of_visit = (hops.unflatten(0, (-1, self.count)) * shares[..., None]).transpose(1, 2)
        return in_order_of_visit if self.config.direction == "left_to_right" else in_order_of_visit.flip(2)

    def _by_token(self, weights: Tensor) -> Tensor:
        """Drop the keys that are no token: the null key, and the start from which the backbone decoded."""
        shifted = self.is_decoder and self.config.context_memory == "backbone"
        return weights[..., self.config.null_key + shifted :]


def _attentions(reader: ContextReader) -> Iterator[tuple[str, Any]]:
    if reader.draft is not None:
        yield "draft", reader.draft.attention
    if words := getattr(reader, "words", None):
        yield "words", words
    for hop in getattr(reader, "hops", ()):
        yield "hops", hop.attention
