"""What an importer has to say about a family of models."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor


class Family(NamedTuple):
    settings: Callable[[Any], dict[str, Any]]  # their config -> fields of TransformerConfig
    weights: Callable[[Any], dict[str, Tensor]]  # their model -> our state dict, without the token embeddings


def under(prefix: str, modules: dict[str, Any]) -> dict[str, Tensor]:
    """The weights of their `modules`, under our names for them."""
    return {
        f"{prefix}.{name}.{key}": value
        for name, module in modules.items()
        for key, value in module.state_dict().items()
    }
