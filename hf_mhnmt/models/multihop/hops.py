"""The mechanism of the Multi-Hop Transformer (Zhang et al. 2021): draft attention, hops and the context gate.

These modules sit in a layer, their `host`, just after its self-attention.
"""

from typing import TypeAlias

import torch
from torch import Tensor, nn
from transformers.cache_utils import EncoderDecoderCache

from ...layers.attention import Attention, padding_bias
from ...layers.gates import FeatureScale
from ...layers.layer import Host, Residual
from ...layers.low_rank import LowRank
from .configuration_multihop import MultiHopConfig
from .context_memory import Memories
from .length_groups import attend_by_length

Cache: TypeAlias = EncoderDecoderCache | None
Bias: TypeAlias = Tensor | None  # [b, m], added to the scores of a memory's positions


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
        if self.training and cache is None and memory.is_cpu:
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
        if self.residual is None:
            result = states + self.dropout(self.scale(update))
        else:
            result = self.residual.leave(states, update)
        return torch.where(mask.any(-1)[:, None, None], result, states)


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

    def forward(self, states: Tensor, memories: Memories, host: Host, cache: Cache) -> Tensor:
        """states [b * beams, n, d]. Positions do not interact here, so a sentence's beams are read as one sequence."""
        if (memory := memories.earlier or memories.draft) is None:
            return states
        return self._read(states.reshape(len(memory.mask), -1, states.shape[-1]), memories, host, cache).view_as(states)

    def _read(self, states: Tensor, memories: Memories, host: Host, cache: Cache) -> Tensor:
        if self.draft is not None and memories.draft is not None:
            draft, mask = memories.draft.for_layer(host.index)[:, 0], memories.draft.mask[:, 0]
            states = self.draft(states, draft, mask, host, cache, self._slot(host, distance=0))
        if memories.earlier is None:
            return states
        modes = {"multihop": self._one_by_one, "concat": self._all_at_once, "hierarchical": self._words_then_sentences}
        read = modes[self.config.context_mode]
        hopped = read(states, memories.earlier.for_layer(host.index), memories.earlier.mask, host, cache)
        return hopped if self.gate is None else self.gate(states, hopped)

    def _slot(self, host: Host, distance: int) -> int:
        """The cache slot for the sentence `distance` back. The first slots hold the layers' source attention."""
        return (1 + distance) * self.config.decoder_layers + host.index

    # In the three modes: states [b, n, d], memory [b, K, L, d], mask [b, K, L].

    def _one_by_one(self, states: Tensor, memory: Tensor, mask: Tensor, host: Host, cache: Cache) -> Tensor:
        distances, sentences = range(1, memory.shape[1] + 1), memory.unbind(1)
        for distance in reversed(distances) if self.config.direction == "left_to_right" else distances:
            hop = self.hops[0 if self.config.share_hops else distance - 1]
            states = hop(states, sentences[-distance], mask[:, -distance], host, cache, self._slot(host, distance))
        return states

    def _all_at_once(self, states: Tensor, memory: Tensor, mask: Tensor, host: Host, cache: Cache) -> Tensor:
        present = mask.any(-1, keepdim=True).long()
        later = present.sum(1, keepdim=True) - present.cumsum(1)  # [b, K, 1]: the sentences after each
        bias = (-self.config.distance_penalty * later).expand_as(mask).flatten(1, 2)
        return self.hops[0](states, memory.flatten(1, 2), mask.flatten(1, 2), host, cache, self._slot(host, 1), bias)

    def _words_then_sentences(self, states: Tensor, memory: Tensor, mask: Tensor, host: Host, cache: Cache) -> Tensor:
        hop = self.hops[0]
        assert isinstance(hop, Hop)
        query, count = hop.query(states, host), memory.shape[1]
        summaries = torch.stack(
            [
                self.words(query, memory[:, k], mask[:, k], host, cache, self._slot(host, count - k))
                for k in range(count)
            ],
            dim=2,
        )  # [b, n, K, d]
        summaries = nn.functional.layer_norm(summaries, summaries.shape[-1:])
        present = mask.any(-1).repeat_interleave(states.shape[1], 0)  # [b * n, K]
        return hop(states.flatten(0, 1)[:, None], summaries.flatten(0, 1), present, host).view_as(states)
