"""GraphSeq2Seq, an LSTM translator that reads the source's dependency graph, as a Hugging Face model."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BatchEncoding, GenerationMixin, PreTrainedModel, PreTrainedTokenizerBase
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput, Seq2SeqModelOutput
from transformers.utils import can_return_tuple
from transformers.utils.deprecation import deprecate_kwarg

from ...layers.loss import shift_right, translation_loss
from ...portable.batching import pad_batch
from ...portable.sentence_codec import SentenceCodec
from ..checkpoint import PortableCheckpoint
from ..long_output import LongOutput
from .configuration_graph import GraphSeq2SeqConfig
from .graph_encoder import GraphEncoder, wanted
from .lstm_decoder import LSTMCache, LSTMDecoder

accepts_past_key_values = deprecate_kwarg("past_key_values", "5.40.0", new_name="cache")


class GraphSeq2SeqPreTrainedModel(PortableCheckpoint, PreTrainedModel):
    config: GraphSeq2SeqConfig
    config_class: type[GraphSeq2SeqConfig] = GraphSeq2SeqConfig
    base_model_prefix = "model"
    supports_gradient_checkpointing = True
    # One unit: the decoder uses the encoder's embeddings, and steps as often as its own batch is long.
    _no_split_modules = ("GraphSeq2SeqModel",)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=module.embedding_dim**-0.25)
        elif isinstance(module, nn.Linear | nn.LSTM | nn.LSTMCell):
            for parameter in module.parameters(recurse=False):
                (init.xavier_uniform_ if parameter.ndim == 2 else init.zeros_)(parameter)

    def parse_and_tokenize(self, tokenizer: PreTrainedTokenizerBase, sentences: str | Sequence[str]) -> BatchEncoding:
        """The `input_ids`, `attention_mask` and `edges` of plain sentences, on the model's device."""
        rows = SentenceCodec(self.config, tokenizer).source_inputs(
            [sentences] if isinstance(sentences, str) else sentences
        )
        return BatchEncoding(pad_batch(rows, self.config.pad_token_id)).to(self.device)


class GraphSeq2SeqModel(GraphSeq2SeqPreTrainedModel):
    """The encoder and decoder without the vocabulary projection."""

    _keys_to_ignore_on_load_unexpected = (r"^lm_head\.",)

    def __init__(self, config: GraphSeq2SeqConfig) -> None:
        super().__init__(config)
        self.encoder = GraphEncoder(config)
        self.decoder = LSTMDecoder(config, self.encoder.width)
        self.post_init()

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embed_tokens

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.encoder.embed_tokens = value

    @can_return_tuple
    @accepts_past_key_values
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: BaseModelOutput | tuple[Tensor, ...] | None = None,
        cache: LSTMCache | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        use_cache: bool | None = None,
        edges: Tensor | None = None,
        **kwargs: Any,
    ) -> Seq2SeqModelOutput:
        """Source `input_ids` [b, s] with their `edges` and `decoder_input_ids` [b, n] give decoder states [b, n, d].

        With no decoder input at all the decoder reads the shifted source, as BART's does.

        Args:
            edges: [b, e, 3], each a head's position, its dependent's and a relation id. Positions do not count
                padding, and rows of -1 pad the list. The model adds the self-loops.
        """
        if decoder_inputs_embeds is None:
            if decoder_input_ids is None:
                if input_ids is None:
                    raise ValueError("Give decoder_input_ids, decoder_inputs_embeds or input_ids.")
                decoder_input_ids = shift_right(input_ids, self.config)
            decoder_inputs_embeds = self.encoder.embed_tokens(decoder_input_ids)
        if encoder_outputs is None:
            encoder_outputs = self.encoder(input_ids, attention_mask, inputs_embeds, edges, **kwargs)
        encoded = BaseModelOutput(*encoder_outputs) if isinstance(encoder_outputs, tuple) else encoder_outputs
        memory = encoded.last_hidden_state
        mask = memory.new_ones(memory.shape[:2], dtype=torch.bool) if attention_mask is None else attention_mask.bool()

        state = cache or self.decoder.start(memory, self.encoder.summary(memory, mask))
        output, hidden, weights = self.decoder(decoder_inputs_embeds, decoder_attention_mask, memory, mask, state)
        use_cache = self.config.use_cache and not self.training if use_cache is None else use_cache
        states = (decoder_inputs_embeds, *hidden.unbind(2), output)
        return Seq2SeqModelOutput(
            last_hidden_state=output,
            cache=state if use_cache else cache,
            decoder_hidden_states=states if wanted(self.config, "output_hidden_states", kwargs) else None,
            cross_attentions=(weights[:, None],) if wanted(self.config, "output_attentions", kwargs) else None,
            encoder_last_hidden_state=memory,
            encoder_hidden_states=encoded.hidden_states,
            encoder_attentions=encoded.attentions,
        )


class GraphSeq2SeqForConditionalGeneration(LongOutput, GraphSeq2SeqPreTrainedModel, GenerationMixin):
    """GraphSeq2Seq with its vocabulary projection, loss and `generate()`.

    Example:
        >>> inputs = model.parse_and_tokenize(tokenizer, ["I bought a lamp."])
        >>> tokenizer.batch_decode(model.generate(**inputs, num_beams=4), skip_special_tokens=True)
    """

    bare_model_class = GraphSeq2SeqModel
    _tied_weights_keys = {"lm_head.weight": "model.encoder.embed_tokens.weight"}  # noqa: RUF012

    def __init__(self, config: GraphSeq2SeqConfig) -> None:
        super().__init__(config)
        self.model = GraphSeq2SeqModel(config)
        self.lm_head = nn.Linear(self.model.decoder.width, config.vocab_size)
        self.allow_long_output()
        self.post_init()

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        # Private to transformers. It keeps generate() from making a cache of keys and values in place of ours.
        return False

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
        cache: LSTMCache | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        edges: Tensor | None = None,
        loss_weights: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        **kwargs: Any,
    ) -> Seq2SeqLMOutput:
        """Gives logits [b, n, vocabulary], and a loss if there are `labels`.

        Args:
            labels: [b, n], -100 where no loss is taken. Shifted, they are the default decoder input.
            edges: [b, e, 3], as `GraphSeq2SeqModel` takes them.
            loss_weights: [b, n], a factor on each label's loss.
        """
        projected_loss = kwargs.pop("_projected_loss", None)  # our trainer's, which needs no logits
        if labels is not None:
            use_cache = False
            self.trained_since_card |= self.training
            if decoder_input_ids is None and decoder_inputs_embeds is None:
                decoder_input_ids = shift_right(labels, self.config)
        outputs = self.model(
            input_ids,
            attention_mask,
            decoder_input_ids,
            decoder_attention_mask,
            encoder_outputs,
            cache=cache,
            inputs_embeds=inputs_embeds,
            decoder_inputs_embeds=decoder_inputs_embeds,
            use_cache=use_cache,
            edges=edges,
            **{**kwargs, "return_dict": True},
        )
        states = outputs.last_hidden_state
        logits, loss = None if projected_loss else self.lm_head(states), None
        if labels is not None:
            smoothing = self.config.label_smoothing if self.training else 0.0
            terms = labels, smoothing, loss_weights, num_items_in_batch
            loss = projected_loss(states, self.lm_head, *terms) if logits is None else translation_loss(logits, *terms)
        rest = {name: value for name, value in outputs.items() if name != "last_hidden_state"}
        return Seq2SeqLMOutput(loss=loss, logits=logits, **rest)
