"""GraphSeq2Seq, an LSTM translator that reads the source's dependency graph, as a Hugging Face model."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BatchEncoding, GenerationMixin, PreTrainedModel, PreTrainedTokenizerBase
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput

from ...portable.batching import pad_batch
from ...portable.sentence_codec import SentenceCodec
from ..checkpoint import PortableCheckpoint
from ..seq2seq import Seq2SeqModel, Seq2SeqWithHead, with_inputs
from .configuration_graph import GraphSeq2SeqConfig
from .graph_encoder import GraphEncoder
from .lstm_decoder import LSTMCache, LSTMDecoder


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


class GraphSeq2SeqModel(Seq2SeqModel, GraphSeq2SeqPreTrainedModel):
    """The encoder and decoder without the vocabulary projection.

    It also takes `edges` [b, e, 3], each a head's position, its dependent's and a relation id. Positions do not count
    padding, and rows of -1 pad the list. The model adds the self-loops.
    """

    forward = with_inputs(Seq2SeqModel.forward, "edges")

    def __init__(self, config: GraphSeq2SeqConfig) -> None:
        super().__init__(config)
        self.encoder = GraphEncoder(config)
        self.decoder = LSTMDecoder(config, self.encoder.width)
        self.post_init()

    def decode(
        self,
        embeddings: Tensor,
        mask: Tensor | None,
        encoded: BaseModelOutput,
        source_mask: Tensor | None,
        cache: LSTMCache | None,
        use_cache: bool,
        options: dict[str, Any],
    ) -> dict[str, Any]:
        memory = encoded.last_hidden_state
        real = memory.new_ones(memory.shape[:2], dtype=torch.bool) if source_mask is None else source_mask.bool()
        state = cache or self.decoder.start(memory, self.encoder.summary(memory, real))
        output, hidden, weights = self.decoder(embeddings, mask, memory, real, state)
        return {
            "last_hidden_state": output,
            "cache": state if use_cache else cache,
            "decoder_hidden_states": (embeddings, *hidden.unbind(2), output),
            "cross_attentions": (weights[:, None],),
        }


class GraphSeq2SeqForConditionalGeneration(Seq2SeqWithHead, GraphSeq2SeqPreTrainedModel, GenerationMixin):
    """GraphSeq2Seq with its vocabulary projection, loss and `generate()`.

    Example:
        >>> inputs = model.parse_and_tokenize(tokenizer, ["I bought a lamp."])
        >>> tokenizer.batch_decode(model.generate(**inputs, num_beams=4), skip_special_tokens=True)
    """

    bare_model_class = GraphSeq2SeqModel
    forward = with_inputs(Seq2SeqWithHead.forward, "edges")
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
