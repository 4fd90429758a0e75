"""What all translation models do alike, as two mixins for `PreTrainedModel`: one bare and one with a head."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import can_return_tuple, is_torchdynamo_exporting

from ..layers.loss import shift_right, translation_loss
from ..layers.outputs import StackOutput, TranslationOutput, accepts_past_key_values, requested
from ..portable.generation import generate_translation, wants_translation
from ..portable.pipeline_base import SentencePipeline
from ..portable.prefixes import with_prefixes
from .checkpoint import PortableCheckpoint

DEFAULT_MAX_LENGTH = 512
_OPTIONAL_OUTPUTS = {
    "decoder_hidden_states": "output_hidden_states",
    "decoder_attentions": "output_attentions",
    "cross_attentions": "output_attentions",
}


class Seq2SeqModel(PortableCheckpoint):
    """An architecture gives it an `encoder` that owns the token embeddings, and a `decode` method.

    `decode(embeddings, mask, encoded, source_mask, cache, use_cache, options)` returns the decoder's fields of a
    `StackOutput`, by name.
    """

    encoder: Any
    decode: Callable[..., dict[str, Any]]
    context_inputs: tuple[str, ...] = ()
    pipeline_class = SentencePipeline  # transformers copies the code that a model imports, so this keeps it with us
    _keys_to_ignore_on_load_unexpected = (r"^lm_head\.",)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embed_tokens

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.encoder.embed_tokens = value

    def embed_target(self, ids: Tensor) -> Tensor:
        return self.encoder.embed_tokens(ids)

    def encode(self, *args: Any, **kwargs: Any) -> BaseModelOutput:
        """Compute everything that does not depend on the decoder's input."""
        return self.encoder(*args, **kwargs)

    @can_return_tuple
    @accepts_past_key_values
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: BaseModelOutput | tuple[Tensor, ...] | None = None,
        cache: Any = None,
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
        elif any(kwargs.get(name) is not None for name in self.context_inputs):
            raise ValueError("With encoder_outputs, give the context and the draft to model.encode().")
        encoded = BaseModelOutput(*encoder_outputs) if isinstance(encoder_outputs, tuple) else encoder_outputs
        if use_cache is None:  # an exported graph can return only tensors
            use_cache = self.config.use_cache and not self.training and not is_torchdynamo_exporting()
        decoded = self.decode(
            decoder_inputs_embeds, decoder_attention_mask, encoded, attention_mask, cache, use_cache, kwargs
        )
        for name, option in _OPTIONAL_OUTPUTS.items():
            if not requested(self.config, option, kwargs):
                decoded.pop(name, None)
        return StackOutput(
            encoder_last_hidden_state=encoded.last_hidden_state,
            encoder_hidden_states=encoded.hidden_states,
            encoder_attentions=encoded.attentions,
            encoder_gates=encoded.get("gates"),
            **decoded,
        )


class Seq2SeqWithHead(PortableCheckpoint):
    """An architecture's constructor makes its bare `model` and its `lm_head`, and calls `allow_long_output()`."""

    model: Any
    lm_head: nn.Linear
    generation_config: Any

    def allow_long_output(self) -> None:
        """Replace transformers' default of 20 tokens, unless the generation config states a length."""
        if self.generation_config.max_length is None and self.generation_config.max_new_tokens is None:
            self.generation_config.max_length = min(DEFAULT_MAX_LENGTH, self.config.max_position_embeddings)

    def adjust_generation_fn(self, *args: Any, **kwargs: Any) -> None:
        # from_pretrained calls this to replace the generation config with the checkpoint's.
        super().adjust_generation_fn(*args, **kwargs)  # type: ignore[misc]
        self.allow_long_output()

    def generate(
        self, inputs: Any = None, generation_config: Any = None, *args: Any, as_given: bool = False, **kwargs: Any
    ) -> Any:
        """transformers' `generate()`, which adds the model's prefix to a sentence that has none.

        Args:
            tokenizer: Translate as the pipeline does, sentence by sentence and in context.
            as_given: Do neither, and search once from the tokens as they are.
        """
        if inputs is not None and kwargs.get("input_ids") is None:
            inputs, kwargs = None, kwargs | {"input_ids": inputs}
        if not (as_given or args) and wants_translation(kwargs, generation_config or self.generation_config):
            return generate_translation(self, generation_config=generation_config, **kwargs)
        if self.config.prefix and self.config.prefix_ids and not as_given:
            # Encoder states and a graph's edges belong to the tokens as they are.
            is_fixed = kwargs.get("encoder_outputs") is not None or kwargs.get("edges") is not None
            kwargs = kwargs if is_fixed else with_prefixes(kwargs, self.config)
        kwargs = self.search_inputs(kwargs)
        if generation_config is None and kwargs.get("max_new_tokens") is not None:
            kwargs.setdefault("max_length", None)  # or it warns of a clash with our default
        return super().generate(inputs, generation_config, *args, **kwargs)  # type: ignore[misc]

    def search_inputs(self, options: dict[str, Any]) -> dict[str, Any]:
        """The keywords of `generate()` in a form that transformers' search can repeat for its beams."""
        return options

    def head_input(self, states: Tensor) -> Tensor:
        """What the vocabulary projection reads of the decoder's output."""
        return states

    def extra_loss(self, outputs: StackOutput, source_mask: Any, labels: Tensor, token_count: Any) -> Tensor | None:
        """What the architecture adds to the cross-entropy."""
        return None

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
        cache: Any = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        loss_weights: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        **kwargs: Any,
    ) -> TranslationOutput:
        """Gives logits [b, n, vocabulary], and a loss if there are `labels`.

        Args:
            labels: [b, n], -100 where no loss is taken. Shifted, they are the default decoder input.
            loss_weights: [b, n], a factor on each label's loss.
        """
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
            **{**kwargs, "return_dict": True},
        )
        logits, loss = self.lm_head(self.head_input(outputs.last_hidden_state)), None
        if labels is not None:
            smoothing = self.config.label_smoothing if self.training else 0.0
            loss = translation_loss(logits, labels, smoothing, loss_weights, num_items_in_batch)
            if (extra := self.extra_loss(outputs, attention_mask, labels, num_items_in_batch)) is not None:
                loss = loss + extra.to(loss.device)
        rest = {name: value for name, value in outputs.items() if name != "last_hidden_state"}
        return TranslationOutput(loss=loss, logits=logits, **rest)


def with_inputs(forward: Any, *names: str) -> Any:
    """`forward` with more keyword inputs in its signature. The Trainer drops the columns that it does not name."""

    @wraps(forward)
    def extended(*args: Any, **kwargs: Any) -> Any:
        return forward(*args, **kwargs)

    *named, others = signature(forward).parameters.values()
    more = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in names]
    extended.__signature__ = Signature([*named, *more, others])  # type: ignore[attr-defined]
    return extended
