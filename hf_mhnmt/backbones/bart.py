"""BART and the families that share its layers: mBART, Marian and M2M100 (which NLLB uses)."""

from typing import Any

from torch import nn

_SAME_NAME = (
    "d_model",
    "encoder_layers",
    "decoder_layers",
    "encoder_ffn_dim",
    "decoder_ffn_dim",
    "encoder_attention_heads",
    "decoder_attention_heads",
    "max_position_embeddings",
    "activation_function",
    "scale_embedding",
    "dropout",
    "attention_dropout",
    "activation_dropout",
)
_BART = {"positions": "learned", "embedding_norm": True, "output_bias": True}
_DIFFERENCES: dict[str, dict[str, Any]] = {
    "bart": _BART,
    "mbart": _BART | {"pre_norm": True, "start_from_last_label": True},
    "marian": {"positions": "marian", "output_bias": True},
    "m2m_100": {"positions": "fairseq", "pre_norm": True},
}
_LAYER = {
    "self_attn": "self_attn",
    "self_attn_residual.norm": "self_attn_layer_norm",
    "cross_attn": "encoder_attn",
    "cross_attn_residual.norm": "encoder_attn_layer_norm",
    "ffn.up_proj": "fc1",
    "ffn.down_proj": "fc2",
    "ffn_residual.norm": "final_layer_norm",
}
_STACK = {"embedding_norm": "layernorm_embedding", "final_norm": "layer_norm"}


def settings(config: Any) -> dict[str, Any]:
    found = {name: getattr(config, name) for name in _SAME_NAME} | _DIFFERENCES[config.model_type]
    if found["positions"] == "fairseq":
        found["position_offset"] = config.pad_token_id + 1
    return found


def modules(stack: Any) -> dict[str, nn.Module]:
    found = {ours: getattr(stack, theirs) for ours, theirs in _STACK.items() if hasattr(stack, theirs)}
    if stack.config.model_type in ("bart", "mbart"):  # their tables begin with rows that are never read
        table = stack.embed_positions
        found["positions.table"] = nn.Embedding.from_pretrained(table.weight[table.offset :])
    for index, layer in enumerate(stack.layers):
        for ours, theirs in _LAYER.items():
            if hasattr(layer, theirs):
                found[f"layers.{index}.{ours}"] = getattr(layer, theirs)
    return found
