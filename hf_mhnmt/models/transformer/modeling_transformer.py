"""The Transformer (Vaswani et al. 2017) as a Hugging Face model, and the base of the other architectures."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import GenerationMixin, PreTrainedModel
from transformers import initialization as init
from transformers.cache_utils import DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput

from ...layers.config_checks import is_imported_t5
from ...layers.configuration import TransformerConfig
from ...layers.language_ids import LANGUAGE_INPUTS, read_languages
from ...layers.loss import IGNORED
from ...layers.outputs import StackOutput
from ...layers.routing import specific_share
from ...layers.stack import Encoder, Stack
from ..checkpoint import PortableCheckpoint
from ..seq2seq import Seq2SeqModel, Seq2SeqWithHead, with_inputs
from .growth import grown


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


class TransformerModel(Seq2SeqModel, TransformerPreTrainedModel):
    """The encoder and decoder without the vocabulary projection."""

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

    def embed_target(self, ids: Tensor) -> Tensor:
        return (self.target_embed_tokens or self.encoder.embed_tokens)(ids)

    def decoder_memories(self, encoder_outputs: BaseModelOutput) -> Any:
        """What the decoder layers' `context` modules read."""
        return None

    def decode(
        self,
        embeddings: Tensor,
        mask: Tensor | None,
        encoded: BaseModelOutput,
        source_mask: Tensor | None,
        cache: EncoderDecoderCache | None,
        use_cache: bool,
        options: dict[str, Any],
    ) -> dict[str, Any]:
        if cache is None and use_cache:
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        memories, languages = self.decoder_memories(encoded), read_languages(self.config, options, embeddings)
        trace = self.decoder.trace(embeddings, mask, encoded.last_hidden_state, source_mask, memories, cache, languages)
        return {
            "last_hidden_state": trace.last,
            "cache": cache,
            "decoder_hidden_states": trace.hidden_states(),
            "decoder_attentions": trace.self_attentions(),
            "cross_attentions": trace.cross_attentions(),
            "decoder_gates": trace.gates(),
        }


class TransformerForConditionalGeneration(Seq2SeqWithHead, TransformerPreTrainedModel, GenerationMixin):
    """The Transformer with its vocabulary projection, loss and `generate()`.

    A multilingual model takes `source_lang_ids` and `target_lang_ids` [b], which are positions in `config.source_langs`
    and `config.target_langs`. `src_lang` and `tgt_lang` give the same by a code, or a code a sentence.

    Example:
        >>> import torch
        >>> model = TransformerForConditionalGeneration(TransformerConfig.from_preset("tiny", vocab_size=100))
        >>> model(input_ids=torch.tensor([[5, 6, 1]]), labels=torch.tensor([[7, 1]])).logits.shape
        torch.Size([1, 2, 100])
    """

    bare_model_class: type[TransformerModel] = TransformerModel
    forward = with_inputs(Seq2SeqWithHead.forward, "source_lang_ids", "target_lang_ids")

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

    def search_inputs(self, options: dict[str, Any]) -> dict[str, Any]:
        """A multilingual model also takes `src_lang` and `tgt_lang`, as `forward` does. They become tensors."""
        encoded = options.get("encoder_outputs")
        sources = options.get("input_ids"), options.get("inputs_embeds"), encoded and encoded[0]
        like = next((source for source in sources if source is not None), None)
        if like is None or not (languages := read_languages(self.config, options, like)):
            return options
        codes = [code_name for _, code_name in LANGUAGE_INPUTS.values()]
        return {name: value for name, value in options.items() if name not in codes} | languages.as_inputs()

    def head_input(self, states: Tensor) -> Tensor:
        return states * self.config.d_model**-0.5 if self.config.scale_output else states

    def extra_loss(
        self, outputs: StackOutput, source_mask: Tensor | None, labels: Tensor, token_count: Tensor | int | None
    ) -> Tensor | None:
        """|mean gate - budget| of this batch, weighted by its share of the tokens that the step accumulates."""
        if not (self.training and self.config.routing == "learned"):
            return None
        gates, real = [outputs["encoder_gates"], outputs["decoder_gates"]], labels != IGNORED
        masks = [torch.ones_like(gates[0][..., 0]) if source_mask is None else source_mask, real]
        excess = (specific_share(gates, masks) - self.config.routing_budget).abs()
        return excess if token_count is None else excess * (real.sum() / token_count).to(excess.device)
