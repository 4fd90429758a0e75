"""The Transformer (Vaswani et al. 2017) as a Hugging Face model, and the base of the other architectures."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import GenerationMixin, PreTrainedModel
from transformers import initialization as init
from transformers.cache_utils import DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import can_return_tuple
from transformers.utils.deprecation import deprecate_kwarg

from ...layers.config_checks import is_imported_t5
from ...layers.configuration import TransformerConfig
from ...layers.language_ids import LANGUAGE_INPUTS, read_languages
from ...layers.loss import IGNORED, shift_right, translation_loss
from ...layers.outputs import StackOutput, TranslationOutput
from ...layers.routing import specific_share
from ...layers.stack import Encoder, Stack, requested
from ..checkpoint import PortableCheckpoint
from ..long_output import LongOutput
from .growth import grown

accepts_past_key_values = deprecate_kwarg("past_key_values", "5.40.0", new_name="cache")


class TransformerPreTrainedModel(PortableCheckpoint, PreTrainedModel):
    config: TransformerConfig
    config_class: type[TransformerConfig] = TransformerConfig
    base_model_prefix = "model"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _no_split_modules = ("Layer",)

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        """An imported T5 is never left in float16, which its activations overflow."""
        loaded = super().from_pretrained(*args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        if model.dtype == torch.float16 and is_imported_t5(model.config):
            model.float()
        return loaded

    def _init_weights(self, module: nn.Module) -> None:
        if getattr(module, "starts_at_zero", False):
            for parameter in module.parameters():
                init.zeros_(parameter)
        elif std := getattr(module, "initial_std", None):
            init.normal_(module.weight, std=std)
        elif isinstance(module, nn.Linear):
            init.xavier_uniform_(module.weight)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=self.config.d_model**-0.5)
        else:
            super()._init_weights(module)


class TransformerModel(TransformerPreTrainedModel):
    """The encoder and decoder without the vocabulary projection."""

    _keys_to_ignore_on_load_unexpected = (r"^lm_head\.",)

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config)
        self.decoder = Stack(config, config.decoder_layers, "decoder")
        self.target_embed_tokens = None
        if config.target_vocab_size is not None:
            self.target_embed_tokens = nn.Embedding(config.target_vocab_size, config.d_model)
        self.add_parts()
        self.post_init()

    def add_parts(self) -> None:
        """Where an architecture plugs its own modules into the stack."""

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embed_tokens

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.encoder.embed_tokens = value

    def embed_target(self, ids: Tensor) -> Tensor:
        return (self.target_embed_tokens or self.encoder.embed_tokens)(ids)

    def encode(self, *args: Any, **kwargs: Any) -> BaseModelOutput:
        """Compute everything that does not depend on the decoder's input."""
        return self.encoder(*args, **kwargs)

    def decoder_memories(self, encoder_outputs: BaseModelOutput) -> Any:
        """What the decoder layers' `context` modules read."""
        return None

    @can_return_tuple
    @accepts_past_key_values
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: BaseModelOutput | tuple[Tensor, ...] | None = None,
        cache: EncoderDecoderCache | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> StackOutput:
        """Source `input_ids` [b, s] and `decoder_input_ids` [b, n] give decoder states [b, n, d].

        With no decoder input at all the decoder reads the shifted source, as BART's does.
        """
        if decoder_inputs_embeds is None:
            if decoder_input_ids is None:
                if input_ids is None:
                    raise ValueError("Give decoder_input_ids, decoder_inputs_embeds or input_ids.")
                decoder_input_ids = shift_right(input_ids, self.config)
            decoder_inputs_embeds = self.embed_target(decoder_input_ids)
        if encoder_outputs is None:
            encoder_outputs = self.encode(input_ids, attention_mask, inputs_embeds, **kwargs)
        encoded = BaseModelOutput(*encoder_outputs) if isinstance(encoder_outputs, tuple) else encoder_outputs
        if cache is None and (self.config.use_cache and not self.training if use_cache is None else use_cache):
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

        source, memories = encoded.last_hidden_state, self.decoder_memories(encoded)
        languages = read_languages(self.config, kwargs, decoder_inputs_embeds)
        trace = self.decoder.trace(
            decoder_inputs_embeds, decoder_attention_mask, source, attention_mask, memories, cache, languages
        )
        states = requested(self.config, "output_hidden_states", kwargs)
        attentions = requested(self.config, "output_attentions", kwargs)
        return StackOutput(
            last_hidden_state=trace.last,
            cache=cache,
            decoder_hidden_states=trace.hidden_states() if states else None,
            decoder_attentions=trace.self_attentions() if attentions else None,
            cross_attentions=trace.cross_attentions() if attentions else None,
            encoder_last_hidden_state=source,
            encoder_hidden_states=encoded.hidden_states,
            encoder_attentions=encoded.attentions,
            encoder_gates=encoded.get("gates"),
            decoder_gates=trace.gates(),
        )


class TransformerForConditionalGeneration(LongOutput, TransformerPreTrainedModel, GenerationMixin):
    """The Transformer with its vocabulary projection, loss and `generate()`.

    Example:
        >>> import torch
        >>> model = TransformerForConditionalGeneration(TransformerConfig.from_preset("tiny", vocab_size=100))
        >>> model(input_ids=torch.tensor([[5, 6, 1]]), labels=torch.tensor([[7, 1]])).logits.shape
        torch.Size([1, 2, 100])
    """

    bare_model_class: type[TransformerModel] = TransformerModel

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config)
        self.model = self.bare_model_class(config)
        self.lm_head = nn.Linear(config.d_model, config.target_vocab_size or config.vocab_size, config.output_bias)
        embeddings = "target_embed_tokens" if config.target_vocab_size else "encoder.embed_tokens"
        self._tied_weights_keys = {"lm_head.weight": f"model.{embeddings}.weight"}
        self.allow_long_output()
        self.post_init()

    @classmethod
    def from_backbone(cls, backbone: "TransformerForConditionalGeneration", **options: Any) -> Self:
        """A copy of `backbone` with the parts that this class and the config's `options` add, and the same logits."""
        return grown(cls, backbone, options)

    def generate(self, inputs: Tensor | None = None, generation_config: Any = None, *args: Any, **kwargs: Any) -> Any:
        """transformers' `generate()`. A multilingual model also takes `src_lang` and `tgt_lang`, as `forward` does."""
        return super().generate(inputs, generation_config, *args, **self._with_language_ids(inputs, kwargs))

    def _with_language_ids(self, inputs: Tensor | None, options: dict[str, Any]) -> dict[str, Any]:
        """`options` with the languages as tensors, which are all that `generate()` repeats for its beams."""
        encoded = options.get("encoder_outputs")
        sources = inputs, options.get("input_ids"), options.get("inputs_embeds"), encoded and encoded[0]
        like = next((source for source in sources if source is not None), None)
        if like is None or not (languages := read_languages(self.config, options, like)):
            return options
        codes = [code_name for _, code_name in LANGUAGE_INPUTS.values()]
        return {name: value for name, value in options.items() if name not in codes} | languages.as_inputs()

    def encode(self, *args: Any, **kwargs: Any) -> BaseModelOutput:
        """The `encoder_outputs` for these inputs, context included."""
        return self.model.encode(*args, **kwargs)

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        return shift_right(labels, self.config)

    @can_return_tuple
    @accepts_past_key_values
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: BaseModelOutput | tuple[Tensor, ...] | None = None,
        cache: EncoderDecoderCache | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        loss_weights: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        source_lang_ids: Tensor | None = None,
        target_lang_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> TranslationOutput:
        """Gives logits [b, n, vocabulary], and a loss if there are `labels`.

        Args:
            labels: [b, n], -100 where no loss is taken. Shifted, they are the default decoder input.
            loss_weights: [b, n], a factor on each label's loss.
            source_lang_ids, target_lang_ids: [b], positions in `config.source_langs` and `config.target_langs`.
                `src_lang` and `tgt_lang` give the same by a code, or a code a sentence.
        """
        projected_loss = kwargs.pop("_projected_loss", None)  # our trainer's, which needs no logits
        if labels is not None:
            use_cache = False
            self.trained_since_card |= self.training
            if decoder_input_ids is None and decoder_inputs_embeds is None:
                decoder_input_ids = shift_right(labels, self.config)
        outputs = self.model(
            input_ids=input_ids,
            attention_mask=attention_mask,
            decoder_input_ids=decoder_input_ids,
            decoder_attention_mask=decoder_attention_mask,
            encoder_outputs=encoder_outputs,
            cache=cache,
            inputs_embeds=inputs_embeds,
            decoder_inputs_embeds=decoder_inputs_embeds,
            use_cache=use_cache,
            source_lang_ids=source_lang_ids,
            target_lang_ids=target_lang_ids,
            **{**kwargs, "return_dict": True},
        )
        states = outputs.last_hidden_state
        states = states * self.config.d_model**-0.5 if self.config.scale_output else states
        logits, loss = None if projected_loss else self.lm_head(states), None
        if labels is not None:
            smoothing = self.config.label_smoothing if self.training else 0.0
            terms = labels, smoothing, loss_weights, num_items_in_batch
            loss = projected_loss(states, self.lm_head, *terms) if logits is None else translation_loss(logits, *terms)
            if self.training and self.config.routing == "learned":
                loss = loss + self._budget_loss(outputs, attention_mask, labels, num_items_in_batch).to(loss.device)
        rest = {name: value for name, value in outputs.items() if name != "last_hidden_state"}
        return TranslationOutput(loss=loss, logits=logits, **rest)

    def _budget_loss(
        self, outputs: StackOutput, source_mask: Tensor | None, labels: Tensor, token_count: Tensor | int | None
    ) -> Tensor:
        """|mean gate - budget| of this batch, weighted by its share of the tokens that the step accumulates."""
        gates, real = [outputs["encoder_gates"], outputs["decoder_gates"]], labels != IGNORED
        masks = [torch.ones_like(gates[0][..., 0]) if source_mask is None else source_mask, real]
        excess = (specific_share(gates, masks) - self.config.routing_budget).abs()
        return excess if token_count is None else excess * (real.sum() / token_count).to(excess.device)
