"""Settings of GraphSeq2Seq."""

import os
from typing import Any, Literal

from huggingface_hub.dataclasses import strict

from ...layers.config_checks import check_minimums
from ...layers.configuration import Seq2SeqConfig
from .graph_inputs import GraphBuilder
from .relations import COMMON_RELATIONS

_WIDTHS = ("embedding_dim", "relation_dim", "graph_dim", "encoder_dim", "decoder_dim")
PRESETS: dict[str, dict[str, Any]] = {
    "tiny": dict(zip(_WIDTHS, (64, 16, 64, 64, 128), strict=True), graph_steps=3, highway_layers=1, decoder_layers=1),
    "base": {},
}
_LEAST = {
    **dict.fromkeys((*_WIDTHS, "graph_steps", "max_neighbours", "decoder_layers"), 1),
    **dict.fromkeys(("highway_layers", "encoder_layers"), 0),
}


@strict
class GraphSeq2SeqConfig(Seq2SeqConfig):
    """The defaults are the sizes reported for "GraphSeq2Seq" (ICLR 2019 submission).

    Args:
        parser: The spaCy pipeline that parses the source: an installed one's name, or a folder.
        parses: CoNLL-U files in which sentences are looked up instead. They belong to a text, so they are not saved.
        relations: The dependency labels that have an embedding. None stands for those of Universal Dependencies and
            of spaCy's English and German pipelines.
        use_graph: False is the plain sequence-to-sequence baseline, which needs no parses.
        variant: `concatenated` runs one BiLSTM over words and graph states. `separate` runs one over each.
        neighbour_sum: `plain` adds up the neighbours' states, as Song et al. do. `weighted` attends over them.
        max_neighbours: A node's most edges in each direction, its self-loop included. None keeps them all.
        initial_graph_state: The value of every feature of a node's state before the first step.
        encoder_layers, encoder_dim: Of the BiLSTM, in each direction. With 0 layers this is a graph-to-sequence model.

    Example:
        >>> GraphSeq2SeqConfig.from_preset("tiny", vocab_size=8000, parser="de_core_news_sm").graph_steps
        3
    """

    model_type = "mhnmt_graph"
    card_title = "GraphSeq2Seq"
    presets = PRESETS
    keys_to_ignore_at_inference = ["cache"]  # noqa: RUF012
    attribute_map = {"hidden_size": "decoder_dim", "num_hidden_layers": "decoder_layers"}  # noqa: RUF012
    start_from_last_label = False

    parser: str | None = "en_core_web_sm"
    parses: str | os.PathLike | list[str | os.PathLike] | None = None
    relations: list[str] | None = None

    vocab_size: int = 32000
    embedding_dim: int = 200
    highway_layers: int = 3
    use_graph: bool = True
    variant: Literal["concatenated", "separate"] = "concatenated"
    neighbour_sum: Literal["weighted", "plain"] = "weighted"
    relation_dim: int = 50
    graph_dim: int = 300
    graph_steps: int = 9
    max_neighbours: int | None = 5
    initial_graph_state: float | int = 0.0
    encoder_layers: int = 1
    encoder_dim: int = 256
    decoder_layers: int = 2
    decoder_dim: int = 512
    tie_word_embeddings: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        check_minimums(self, _LEAST)
        if self.relations is None:
            self.relations = list(COMMON_RELATIONS)
        super().__post_init__(**kwargs)

    def graph_builder(self, tokenizer: Any) -> GraphBuilder | None:
        """What a codec makes the `edges` of its sentences with."""
        return GraphBuilder(self, tokenizer) if self.use_graph else None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if name != "parses"}
