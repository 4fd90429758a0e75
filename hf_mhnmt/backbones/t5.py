"""T5 and its gated variants (T5 1.1, Flan-T5, mT5)."""

from typing import Any

import torch
from torch import nn

from ..layers.config_checks import is_imported_t5


def overflows(model: Any) -> bool:
    """T5's activations do not fit float16."""
    return model.dtype == torch.float16 and is_imported_t5(model.config)


def settings(config: Any) -> dict[str, Any]:
    return {
        "d_model": config.d_model,
        "head_dim": config.d_kv,
        "encoder_layers": config.num_layers,
        "decoder_layers": config.num_decoder_layers,
        "encoder_ffn_dim": config.d_ff,
        "decoder_ffn_dim": config.d_ff,
        "encoder_attention_heads": config.num_heads,
        "decoder_attention_heads": config.num_heads,
        "positions": "relative",
        "relative_buckets": config.relative_attention_num_buckets,
        "relative_max_distance": config.relative_attention_max_distance,
        "max_position_embeddings": getattr(config, "n_positions", 512),
        "norm": "rms",
        "norm_eps": config.layer_norm_epsilon,
        "pre_norm": True,
        "activation_function": config.dense_act_fn,
        "gated_ffn": config.is_gated_act,
        "bias": False,
        "scale_embedding": False,
        "scale_attention": False,
        "scale_output": getattr(config, "scale_decoder_outputs", False),
        "dropout": config.dropout_rate,
        "attention_dropout": config.dropout_rate,
        "activation_dropout": config.dropout_rate,
    }


def _attention(name: str, attention: Any, norm: Any) -> dict[str, Any]:
    projections = {"q_proj": attention.q, "k_proj": attention.k, "v_proj": attention.v, "out_proj": attention.o}
    return {f"{name}_residual.norm": norm, **{f"{name}.{key}": module for key, module in projections.items()}}


def _layer(block: Any) -> dict[str, Any]:
    first, *cross, last = block.layer
    found = _attention("self_attn", first.SelfAttention, first.layer_norm)
    if cross:
        found |= _attention("cross_attn", cross[0].EncDecAttention, cross[0].layer_norm)
    ffn = last.DenseReluDense
    found |= {"ffn.up_proj": ffn.wi} if hasattr(ffn, "wi") else {"ffn.gate_proj": ffn.wi_0, "ffn.up_proj": ffn.wi_1}
    return found | {"ffn.down_proj": ffn.wo, "ffn_residual.norm": last.layer_norm}


def modules(stack: Any) -> dict[str, nn.Module]:
    table = stack.block[0].layer[0].SelfAttention.relative_attention_bias
    found = {"positions.table": table, "final_norm": stack.final_layer_norm}
    for index, block in enumerate(stack.block):
        found |= {f"layers.{index}.{name}": module for name, module in _layer(block).items()}
    return found
