"""A lower learning rate for the weights that make a low-rank hop's attention scores, on a backbone like T5.

T5 does not divide its scores by sqrt(head_dim), but keeps its query weights that much smaller. Adam's steps take no
account of this: at the rate that suits the other context weights, the scores reach the hundreds, each head fixes on one
word, and no gradient is left to move it.
"""

from typing import Any

from torch.optim import Optimizer

from ..models.multihop.hops import MemoryAttention


def slow_down_scores(optimizer: Optimizer, model: Any) -> None:
    """Move those weights to groups of their own."""
    config = model.config
    hops = [module.updates for module in model.modules() if isinstance(module, MemoryAttention) and module.updates]
    if not hops or config.scale_attention:
        return
    slow = {weight for updates in hops for name in ("q_proj", "k_proj") for weight in updates[name].parameters()}
    factor = (config.head_dim or config.d_model // config.decoder_attention_heads) ** -0.5
    for group in list(optimizer.param_groups):
        if moved := [weight for weight in group["params"] if weight in slow]:
            group["params"] = [weight for weight in group["params"] if weight not in slow]
            optimizer.add_param_group(group | {"params": moved, "lr": group["lr"] * factor})
