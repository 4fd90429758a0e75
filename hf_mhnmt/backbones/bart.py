"""BART and the families that share its layers: mBART, Marian and M2M100 (which NLLB uses)."""

from typing import Any

from torch import Tensor

from .family import Family, under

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


def _common(config: Any) -> dict[str, Any]:
    return {name: getattr(config, name) for name in _SAME_NAME}


def _bart(config: Any) -> dict[str, Any]:
    return _common(config) | {"positions": "learned", "embedding_norm": True, "output_bias": True}


def _mbart(config: Any) -> dict[str, Any]:
    return _bart(config) | {"pre_norm": True, "start_from_last_label": True}


def _marian(config: Any) -> dict[str, Any]:
    return _common(config) | {"positions": "marian", "output_bias": True}


def _m2m100(config: Any) -> dict[str, Any]:
    return _common(config) | {"positions": "fairseq", "position_offset": config.pad_token_id + 1, "pre_norm": True}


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


def _found(module: Any, names: dict[str, str]) -> dict[str, Any]:
    return {ours: getattr(module, theirs) for ours, theirs in names.items() if hasattr(module, theirs)}


def _weights(model: Any) -> dict[str, Tensor]:
    weights = {}
    if hasattr(model, "final_logits_bias"):
        weights["lm_head.bias"] = model.final_logits_bias[0]
    for side, stack in (("encoder", model.model.encoder), ("decoder", model.model.decoder)):
        weights |= under(f"model.{side}", _found(stack, _STACK))
        if model.config.model_type in ("bart", "mbart"):  # their tables begin with rows that are never read
            table = stack.embed_positions
            weights[f"model.{side}.positions.table.weight"] = table.weight[table.offset :]
        for index, layer in enumerate(stack.layers):
            weights |= under(f"model.{side}.layers.{index}", _found(layer, _LAYER))
    return weights


BART = Family(_bart, _weights)
MBART = Family(_mbart, _weights)
MARIAN = Family(_marian, _weights)
M2M100 = Family(_m2m100, _weights)
