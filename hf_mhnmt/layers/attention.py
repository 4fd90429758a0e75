"""The one multi-head attention, with its masks and its use of the cache.

Shapes throughout the models: b batch, n queries, m keys, d model width, h heads.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers.cache_utils import DynamicLayer, EncoderDecoderCache
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS
from transformers.utils import is_torchdynamo_exporting

from .configuration import TransformerConfig
from .low_rank import projection


def attention_bias(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """Turn a boolean mask [..., m] into what is added to the scores."""
    # A query with no key is padding or is discarded later. Letting it see everything keeps NaN out of the gradients.
    allowed = allowed | ~allowed.any(-1, keepdim=True)
    return torch.zeros_like(allowed, dtype=dtype).masked_fill(~allowed, -torch.inf)


def padding_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """[b, m] token mask -> [b, 1, 1, m]."""
    return attention_bias(mask.bool()[:, None, None, :], dtype)


def eager_attention_forward(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, scaling: float, dropout: float, **_: Any
) -> tuple[Tensor, Tensor]:
    weights = (query @ key.transpose(-1, -2) * scaling + bias).softmax(-1, dtype=torch.float32).to(value.dtype)
    weights = nn.functional.dropout(weights, dropout, module.training)
    return (weights @ value).transpose(1, 2), weights


class Attention(nn.Module):
    """Self-attention or, given a `memory`, attention to it."""

    def __init__(self, config: TransformerConfig, heads: int, adapter_rank: int | None = None) -> None:
        super().__init__()
        self.config = config
        self.head_dim = config.head_dim or config.d_model // heads
        self.scaling = self.head_dim**-0.5 if config.scale_attention else 1.0
        self.q_proj = projection(config.d_model, heads * self.head_dim, config.bias, adapter_rank)
        self.k_proj = projection(config.d_model, heads * self.head_dim, config.bias, adapter_rank)
        self.v_proj = projection(config.d_model, heads * self.head_dim, config.bias, adapter_rank)
        self.out_proj: nn.Module = projection(heads * self.head_dim, config.d_model, config.bias, adapter_rank)

    def forward(
        self,
        hidden_states: Tensor,
        bias: Tensor,
        memory: Tensor | None = None,
        cache: EncoderDecoderCache | None = None,
        slot: int = 0,
        updates: Callable[[str], nn.Module] | None = None,
        projected: bool = True,
    ) -> tuple[Tensor, Tensor | None]:
        """Returns the output [b, n, d] and, under eager attention, the weights [b, h, n, m].

        Args:
            hidden_states: [b, n, d]
            bias: Added to the scores; broadcasts to [b, h, n, m].
            memory: [b, m, d]. Its keys and values are computed once and then read from the cache.
            slot: Where in the cache the keys and values live.
            updates: Given a projection's name, a module whose output is added to that projection's.
            projected: False gives the concatenated heads, without the output projection.
        """

        def project(name: str, states: Tensor) -> Tensor:
            result = getattr(self, name)(states)
            return result if updates is None else result + updates(name)(states)

        def heads(name: str, states: Tensor) -> Tensor:  # [b, n, d] -> [b, h, n, head_dim]
            return project(name, states).unflatten(-1, (-1, self.head_dim)).transpose(1, 2)

        if memory is not None and cache is not None and cache.is_updated.get(slot):
            stored = cache.cross_attention_cache.layers[slot]
            key, value = stored.keys, stored.values
        else:
            states = hidden_states if memory is None else memory
            key, value = heads("k_proj", states), heads("v_proj", states)
            if cache is not None and memory is None:
                key, value = cache.self_attention_cache.update(key, value, slot)
            elif cache is not None:
                key, value = _store_memory(cache, slot, key, value)

        query = heads("q_proj", hidden_states)
        output, weights = self.attend(query, key, value, bias.to(query.dtype))
        return project("out_proj", output.flatten(2)) if projected else output.flatten(2), weights

    def attend(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> tuple[Tensor, Tensor | None]:
        """[b, h, n or m, head_dim] -> [b, n, h, head_dim], and the weights under eager attention."""
        implementation, dropout = self.config._attn_implementation, self.config.attention_dropout * self.training
        # The fused kernel's backward pass can be six times slower than products, and ONNX trips on its strides.
        is_slow = query.is_cpu and query.dtype == torch.bfloat16 and query.requires_grad
        if implementation == "sdpa" and (is_slow or is_torchdynamo_exporting()):
            return eager_attention_forward(self, query, key, value, bias, self.scaling, dropout)[0], None
        attend = ALL_ATTENTION_FUNCTIONS.get_interface(implementation, eager_attention_forward)
        return attend(self, query, key, value, bias, scaling=self.scaling, dropout=dropout, is_causal=False)


class MemoryLayer(DynamicLayer):
    """The keys and values of a memory. All beams of a sentence have the same, so beam search need not move them."""

    def reorder_cache(self, beam_idx: Tensor) -> None:
        pass


def _store_memory(cache: EncoderDecoderCache, slot: int, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    # generate() makes one slot a decoder layer; hops need more.
    layers = cache.cross_attention_cache.layers
    layers.extend(DynamicLayer() for _ in range(slot + 1 - len(layers)))
    if type(layers[slot]) is DynamicLayer:
        layers[slot] = MemoryLayer()
    cache.is_updated[slot] = True
    return cache.cross_attention_cache.update(key, value, slot)
