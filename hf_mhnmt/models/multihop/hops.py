"""The mechanism of the Multi-Hop Transformer (Zhang et al. 2021): draft attention, hops and the context gate.

These modules sit in a layer, their `host`, just after its self-attention.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from transformers.cache_utils import EncoderDecoderCache

from ...layers.attention import Attention, padding_bias
from ...layers.gates import FeatureScale
from ...layers.layer import Host, Operation, Residual
from ...layers.low_rank import LowRank
from .configuration_multihop import MultiHopConfig
from .context_memory import Memories
from .length_groups import attend_by_length

Cache: TypeAlias = EncoderDecoderCache | None
Bias: TypeAlias = Tensor | None  # [b, m], added to the scores of a memory's positions
Keys: TypeAlias = tuple[Tensor, Tensor, Bias]  # a memory [b, m, d], its mask [b, m] and its bias
DRAFT = 0  # the name of a memory; an earlier sentence's is its distance, from 1


class MemoryAttention(nn.Module):
    """MHA(q, m), with weights of its own or as a low-rank update of the host's self-attention."""

    def __init__(self, config: MultiHopConfig, host: Host) -> None:
        super().__init__()
        self.attn = self.updates = None
        if config.hop_rank is None:
            self.attn = Attention(config, host.self_attn.q_proj.out_features // host.self_attn.head_dim)
        elif not isinstance(host.self_attn.out_proj, nn.Linear):
            raise ValueError("Low-rank hops borrow a projection that fixed routing removed. Set hop_rank to None.")
        else:
            self.updates = nn.ModuleDict(
                {
                    name: LowRank(projection.in_features, projection.out_features, config.hop_rank)
                    for name, projection in host.self_attn.named_children()
                    if isinstance(projection, nn.Linear)
                }
            )

    def forward(
        self, query: Tensor, memory: Tensor, mask: Tensor, host: Host, cache: Cache, slot: int, bias: Bias = None
    ) -> Tensor:
        attention, padding = self.attn or host.self_attn, padding_bias(mask, query.dtype)
        updates = None if self.updates is None else self.updates.__getitem__
        bias = padding if bias is None else padding + (bias * mask)[:, None, None]
        if self.training and cache is None and memory.is_cpu and not torch.compiler.is_compiling():
            # A batch is of one length, but its context is not, and on a CPU the padding costs more than extra calls.
            return attend_by_length(lambda *group: attention(*group, updates=updates)[0], query, bias, memory, mask)
        return attention(query, bias, memory, cache, slot, updates)[0]


class Hop(nn.Module):
    """Att(q, m): attention to a memory with its residual. An example whose memory is empty keeps q."""

    def __init__(self, config: MultiHopConfig, host: Host) -> None:
        super().__init__()
        self.attention = MemoryAttention(config, host)
        if config.identity_start:
            self.residual = None
            self.scale = FeatureScale(config.d_model)
            self.dropout = nn.Dropout(config.dropout)
        else:
            self.residual = Residual(config)

    def query(self, states: Tensor, host: Host) -> Tensor:
        return (self.residual or host.self_attn_residual).enter(states)

    def forward(
        self,
        states: Tensor,
        memory: Tensor,
        mask: Tensor,
        host: Host,
        cache: Cache = None,
        slot: int = 0,
        bias: Bias = None,
    ) -> Tensor:
        """states [b, n, d], memory [b, m, d], mask [b, m] -> [b, n, d]"""
        update = self.attention(self.query(states, host), memory, mask, host, cache, slot, bias)
        return self.leave(states, update if self.residual else self.scale(update), mask.any(-1)[:, None, None])

    def leave(self, states: Tensor, update: Tensor, present: Tensor | None) -> Tensor:
        """`update` has its scale already. `present` says which rows have a memory, and None that all do."""
        if self.residual is None:
            result = states + (self.dropout(update) if self.training else update)
        else:
            result = self.residual.leave(states, update)
        return result if present is None else torch.where(present, result, states)


class ContextGate(nn.Module):
    """M = a * B + (1 - a) * A, where a = sigmoid(A Wa + B Wb), A is the bypass and B the last hop's output."""

    def __init__(self, config: MultiHopConfig) -> None:
        super().__init__()
        width, rank = config.d_model, config.gate_rank
        self.normalise = config.pre_norm
        self.proj = nn.Linear(2 * width, width, bias=False) if rank is None else LowRank(2 * width, width, rank)
        self.opening = nn.Sigmoid()

    def forward(self, bypass: Tensor, hopped: Tensor) -> Tensor:
        inputs = [bypass, hopped]
        if self.normalise:  # a pre-norm residual stream is large enough to saturate the sigmoid
            inputs = [nn.functional.rms_norm(states, states.shape[-1:], eps=1e-6) for states in inputs]
        return bypass + self.opening(self.proj(torch.cat(inputs, -1))) * (hopped - bypass)


class ContextReader(nn.Module):
    """All that the multi-hop model adds to one layer: draft attention (decoder only), then hops, then the gate."""

    def __init__(self, config: MultiHopConfig, host: Host, is_decoder: bool) -> None:
        super().__init__()
        self.config = config
        self.draft = Hop(config, host) if is_decoder and config.draft_attention else None
        if config.reads_target_context if is_decoder else config.reads_source_context:
            separate = config.context_mode == "multihop" and not config.share_hops
            self.hops = nn.ModuleList(Hop(config, host) for _ in range(config.window if separate else 1))
            self.gate = ContextGate(config) if config.context_gate else None
            if config.context_mode == "hierarchical":
                self.words = MemoryAttention(config, host)

    def run(
        self, states: Tensor, names: Collection[int], hop: Callable[[Any, int, Tensor], Tensor], hierarchy: Operation
    ) -> Tensor:
        """The order of the reader's steps, for the tuned decoder too.

        Args:
            names: The memories that there are. Under `concat`, all earlier sentences are the one named 1.
            hop: Applies a `Hop` to the memory of a name.
            hierarchy: Reads the words of each earlier sentence, and then the sentences.
        """
        if DRAFT in names:
            states = hop(self.draft, DRAFT, states)
        oldest_first = self.config.direction == "left_to_right"
        distances = sorted((name for name in names if name > DRAFT), reverse=oldest_first)
        if not distances:
            return states
        if self.config.context_mode == "hierarchical":
            hopped = hierarchy(states)
        else:
            hopped = states
            for distance in distances:
                hopped = hop(self.hops[min(distance, len(self.hops)) - 1], distance, hopped)
        return hopped if self.gate is None else self.gate(states, hopped)

    def forward(self, states: Tensor, memories: Memories, host: Host, cache: Cache) -> Tensor:
        """states [b * beams, n, d]. Positions do not interact here, so a sentence's beams are read as one sequence."""
        if (some := memories.earlier or memories.draft) is None:
            return states
        named = self._named(memories, host.index)

        def hop(module: Hop, name: int, states: Tensor) -> Tensor:
            memory, mask, bias = named[name]
            return module(states, memory, mask, host, cache, self._slot(host, name), bias)

        sequences = states.reshape(some.mask.shape[0], -1, states.shape[-1])
        return self.run(sequences, named, hop, partial(self._words_then_sentences, named, host, cache)).view_as(states)

    def _named(self, memories: Memories, layer: int) -> dict[int, Keys]:
        """The draft and then the earlier sentences, oldest first."""
        named: dict[int, Keys] = {}
        if self.draft is not None and memories.draft is not None:
            named[DRAFT] = memories.draft.for_layer(layer)[:, 0], memories.draft.mask[:, 0], None
        if memories.earlier is None:
            return named
        memory, mask = memories.earlier.for_layer(layer), memories.earlier.mask  # [b, K, L, d] and [b, K, L]
        if self.config.context_mode == "concat":
            present = mask.any(-1, keepdim=True).long()
            later = present.sum(1, keepdim=True) - present.cumsum(1)  # [b, K, 1]: the sentences after each
            bias = (-self.config.distance_penalty * later).expand_as(mask)
            named[1] = memory.flatten(1, 2), mask.flatten(1, 2), bias.flatten(1, 2)
        else:
            for place, sentence in enumerate(memory.unbind(1)):
                named[memory.shape[1] - place] = sentence, mask[:, place], None
        return named

    def _slot(self, host: Host, distance: int) -> int:
        """The cache slot for the sentence `distance` back. The first slots hold the layers' source attention."""
        return (1 + distance) * self.config.decoder_layers + host.index

    def _words_then_sentences(self, named: dict[int, Keys], host: Host, cache: Cache, states: Tensor) -> Tensor:
        hop: Any = self.hops[0]
        query, summaries, present = hop.query(states, host), [], []
        for name, (memory, mask, _) in named.items():
            if name != DRAFT:
                summaries.append(self.words(query, memory, mask, host, cache, self._slot(host, name)))
                present.append(mask.any(-1))
        sentences = nn.functional.layer_norm(torch.stack(summaries, 2), states.shape[-1:])  # [b, n, K, d]
        mask = torch.stack(present, 1).repeat_interleave(states.shape[1], 0)  # [b * n, K]
        return hop(states.flatten(0, 1)[:, None], sentences.flatten(0, 1), mask, host).view_as(states)
