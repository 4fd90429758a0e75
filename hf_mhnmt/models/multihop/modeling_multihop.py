"""The Multi-Hop Transformer: a Transformer that also reads its own draft and the sentences before it."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from ...layers.language_ids import LANGUAGE_INPUTS, read_languages
from ...layers.layer import Layer
from ...layers.outputs import EncoderOutput
from ..seq2seq import with_inputs
from ..transformer.modeling_transformer import TransformerForConditionalGeneration, TransformerModel
from .configuration_multihop import LIGHT_FORM, MultiHopConfig, with_context_preset
from .context_memory import BackboneStates, Memories, Memory, SentenceEncoders, Sentences
from .hops import ContextReader

CONTEXT_INPUTS = tuple(
    f"{name}_{part}" for name in ("source_context", "target_context", "draft") for part in ("ids", "mask")
)


@dataclass
class MultiHopEncoderOutput(EncoderOutput):
    """Beam search repeats tensor fields only, so all beams of a sentence share the decoder's `memories`."""

    memories: Memories | None = None


class MultiHopModel(TransformerModel):
    """The encoder and decoder without the vocabulary projection. `forward` takes the inputs of `encode` too."""

    config: MultiHopConfig
    config_class = MultiHopConfig
    context_inputs = ("source_context_ids", "target_context_ids", "draft_ids")

    def add_parts(self) -> None:
        config = self.config
        self.context = SentenceEncoders(config) if config.context_memory == "encoders" else BackboneStates()
        for stack in (self.encoder, self.decoder):
            for layer in stack.layers:
                assert isinstance(layer, Layer)
                layer.context = ContextReader(config, layer.host(), stack.is_decoder)

    def encode(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        source_context_ids: Tensor | None = None,
        source_context_mask: Tensor | None = None,
        target_context_ids: Tensor | None = None,
        target_context_mask: Tensor | None = None,
        draft_ids: Tensor | None = None,
        draft_mask: Tensor | None = None,
        **kwargs: Any,
    ) -> MultiHopEncoderOutput:
        """Encode the source, the earlier sentences and the draft. Whatever is left out is skipped.

        Args:
            source_context_ids: [b, K, L], the earlier source sentences, each tokenised like `input_ids`. The nearest
                is last, and only the last `config.window` are read.
            target_context_ids: [b, K, L], their translations, each tokenised like labels.
            draft_ids: [b, L], a first translation of this sentence, tokenised like labels.
            source_context_mask, target_context_mask, draft_mask: 1 at real tokens, so a missing sentence is all 0.
                By default, every token but padding.
        """
        config = self.config
        sources = self._sentences(source_context_ids, source_context_mask, config.window)
        targets = self._sentences(target_context_ids, target_context_mask, config.window * config.target_hops)
        source = self._source(input_ids, attention_mask, inputs_embeds)
        draft = self._sentence(draft_ids, draft_mask) if config.draft_attention else None
        if lockstep := source is not None and self._in_lockstep():
            assert source is not None
            sources = source.filled(sources, config.window)
            targets = source.filled(targets, config.window * config.target_hops)
            draft = source.filled(draft, int(config.draft_attention))
        if self.training and config.context_dropout and source is not None:
            kept = torch.rand(source.ids.shape[0], 1, 1, device=source.ids.device) >= config.context_dropout
            sources, targets, draft = (s and Sentences(s.ids, s.mask & kept) for s in (sources, targets, draft))

        def memories(sources: Sentences | None, targets: Sentences | None, read_source: bool) -> list[Memory | None]:
            if not read_source and targets is None:
                return [None, None]
            languages = sources and read_languages(config, kwargs, sources.ids)
            found = self.context.memories(self, sources, targets, read_source, lockstep, languages)
            return [memory.with_null_key() if memory and config.null_key else memory for memory in found]

        source_memory, target_memory = memories(sources, targets, config.reads_source_context and sources is not None)
        _, draft_memory = memories(source, draft, read_source=False)
        encoded = self.encoder(input_ids, attention_mask, inputs_embeds, Memories(source_memory), **kwargs)
        return MultiHopEncoderOutput(**encoded, memories=Memories(target_memory, draft_memory))

    def decoder_memories(self, encoder_outputs: BaseModelOutput) -> Memories | None:
        return encoder_outputs.get("memories")

    def _sentences(self, ids: Tensor | None, mask: Tensor | None, window: int) -> Sentences | None:
        if ids is None or window == 0 or ids.numel() == 0:
            return None
        if ids.ndim != 3:
            raise ValueError(f"Context ids must be [batch, sentences, length], not {list(ids.shape)}.")
        mask = ids != self.config.pad_token_id if mask is None else mask.bool()
        if torch.compiler.is_compiling():  # one graph then serves any number of sentences
            ids, mask = (torch.nn.functional.pad(part, (0, 0, window, 0)) for part in (ids, mask))
        return Sentences(ids[:, -window:], mask[:, -window:])

    def _sentence(self, ids: Tensor | None, mask: Tensor | None) -> Sentences | None:
        return None if ids is None else self._sentences(ids[:, None], None if mask is None else mask[:, None], 1)

    def _source(self, ids: Tensor | None, mask: Tensor | None, embeddings: Tensor | None) -> Sentences | None:
        if embeddings is None:
            return self._sentence(ids, mask)
        real = torch.ones_like(embeddings[..., 0], dtype=torch.bool) if mask is None else mask.bool()
        return Sentences(real.long()[:, None], real[:, None], embeddings[:, None])

    def _in_lockstep(self) -> bool:
        """Whether other processes wait on this one's layers and gradients, so that it may skip none of them."""
        return (
            torch.distributed.is_available()
            and torch.distributed.is_initialized()
            and (self.training or hasattr(self.encoder.layers[0], "unshard"))  # fully_shard adds that method
        )


class MultiHopForConditionalGeneration(TransformerForConditionalGeneration):
    """The Multi-Hop Transformer with its loss and `generate()`.

    Given only `input_ids` it is its sentence-level backbone, which is how it writes drafts. `MultiHopModel.encode`
    describes the context inputs.
    """

    config: MultiHopConfig
    config_class = MultiHopConfig
    bare_model_class = MultiHopModel
    forward = with_inputs(TransformerForConditionalGeneration.forward, *CONTEXT_INPUTS)

    @classmethod
    def from_backbone(
        cls, backbone: TransformerForConditionalGeneration, context_preset: str | None = None, **options: Any
    ) -> Self:
        """A copy of `backbone`, frozen, with new context weights that leave its logits unchanged until trained.

        `options` are `MultiHopConfig` fields. The defaults give the light form: low-rank hops over backbone states.
        `context_preset` is as in `MultiHopConfig.from_preset`.
        """
        if backbone.config.model_type == MultiHopConfig.model_type:
            raise ValueError("This model already has context weights.")
        model = super().from_backbone(backbone, **LIGHT_FORM | with_context_preset(context_preset, options))
        if source_encoder := getattr(model.model.context, "source_encoder", None):
            source_encoder.load_state_dict(backbone.model.encoder.state_dict(), strict=False)
        inherited = backbone.state_dict()
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(name not in inherited)
        return model

    def context_parameters(self) -> dict[str, torch.nn.Parameter]:
        """The weights that read context, by name."""
        return {name: parameter for name, parameter in self.named_parameters() if ".context." in name}

    def freeze_backbone(self) -> None:
        """Leave only the context weights trainable. `requires_grad_()` undoes it."""
        self.requires_grad_(False)
        for parameter in self.context_parameters().values():
            parameter.requires_grad_(True)

    @torch.no_grad()
    def search_inputs(self, options: dict[str, Any]) -> dict[str, Any]:
        """`generate()` also takes the context inputs."""
        # It would call the encoder alone, whereas the memories may need the decoder too.
        if "encoder_outputs" not in options and any(options.get(name) is not None for name in CONTEXT_INPUTS):
            context = {name: options.pop(name, None) for name in CONTEXT_INPUTS}
            options["encoder_outputs"] = self.encode(
                options.get("input_ids"),
                options.get("attention_mask"),
                options.get("inputs_embeds"),
                output_attentions=options.get("output_attentions"),
                output_hidden_states=options.get("output_hidden_states"),
                **context,
                **{name: options.get(name) for names in LANGUAGE_INPUTS.values() for name in names},
            )
        return super().search_inputs(options)
