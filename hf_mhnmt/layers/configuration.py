"""Settings of the shared encoder-decoder stack."""

import warnings
from dataclasses import field
from typing import Any, ClassVar, Literal, Self

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from .config_checks import check_format_version, check_minimums
from .gates import check_highway

FORMAT_VERSION = 1
SUBLAYERS = {"encoder": ("self_attn", "ffn"), "decoder": ("self_attn", "cross_attn", "ffn")}


def _size(layers: int, width: int, ffn: int, heads: int, dropout: float) -> dict[str, Any]:
    per_side = {"layers": layers, "ffn_dim": ffn, "attention_heads": heads}
    sides = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in per_side.items()}
    return {"d_model": width, "dropout": dropout, **sides}


PRESETS = {
    "tiny": _size(layers=4, width=128, ffn=256, heads=4, dropout=0.1),
    "base": _size(layers=6, width=512, ffn=2048, heads=8, dropout=0.1),
    "big": _size(layers=6, width=1024, ffn=4096, heads=16, dropout=0.3),
}


@strict
class Seq2SeqConfig(PreTrainedConfig):
    """What the config of every translation model has.

    Args:
        max_position_embeddings: The longest sequence that the pipeline makes. A hard limit for `learned` positions.
        label_smoothing: Applied in training mode only, so that the validation loss is a log-perplexity.
        source_lang, target_lang: The one direction that the model translates, if it has only one.
        prefix: Text put before every source sentence.
        prefix_ids: For `generate()`: the prefix as tokens, and then others that a caller may give in its place.
    """

    card_title = "model"
    presets: ClassVar[dict[str, dict[str, Any]]] = {}

    format_version: int = FORMAT_VERSION
    max_position_embeddings: int = 1024
    dropout: float | int = 0.1
    label_smoothing: float | int = 0.1

    pad_token_id: int = 0
    bos_token_id: int | None = None
    eos_token_id: int | list[int] | None = 1
    decoder_start_token_id: int = 0
    source_lang: str | None = None
    target_lang: str | None = None
    prefix: str | None = None
    prefix_ids: list[list[int]] | None = None

    is_encoder_decoder: bool = True
    use_cache: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self, FORMAT_VERSION)
        if __name__.startswith("hf_mhnmt."):  # or pipeline() would ask for trust in the checkpoint's copy of our code
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    def languages(self, side: str) -> list[str]:
        """The `source` or `target` languages that the model is known to have."""
        return getattr(self, f"{side}_langs", None) or [code for code in [getattr(self, f"{side}_lang")] if code]

    @classmethod
    def from_preset(cls, name: str, **overrides: Any) -> Self:
        """A size of the paper, such as `base`, or a `tiny` one that trains on a CPU."""
        if name not in cls.presets:
            raise ValueError(f"There is no preset {name!r}. Choose one of: {', '.join(cls.presets)}.")
        return cls(**{**cls.presets[name], **overrides})


@strict
class TransformerConfig(Seq2SeqConfig):
    """The defaults are the base model of "Attention Is All You Need" (Vaswani et al. 2017).

    The options that the paper lacks exist so that T5, Marian, M2M100 and BART fit the same stack, and so that highway
    gates and language-specific routing can be on in any model. Layers count from 0.

    Args:
        target_vocab_size: Gives the decoder a vocabulary of its own. None shares the source's.
        head_dim: Width of an attention head. None divides `d_model` among the heads.
        attention_radius: Restricts self-attention to positions at most this far away. None is full attention.
        positions: `sinusoidal` interleaves sines and cosines as in the paper, `marian` and `fairseq` are those
            toolkits' layouts, and `relative` is T5's bucketed bias.
        position_offset: Added to every position before a sinusoid is taken.
        pre_norm: Normalises a sub-layer's input, and the top of each stack, instead of the residual sum.
        embedding_norm: Normalises the sum of token and position embeddings.
        scale_output: Multiplies the decoder's output by `d_model ** -0.5` before the vocabulary projection.
        start_from_last_label: The decoder's first input is the last label, which is mBART's language code.
        source_langs, target_langs: The languages of a side that has several. A call then names its own.
        highway_form: Puts a self-dependency unit beside the `highway_sublayers` of the `highway_layers` (None is all)
            of the `highway_stacks`.
        highway_identity_start: The units change nothing until they are trained. By default they do so under
            `pre_norm`, where a model may not learn without it.
        routing: Which sub-layers use their language's projection: those that a `learned` gate picks for each token,
            none (`shared`), all (`specific`), those of each stack's first and last layer (`top_bottom`), or the
            `dedicated_sublayers`, which are named like `decoder.5.ffn`.
        routing_budget: The share of learned gates that training aims to open.
        routing_noise: The scale that the gates' noise has grown to when training ends.
        routing_on_top: The language's projection is added to a sub-layer's usual output, and starts at zero.
        adapter_rank: Every projection of the layers gains an update of this rank, which starts at zero.

    Example:
        >>> TransformerConfig.from_preset("tiny", vocab_size=8000).d_model
        128
    """

    model_type = "mhnmt_transformer"
    card_title = "Transformer"
    presets = PRESETS
    keys_to_ignore_at_inference = ["cache", "encoder_gates", "decoder_gates"]  # noqa: RUF012
    attribute_map = {  # noqa: RUF012
        "hidden_size": "d_model",
        "num_attention_heads": "encoder_attention_heads",
        "num_hidden_layers": "encoder_layers",
    }

    vocab_size: int = 37000
    target_vocab_size: int | None = None
    d_model: int = 512
    encoder_layers: int = 6
    decoder_layers: int = 6
    encoder_ffn_dim: int = 2048
    decoder_ffn_dim: int = 2048
    encoder_attention_heads: int = 8
    decoder_attention_heads: int = 8
    head_dim: int | None = None
    attention_radius: int | None = None

    positions: Literal["sinusoidal", "marian", "fairseq", "learned", "relative", "none"] = "sinusoidal"
    position_offset: int = 0
    relative_buckets: int = 32
    relative_max_distance: int = 128

    norm: Literal["layer", "rms"] = "layer"
    norm_eps: float = 1e-5
    pre_norm: bool = False
    embedding_norm: bool = False
    activation_function: str = "relu"
    gated_ffn: bool = False
    bias: bool = True
    output_bias: bool = False
    scale_embedding: bool = True
    scale_attention: bool = True
    scale_output: bool = False
    tie_word_embeddings: bool = True

    highway_form: Literal["sdu", "highway", "gated_attention"] | None = None
    highway_activation: Literal["sigmoid", "tanh"] = "sigmoid"
    highway_layers: list[int] | None = None
    highway_sublayers: list[Literal["self_attn", "cross_attn", "ffn"]] = field(
        default_factory=lambda: ["self_attn", "ffn"]
    )
    highway_stacks: list[Literal["encoder", "decoder"]] = field(default_factory=lambda: ["encoder", "decoder"])
    highway_identity_start: bool | None = None

    routing: Literal["learned", "shared", "specific", "top_bottom", "dedicated"] | None = None
    routing_budget: float | int = 0.3
    routing_gate_width: int = 128
    routing_noise: float | int = 5.0
    routing_on_top: bool = False
    dedicated_sublayers: list[str] | None = None

    adapter_rank: int | None = None

    attention_dropout: float | int = 0.0
    activation_dropout: float | int = 0.0

    start_from_last_label: bool = False
    source_langs: list[str] | None = None
    target_langs: list[str] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        for heads in (self.encoder_attention_heads, self.decoder_attention_heads):
            if heads < 1 or (self.head_dim is None and self.d_model % heads):
                raise ValueError(f"d_model ({self.d_model}) cannot be divided among {heads} attention heads.")
        if self.attention_radius is not None and self.attention_radius < 0:
            raise ValueError(f"attention_radius must be 0 or more, or None, not {self.attention_radius}.")
        check_minimums(self, {"adapter_rank": 1})
        depth = max(self.encoder_layers, self.decoder_layers)
        check_highway(self.highway_form, self.highway_activation, self.highway_layers, depth)
        if self.highway_identity_start is None:
            self.highway_identity_start = bool(self.highway_form and self.pre_norm)
        if self.highway_form and self.pre_norm and not self.highway_identity_start:
            warnings.warn(
                "Under pre_norm, highway gates can let the residual stream grow until the model stops learning. "
                "For a new model, do not turn highway_identity_start off.",
                stacklevel=1,  # so that it is shown once, however many copies of the config are made
            )
        self._check_routing()
        super().__post_init__(**kwargs)

    def _check_routing(self) -> None:
        if not 0 <= self.routing_budget <= 1:
            raise ValueError(f"routing_budget is a share from 0 to 1, not {self.routing_budget}.")
        if (self.routing == "dedicated") != (self.dedicated_sublayers is not None):
            raise ValueError('routing="dedicated" and dedicated_sublayers go together.')
        names = self.sublayer_names()
        if unknown := [name for name in self.dedicated_sublayers or () if name not in names]:
            raise ValueError(f"There is no sub-layer {unknown[0]!r}. They run from {names[0]} to {names[-1]}.")
        heads = (self.encoder_attention_heads, self.decoder_attention_heads)
        fits = self.head_dim is None or all(count * self.head_dim == self.d_model for count in heads)
        if self.routing and not (fits or self.routing_on_top):
            raise ValueError("Routing needs attention heads that add up to d_model, or routing_on_top.")

    @property
    def relative_attention_max_distance(self) -> int:
        """By this name, transformers' example scripts know a model that takes inputs of any length."""
        if self.positions != "relative":
            raise AttributeError("This model has no relative positions.")
        return self.relative_max_distance

    def sublayer_names(self) -> list[str]:
        """From the bottom of the encoder to the top of the decoder."""
        return [
            f"{stack}.{index}.{kind}"
            for stack, kinds in SUBLAYERS.items()
            for index in range(getattr(self, f"{stack}_layers"))
            for kind in kinds
        ]

    def has_highway(self, stack: str, index: int, kind: str) -> bool:
        chosen = self.highway_layers is None or index in self.highway_layers
        return bool(self.highway_form) and chosen and stack in self.highway_stacks and kind in self.highway_sublayers

    def routing_mode(self, stack: str, index: int, kind: str) -> str | None:
        """`learned`, `shared` or `specific`, or None without routing."""
        if self.routing == "top_bottom":
            return "specific" if index in (0, getattr(self, f"{stack}_layers") - 1) else "shared"
        if self.routing == "dedicated":
            return "specific" if f"{stack}.{index}.{kind}" in (self.dedicated_sublayers or ()) else "shared"
        return self.routing

    def routing_side(self, stack: str) -> str:
        """Whose language picks a stack's route: its own side's if that has several, and otherwise the other's."""
        own, other = ("source", "target") if stack == "encoder" else ("target", "source")
        return own if len(self.languages(own)) > 1 else other
