"""GraphSeq2Seq's encoder: a highway network and a graph-state LSTM over the words, and a BiLSTM over both."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers.modeling_outputs import BaseModelOutput

from ...layers.outputs import requested
from .configuration_graph import GraphSeq2SeqConfig
from .graph_state import GraphStateLSTM, real_first


class HighwayLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width, width)
        self.transform = nn.Linear(width, width)

    def forward(self, words: Tensor) -> Tensor:
        gate = self.gate(words).sigmoid()
        return gate * self.transform(words).tanh() + (1 - gate) * words


class SequenceEncoder(nn.Module):
    """A BiLSTM that reads the real tokens only, wherever the padding is."""

    def __init__(self, width: int, config: GraphSeq2SeqConfig) -> None:
        super().__init__()
        layers = config.encoder_layers
        dropout = config.dropout if layers > 1 else 0.0
        self.lstm = nn.LSTM(width, config.encoder_dim, layers, batch_first=True, dropout=dropout, bidirectional=True)

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        order, lengths = real_first(mask)[..., None], mask.sum(-1).clamp(min=1).cpu()
        packed = pack_padded_sequence(features.take_along_dim(order, 1), lengths, True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.lstm(packed)[0], True, total_length=mask.shape[1])
        return states.take_along_dim(order.argsort(1), 1)


class GraphEncoder(nn.Module):
    """Gives the memory that the decoder attends to. It owns the token embeddings because `generate()` calls it alone.

    Attributes:
        width: Of the memory.
    """

    main_input_name = "input_ids"

    def __init__(self, config: GraphSeq2SeqConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocab_size, config.embedding_dim)
        self.dropout = nn.Dropout(config.dropout)
        self.highway = nn.Sequential(*(HighwayLayer(config.embedding_dim) for _ in range(config.highway_layers)))
        self.graph = GraphStateLSTM(config) if config.use_graph else None
        widths = [config.embedding_dim, 3 * config.graph_dim] if config.use_graph else [config.embedding_dim]
        widths = widths if config.variant == "separate" else [sum(widths)]
        self.sequence = nn.ModuleList(SequenceEncoder(width, config) for width in widths if config.encoder_layers)
        self.width = 2 * config.encoder_dim * len(self.sequence) or sum(widths)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        edges: Tensor | None = None,
        **kwargs: Any,
    ) -> BaseModelOutput:
        """`hidden_states` are the highway network's, each graph step's and the memory. `attentions` are each step's."""
        if (input_ids is None) == (inputs_embeds is None):
            raise ValueError("Give exactly one of input_ids and inputs_embeds.")
        words = self.dropout(self.embed_tokens(input_ids) if inputs_embeds is None else inputs_embeds)
        mask = words.new_ones(words.shape[:2], dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        features, steps = [highway := self.highway(words)], []
        if self.graph is not None:
            steps = self.graph(words, _checked(edges, len(words)), mask)
            features.append(self.dropout(torch.cat([steps[-1].hidden, steps[-1].incoming, steps[-1].outgoing], -1)))
        if self.config.variant == "concatenated":
            features = [torch.cat(features, -1)]
        if self.sequence:
            features = [encoder(part, mask) for encoder, part in zip(self.sequence, features, strict=True)]
        memory = self.dropout(torch.cat(features, -1))

        states = (highway, *(step.hidden for step in steps), memory)
        weights = tuple(step.weights for step in steps)
        return BaseModelOutput(
            last_hidden_state=memory,
            hidden_states=states if requested(self.config, "output_hidden_states", kwargs) else None,
            attentions=weights if requested(self.config, "output_attentions", kwargs) else None,
        )

    def summary(self, memory: Tensor, mask: Tensor) -> Tensor:
        """[b, width]: each LSTM's final state, or with no BiLSTM the mean of the memory."""
        if not self.sequence:
            return (memory * mask[..., None]).sum(1) / mask.sum(-1, keepdim=True).clamp(min=1)
        order, rows = real_first(mask), torch.arange(len(memory), device=memory.device)
        first, last = memory[rows, order[:, 0]], memory[rows, order[rows, mask.sum(-1) - 1]]
        reads_forwards = torch.arange(self.width, device=memory.device) // self.config.encoder_dim % 2 == 0
        return torch.where(reads_forwards, last, first)


def _checked(edges: Tensor | None, batch: int) -> Tensor:
    if edges is None:
        raise ValueError(
            "This model reads a dependency graph, and got no `edges`. Make its inputs with "
            "model.parse_and_tokenize(tokenizer, sentences), prepare_dataset() or the pipeline."
        )
    if edges.ndim != 3 or (len(edges), edges.shape[2]) != (batch, 3):
        raise ValueError(f"edges must have the shape [{batch}, edges, 3], not {list(edges.shape)}.")
    return edges
