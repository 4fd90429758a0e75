"""The language models of the Highway Transformer (Chai, Jin and Hou 2020) as Hugging Face models."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationMixin, PreTrainedModel
from transformers import initialization as init
from transformers.cache_utils import Cache, DynamicCache
from transformers.modeling_outputs import BaseModelOutputWithPast, CausalLMOutputWithPast
from transformers.utils import can_return_tuple

from ...layers.attention import attention_bias
from ...layers.gates import FeatureScale
from ...layers.layer import build_norm
from ...layers.outputs import accepts_past_key_values, requested
from ...layers.positions import sinusoids
from ..checkpoint import PortableCheckpoint
from .causal_layer import CausalLayer
from .configuration_highway_lm import HighwayLMConfig
from .relative_attention import RelativePositions

Memory = tuple[Tensor, ...]  # each layer's last inputs, [b, at most memory_length, d], detached


@dataclass
class StatesWithMemory(BaseModelOutputWithPast):
    memory: Memory | None = None


@dataclass
class LogitsWithMemory(CausalLMOutputWithPast):
    memory: Memory | None = None


class HighwayLMPreTrainedModel(PortableCheckpoint, PreTrainedModel):
    config: HighwayLMConfig
    config_class: type[HighwayLMConfig] = HighwayLMConfig
    base_model_prefix = "model"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _no_split_modules = ("CausalLayer",)
    _skip_keys_device_placement = ("cache",)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, RelativePositions):
            for parameter in module.parameters():
                init.normal_(parameter, std=self.config.initializer_range)
        elif isinstance(module, FeatureScale):
            init.zeros_(module.weight)
        elif isinstance(module, nn.RNNBase):
            for parameter in module.parameters():
                init.uniform_(parameter, -(module.hidden_size**-0.5), module.hidden_size**-0.5)
        else:
            super()._init_weights(module)


class HighwayLMModel(HighwayLMPreTrainedModel):
    """The stack without the vocabulary projection."""

    _keys_to_ignore_on_load_unexpected = (r"^lm_head\.",)

    def __init__(self, config: HighwayLMConfig) -> None:
        super().__init__(config)
        self.embed_tokens = nn.Embedding(config.vocab_size, config.d_model)
        self.positions = RelativePositions(config.d_model, config.attention_heads) if config.backbone == "xl" else None
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(CausalLayer(config, index) for index in range(config.layers))
        self.final_norm = build_norm(config) if config.pre_norm else nn.Identity()
        self.post_init()

    @can_return_tuple
    @accepts_past_key_values
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        cache: Cache | None = None,
        inputs_embeds: Tensor | None = None,
        use_cache: bool | None = None,
        memory: Memory | None = None,
        use_memory: bool = False,
        **kwargs: Any,
    ) -> StatesWithMemory:
        """`input_ids` [b, n] give states [b, n, d].

        Args:
            attention_mask: 1 at real tokens, with padding on either side. It may reach back over the cache or the
                memory; what it does not reach counts as real.
            memory: What the call on the previous segment returned.
            use_memory: Return a `memory`, if the backbone has one. Passing one implies it. It takes the cache's place.
        """
        config = self.config
        if (input_ids is None) == (inputs_embeds is None):
            raise ValueError("Give exactly one of input_ids and inputs_embeds.")
        use_memory = config.has_memory and (use_memory or memory is not None)
        if memory is not None and not use_memory:
            raise ValueError("Only the xl backbone, with a memory_length above 0, takes a memory.")
        if use_memory and (cache is not None or use_cache):
            raise ValueError("A call keeps either a memory or a cache. Pass use_cache=False with a memory.")
        if cache is not None and cache.is_compileable:
            raise ValueError("The language models need a dynamic cache, not a static one.")
        if use_cache is None:
            use_cache = config.use_cache and not self.training and not use_memory
        if cache is None and use_cache:
            cache = DynamicCache()

        embeddings = self.embed_tokens(input_ids) if inputs_embeds is None else inputs_embeds
        length = embeddings.shape[1]
        past = memory[0].shape[1] if memory else 0 if cache is None else cache.get_seq_length()
        mask = embeddings.new_ones(1, length) if attention_mask is None else attention_mask
        mask = nn.functional.pad(mask.bool(), (past + length - mask.shape[1], 0), value=True)  # [b or 1, past + n]

        hidden_states = embeddings * config.d_model**0.5
        if config.backbone == "transformer":
            positions = (mask.cumsum(-1) - 1).clamp(min=0)[:, -length:]  # padding does not count
            hidden_states = hidden_states + sinusoids(positions, config.d_model).to(hidden_states.dtype)
        hidden_states = self.dropout(hidden_states)
        bias = attention_bias(self._allowed(mask, length), hidden_states.dtype)
        terms = None if self.positions is None else self.positions(bias.shape[-1], config.max_distance)

        inputs, weights = [], []
        for layer, earlier in zip(self.layers, memory or [None] * config.layers, strict=True):
            inputs.append(hidden_states)
            hidden_states, attention = layer(hidden_states, bias, mask[:, -length:], earlier, terms, cache=cache)
            weights += [] if attention is None else [attention]
        last = self.final_norm(hidden_states)
        return StatesWithMemory(
            last_hidden_state=last,
            cache=cache,
            hidden_states=(*inputs, last) if requested(config, "output_hidden_states", kwargs) else None,
            attentions=tuple(weights) if requested(config, "output_attentions", kwargs) else None,
            memory=self._next_memory(memory, inputs) if use_memory else None,
        )

    def _allowed(self, mask: Tensor, length: int) -> Tensor:
        """Which keys each of the last `length` positions may see: [b or 1, 1, n, m]."""
        config, reach = self.config, mask.shape[1]
        if config.backbone == "xl":  # never further back than in training, however long the input or the cache
            reach = config.memory_length + config.segment_length
            mask = mask[:, -(reach + length - 1) :]
        keys = torch.arange(mask.shape[1], device=mask.device)
        distance = keys[-length:, None] - keys
        return (distance >= 0) & (distance < reach) & mask[:, None, None, :]

    def _next_memory(self, memory: Memory | None, inputs: list[Tensor]) -> Memory:
        if memory is not None:
            inputs = [torch.cat([earlier.to(new), new], 1) for earlier, new in zip(memory, inputs, strict=True)]
        return tuple(states[:, -self.config.memory_length :].detach() for states in inputs)


class HighwayLMForCausalLM(HighwayLMPreTrainedModel, GenerationMixin):
    """A language model with its vocabulary projection, loss and `generate()`.

    Example:
        >>> import torch
        >>> model = HighwayLMForCausalLM(HighwayLMConfig(backbone="xl", vocab_size=50, d_model=32, ffn_dim=64))
        >>> first = model(torch.tensor([[5, 6, 7]]), use_memory=True)
        >>> model(torch.tensor([[8, 9]]), memory=first.memory).logits.shape
        torch.Size([1, 2, 50])
    """

    bare_model_class = HighwayLMModel
    _tied_weights_keys = {"lm_head.weight": "model.embed_tokens.weight"}  # noqa: RUF012

    def __init__(self, config: HighwayLMConfig) -> None:
        super().__init__(config)
        self.model = HighwayLMModel(config)
        self.lm_head = nn.Linear(config.d_model, config.vocab_size)
        self.post_init()

    def prepare_inputs_for_generation(
        self, input_ids: Tensor, inputs_embeds: Tensor | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        """Past `segment_length`, a backbone without relative positions reads the last segment afresh at each step."""
        length = self.config.segment_length
        if self.config.backbone != "xl" and input_ids.shape[1] > length:
            input_ids, inputs_embeds = input_ids[:, -length:], None
            kwargs |= {"cache": None, "use_cache": False, "next_sequence_length": None}
        return super().prepare_inputs_for_generation(input_ids, inputs_embeds=inputs_embeds, **kwargs)

    @can_return_tuple
    @accepts_past_key_values
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        cache: Cache | None = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        memory: Memory | None = None,
        use_memory: bool = False,
        logits_to_keep: int = 0,
        **kwargs: Any,
    ) -> LogitsWithMemory:
        """Gives logits [b, n, vocabulary], and a loss if there are `labels`. See `HighwayLMModel.forward` too.

        Args:
            labels: [b, n], usually `input_ids`, with -100 where no loss is taken. They are shifted here, unless the
                targets themselves are also given, as `shift_labels`.
            logits_to_keep: Compute only so many last positions' logits. 0 is all.
        """
        if labels is not None:
            use_cache = False
            self.trained_since_card |= self.training
        options = {**kwargs, "return_dict": True}
        outputs = self.model(input_ids, attention_mask, cache, inputs_embeds, use_cache, memory, use_memory, **options)
        logits = self.lm_head(outputs.last_hidden_state[:, -logits_to_keep:])
        loss = None if labels is None else self.loss_function(logits, labels, logits.shape[-1], **kwargs)
        rest = {name: value for name, value in outputs.items() if name != "last_hidden_state"}
        return LogitsWithMemory(loss=loss, logits=logits, **rest)
