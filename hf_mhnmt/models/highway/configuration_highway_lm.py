"""Settings of the Highway Transformer's language models."""

from dataclasses import field
from typing import Any, Literal

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig
from transformers.activations import ACT2CLS

from ...layers.config_checks import check_format_version, check_minimums
from ...layers.gates import check_highway

FORMAT_VERSION = 1
_SIZES = ("vocab_size", "d_model", "layers", "ffn_dim", "attention_heads", "segment_length", "rnn_window")


@strict
class HighwayLMConfig(PreTrainedConfig):
    """A language model of "Highway Transformer: Self-Gating Enhanced Self-Attentive Networks" (Chai et al. 2020).

    Args:
        backbone: `transformer` has sinusoidal positions, `xl` is Transformer-XL with relative positions and segment
            memory, and `r_transformer` has a LocalRNN in every layer.
        segment_length: How many tokens are trained on and scored at a time.
        memory_length: For `xl`, how many positions before a segment it attends to.
        max_distance: For `xl`, keys further away are scored as if they were this far.
        rnn_cell, rnn_window: For `r_transformer`, the RNN and how many positions it reads.
        pre_norm: Normalises a sub-layer's input, and the top of the stack, instead of the residual sum. By default only
            `r_transformer` does.
        initializer_range: The standard deviation of the initial weights. By default `0.02 * sqrt(512 / d_model)`,
            which is the authors' value at their width. A narrow model learns slowly from 0.02.
        highway_form: Puts a self-dependency unit beside the `highway_sublayers` of the `highway_layers`, which count
            from 0 (None is all). None gives the plain backbone.
        highway_identity_start: The units change nothing until they are trained. By default they do so under
            `pre_norm`, where they can otherwise swamp the residual stream.
        unit: What a token is. It decides how a text file is read, and whether its score is a perplexity or bits per
            character.
        bos_token_id: What a text's first token is predicted from.

    Example:
        >>> HighwayLMConfig(backbone="r_transformer", highway_layers=[0]).pre_norm
        True
    """

    model_type = "mhnmt_highway_lm"
    card_title = "Highway Transformer"
    keys_to_ignore_at_inference = ["cache", "memory"]  # noqa: RUF012
    attribute_map = {  # noqa: RUF012
        "hidden_size": "d_model",
        "num_attention_heads": "attention_heads",
        "num_hidden_layers": "layers",
    }

    # What the shared sub-layers ask of a config, and no backbone varies.
    head_dim = None
    scale_attention = True
    bias = True
    gated_ffn = False
    norm = "layer"
    norm_eps = 1e-5

    format_version: int = FORMAT_VERSION

    backbone: Literal["transformer", "xl", "r_transformer"] = "transformer"
    vocab_size: int = 257
    d_model: int = 512
    layers: int = 3
    ffn_dim: int = 2048
    attention_heads: int = 8
    segment_length: int = 512
    memory_length: int = 512
    max_distance: int | None = None
    rnn_cell: Literal["gru", "lstm"] = "gru"
    rnn_window: int = 7
    pre_norm: bool | None = None
    activation_function: str = "relu"
    tie_word_embeddings: bool = True
    initializer_range: float | None = None

    highway_form: Literal["sdu", "highway", "gated_attention"] | None = "sdu"
    highway_activation: Literal["sigmoid", "tanh"] = "sigmoid"
    highway_layers: list[int] | None = None
    highway_sublayers: list[Literal["self_attn", "ffn"]] = field(default_factory=lambda: ["self_attn", "ffn"])
    highway_identity_start: bool | None = None

    dropout: float | int = 0.1
    attention_dropout: float | int = 0.0
    activation_dropout: float | int = 0.0

    unit: Literal["word", "character", "byte"] | None = None
    language: str | None = None
    pad_token_id: int | None = None
    bos_token_id: int | None = None
    eos_token_id: int | list[int] | None = None
    use_cache: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self, FORMAT_VERSION)
        check_minimums(self, dict.fromkeys(_SIZES, 1) | {"memory_length": 0, "max_distance": 1})
        for name in ("dropout", "attention_dropout", "activation_dropout"):
            if not 0 <= getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 0 and less than 1, not {getattr(self, name)}.")
        if self.d_model % self.attention_heads:
            raise ValueError(
                f"d_model ({self.d_model}) cannot be divided among {self.attention_heads} attention heads."
            )
        if self.activation_function not in ACT2CLS:
            raise ValueError(f"There is no activation_function {self.activation_function!r}. Try relu or gelu.")
        check_highway(self.highway_form, self.highway_activation, self.highway_layers, self.layers)
        if self.pre_norm is None:
            self.pre_norm = self.backbone == "r_transformer"
        if self.highway_identity_start is None:
            self.highway_identity_start = bool(self.highway_form and self.pre_norm)
        if self.initializer_range is None:
            self.initializer_range = 0.02 * (512 / self.d_model) ** 0.5
        if self.initializer_range <= 0:
            raise ValueError(f"initializer_range must be above 0, not {self.initializer_range}.")
        super().__post_init__(**kwargs)

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        """A stored model that does not name the identity start has no weights for it."""
        return super().from_dict({"highway_identity_start": False} | config_dict, **kwargs)

    @property
    def has_memory(self) -> bool:
        return self.backbone == "xl" and self.memory_length > 0

    def has_highway(self, index: int, kind: str) -> bool:
        return (self.highway_layers is None or index in self.highway_layers) and kind in self.highway_sublayers
