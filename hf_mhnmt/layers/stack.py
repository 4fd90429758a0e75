"""The one encoder and the one decoder that every architecture uses."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.cache_utils import EncoderDecoderCache

from .attention import attention_bias, padding_bias
from .configuration import SUBLAYERS, TransformerConfig
from .language_ids import Languages, read_languages
from .layer import Layer, LayerOutput, build_norm
from .outputs import EncoderOutput, requested
from .positions import Positions
from .routing import LanguageTable, Route


class Trace(NamedTuple):
    """All that a pass through a stack computed."""

    first: Tensor  # [b, n, d], the first layer's input
    layers: list[LayerOutput]
    last: Tensor  # [b, n, d]

    def hidden_states(self) -> tuple[Tensor, ...]:
        return (self.first, *(layer.hidden_states for layer in self.layers[:-1]), self.last)

    def self_attentions(self) -> tuple[Tensor, ...]:
        return tuple(layer.self_weights for layer in self.layers if layer.self_weights is not None)

    def cross_attentions(self) -> tuple[Tensor, ...]:
        return tuple(layer.cross_weights for layer in self.layers if layer.cross_weights is not None)

    def gates(self) -> Tensor | None:
        found = [layer.gates.to(self.last.device) for layer in self.layers if layer.gates is not None]
        return torch.cat(found, -1) if found else None


class LanguageTags(nn.Embedding):
    """Added to every source token, to say which of several languages to write."""

    starts_at_zero = True


class Stack(nn.Module):
    """Positions and layers, from token embeddings to final states. `name` is None for a plain, further encoder."""

    def __init__(self, config: TransformerConfig, depth: int, name: str | None = None) -> None:
        super().__init__()
        self.config = config
        self.is_decoder = is_decoder = name == "decoder"
        heads = config.decoder_attention_heads if is_decoder else config.encoder_attention_heads
        self.positions = Positions(config, heads, causal=is_decoder)
        self.embedding_norm = build_norm(config) if config.embedding_norm else nn.Identity()
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(Layer(config, index, name) for index in range(depth))
        self.final_norm = build_norm(config) if config.pre_norm else nn.Identity()
        self.language_tags = self.language_table = None
        if name == "encoder" and len(config.languages("target")) > 1:
            self.language_tags = LanguageTags(len(config.languages("target")), config.d_model)
        if name and {config.routing_mode(name, i, k) for i in range(depth) for k in SUBLAYERS[name]} - {None, "shared"}:
            self.language_table = LanguageTable(config, config.routing_side(name))

    def trace(
        self,
        embeddings: Tensor,
        mask: Tensor | None = None,
        source: Tensor | None = None,
        source_mask: Tensor | None = None,
        memories: Any = None,
        cache: EncoderDecoderCache | None = None,
        languages: Languages | None = None,
    ) -> Trace:
        """Run the stack.

        Args:
            embeddings: [b, n, d], unscaled.
            mask: [b, m], 1 at real tokens, cached ones included.
            source, source_mask: The encoder's output [b, s, d] and its mask [b, s]. For the decoder.
            memories: Handed to each layer's `context` module.
        """
        length, device = embeddings.shape[1], embeddings.device
        past = 0 if cache is None else cache.get_seq_length()
        keys = length if cache is None else cache.get_mask_sizes(length, 0)[0]
        steps = torch.arange(length, device=device) + past
        # Counting real tokens makes padding on the left as harmless as on the right.
        positions = steps[None] if self.is_decoder or mask is None else (mask.long().cumsum(-1) - 1).clamp(min=0)

        first, route = self.first_states(embeddings, positions, languages), self.route(languages)

        distance = torch.arange(keys, device=device) - steps[:, None]  # [n, m]
        bias = self.positions.add_to_bias(attention_bias(self.allowed(distance, mask), first.dtype), distance)
        source_bias = None
        if source is not None:
            source_bias = padding_bias(
                source.new_ones(source.shape[:2]) if source_mask is None else source_mask, first.dtype
            )

        hidden_states, outputs = first, []
        for layer in self.layers:
            outputs.append(LayerOutput(*layer(hidden_states, bias, source, source_bias, memories, route, cache=cache)))
            hidden_states = outputs[-1].hidden_states
        return Trace(first, outputs, self.final_norm(hidden_states))

    def first_states(self, embeddings: Tensor, positions: Tensor, languages: Languages | None) -> Tensor:
        """The first layer's input, from unscaled embeddings [b, n, d] and positions [b or 1, n]."""
        if languages and self.language_tags is not None:
            embeddings = embeddings + self.language_tags(languages.target)[:, None]
        if self.config.scale_embedding:
            embeddings = embeddings * self.config.d_model**0.5
        return self.dropout(self.embedding_norm(self.positions.add_to_embeddings(embeddings, positions)))

    def route(self, languages: Languages | None) -> Route | None:
        table = self.language_table
        return table(getattr(languages, table.side)) if languages and table is not None else None

    def allowed(self, distance: Tensor, mask: Tensor | None) -> Tensor:
        """Which keys each query may see: [b or 1, 1, n, m]."""
        allowed = distance <= 0 if self.is_decoder else torch.ones_like(distance, dtype=torch.bool)
        if self.config.attention_radius is not None:
            allowed = allowed & (distance.abs() <= self.config.attention_radius)
        if mask is None:
            return allowed[None, None]
        if mask.ndim == 4:  # generate() prepares the mask itself for a static cache
            return allowed & (mask if mask.dtype == torch.bool else mask == 0)
        return allowed & mask.bool()[:, None, None, :]


class Encoder(Stack):
    """The source stack. It owns the token embeddings because `generate()` calls it alone."""

    main_input_name = "input_ids"

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config, config.encoder_layers, "encoder")
        self.embed_tokens = nn.Embedding(config.vocab_size, config.d_model)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        memories: Any = None,
        **kwargs: Any,
    ) -> EncoderOutput:
        if (input_ids is None) == (inputs_embeds is None):
            raise ValueError("Give exactly one of input_ids and inputs_embeds.")
        embeddings = self.embed_tokens(input_ids) if inputs_embeds is None else inputs_embeds
        languages = read_languages(self.config, kwargs, embeddings)
        trace = self.trace(embeddings, attention_mask, memories=memories, languages=languages)
        return EncoderOutput(
            gates=trace.gates(),
            last_hidden_state=trace.last,
            hidden_states=trace.hidden_states() if requested(self.config, "output_hidden_states", kwargs) else None,
            attentions=trace.self_attentions() if requested(self.config, "output_attentions", kwargs) else None,
        )
