"""Settings of the Multi-Hop Transformer."""

from typing import Any, Literal, Self

from huggingface_hub.dataclasses import strict

from ...layers.config_checks import check_minimums
from ...layers.configuration import TransformerConfig
from ...portable.guidance import MARGIN, WEIGHT

# The form that is added to a pretrained model: about 1.5M weights on t5-small.
LIGHT_FORM: dict[str, Any] = {
    "context_memory": "backbone",
    "hop_rank": 16,
    "gate_rank": 16,
    "identity_start": True,
    "null_key": True,
}

# The paper's baselines, as near as our switches come. docs/multi-hop.md says how each differs from its original.
CONTEXT_PRESETS: dict[str, dict[str, Any]] = {
    "ca-transformer": {"context_mode": "concat", "window": 2, "target_hops": False, "draft_attention": False},
    "ca-han": {"context_mode": "hierarchical", "draft_attention": False},
    "cadec": {"context_mode": "concat", "source_hops": False, "context_gate": False},
}


def with_context_preset(name: str | None, options: dict[str, Any]) -> dict[str, Any]:
    if name is not None and name not in CONTEXT_PRESETS:
        raise ValueError(f"There is no context preset {name!r}. Choose one of: {', '.join(CONTEXT_PRESETS)}.")
    return options if name is None else CONTEXT_PRESETS[name] | options


@strict
class MultiHopConfig(TransformerConfig):
    """The defaults are the full form of "Multi-Hop Transformer for Document-Level Machine Translation" (Zhang et al.
    2021). The stack's own options are those of `TransformerConfig`.

    Args:
        window: How many earlier sentences are read. 0 leaves only draft attention.
        direction: `left_to_right` visits the oldest sentence first.
        context_mode: `multihop` reads one sentence a hop, `concat` all of them at once, and `hierarchical` the words
            of each and then the sentences.
        distance_penalty: Under `concat`, what a word's attention score loses for each sentence further back that it is.
        source_hops, target_hops, draft_attention, context_gate: Each part, on or off.
        share_hops: One set of weights serves all hops of a layer.
        context_memory: What the hops read: the output of the paper's sentence `encoders`, or the `backbone`'s own
            states, layer by layer.
        hop_rank: A hop borrows its layer's self-attention and learns an update of this rank. None gives it its own.
        gate_rank: Rank of the gate's matrices. None is full.
        identity_start: A hop adds its output through a scale that starts at zero, and has no norm of its own.
        null_key: Every context sentence gains an empty position, so that a query can attend to nothing.
        context_dropout: The share of training examples that lose their context and draft. A model whose backbone is
            trained needs some, or it forgets how to write the drafts that it depends on.
        revision_rounds: 1 revises each sentence once, with drafts as context. Each further round revises again the
            sentences whose context the previous round changed.
        guidance: The pipeline mixes in, with this weight, what the backbone says of the sentence joined to earlier
            ones, and changes a draft only where that leads by a margin. None searches again with the hops alone.
        guidance_margin: How much likelier, in log-probability, guidance must find a sentence than its draft.
        revisable_tokens: Read from stored models, where a list kept good drafts from being reworded. It turns
            `guidance` on, whose margin does that.
    """

    model_type = "mhnmt_multihop"
    card_title = "Multi-Hop Transformer"

    window: int = 3
    direction: Literal["left_to_right", "right_to_left"] = "left_to_right"
    context_mode: Literal["multihop", "concat", "hierarchical"] = "multihop"
    distance_penalty: float | int = 0.0
    source_hops: bool = True
    target_hops: bool = True
    draft_attention: bool = True
    context_gate: bool = True
    share_hops: bool = True

    context_memory: Literal["encoders", "backbone"] = "encoders"
    sentence_encoder_layers: int = 1
    hop_rank: int | None = None
    gate_rank: int | None = None
    identity_start: bool = False
    null_key: bool = False

    context_dropout: float | int = 0.0
    revision_rounds: int = 1
    guidance: float | int | None = None
    guidance_margin: float | int = MARGIN
    revisable_tokens: list[str] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        least = {"window": 0, "sentence_encoder_layers": 1, "hop_rank": 1, "gate_rank": 1, "revision_rounds": 1}
        check_minimums(self, least | {"guidance": 0, "guidance_margin": 0})
        if self.revisable_tokens:
            self.guidance, self.revisable_tokens = self.guidance or WEIGHT, None
        super().__post_init__(**kwargs)

    @classmethod
    def from_preset(cls, name: str, context_preset: str | None = None, **overrides: Any) -> Self:
        """A size, and as `context_preset` one of the paper's baselines: `ca-transformer`, `ca-han` or `cadec`."""
        return super().from_preset(name, **with_context_preset(context_preset, overrides))

    @property
    def reads_source_context(self) -> bool:
        return self.source_hops and self.window > 0

    @property
    def reads_target_context(self) -> bool:
        return self.target_hops and self.window > 0
