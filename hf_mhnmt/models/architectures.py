"""The architectures, by the name that recipes and `mhnmt convert` use. Auto registration follows from this table."""

from typing import Any

from .clsr.modeling_clsr import ClsrForConditionalGeneration
from .graph.modeling_graph import GraphSeq2SeqForConditionalGeneration
from .highway.modeling_highway import HighwayForConditionalGeneration
from .highway.modeling_highway_lm import HighwayLMForCausalLM
from .multihop.modeling_multihop import MultiHopForConditionalGeneration
from .transformer.modeling_transformer import TransformerForConditionalGeneration

ARCHITECTURES: dict[str, Any] = {
    "transformer": TransformerForConditionalGeneration,
    "multihop": MultiHopForConditionalGeneration,
    "highway": HighwayForConditionalGeneration,
    "clsr": ClsrForConditionalGeneration,
    "graph": GraphSeq2SeqForConditionalGeneration,
}
LANGUAGE_MODELS: dict[str, Any] = {"highway_lm": HighwayLMForCausalLM}
