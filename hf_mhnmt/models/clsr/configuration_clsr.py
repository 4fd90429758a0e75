"""Settings of the Transformer with conditional language-specific routing."""

from typing import Literal

from huggingface_hub.dataclasses import strict

from ...layers.configuration import TransformerConfig


@strict
class ClsrConfig(TransformerConfig):
    """A `TransformerConfig` whose `routing` is on, as in "Share or Not? Learning to Schedule Language-Specific Capacity
    for Multilingual Translation" (Zhang et al. 2021).

    Example:
        >>> ClsrConfig(source_lang="en", target_langs=["de", "fr"], routing_budget=0.1).languages("target")
        ['de', 'fr']
    """

    model_type = "mhnmt_clsr"
    card_title = "CLSR"

    routing: Literal["learned", "shared", "specific", "top_bottom", "dedicated"] | None = "learned"
