"""Settings of the Highway Transformer for translation."""

from typing import Literal

from huggingface_hub.dataclasses import strict

from ...layers.configuration import TransformerConfig


@strict
class HighwayConfig(TransformerConfig):
    """A `TransformerConfig` whose `highway_` options are on: a sigmoid self-dependency unit beside every self-attention
    and feed-forward block, as in the Highway Transformer (Chai, Jin and Hou 2020).
    """

    model_type = "mhnmt_highway"
    card_title = "Highway Transformer"

    highway_form: Literal["sdu", "highway", "gated_attention"] | None = "sdu"
