"""Add parts to a trained model in such a way that its logits stay as they are."""

import copy
import dataclasses
import re
from typing import Any

from ...layers.configuration import TransformerConfig

# A part's switch, and the option that makes the part start as the identity.
_PARTS = {"highway_form": "highway_identity_start", "routing": "routing_on_top"}
_STARTS = {
    "highway_identity_start": re.compile(r"\.highway\."),
    "routing_on_top": re.compile(r"\.(routers|language_table)\."),
}
_ADDED_MODULES = {"context", "adapter", "highway", "routers", "language_table", "language_tags"}


def grown(model_class: Any, backbone: Any, options: dict[str, Any]) -> Any:
    """A `model_class` with a copy of the backbone's weights. `options` are config fields."""
    config_class = model_class.config_class
    model = model_class(config_class(**_settings(backbone.config, config_class, options)))
    missing, unexpected = model.to(backbone.device, backbone.dtype).load_state_dict(backbone.state_dict(), strict=False)
    added = _ADDED_MODULES.union(getattr(model_class, "added_modules", ()))
    if misfits := sorted([*unexpected, *(name for name in missing if added.isdisjoint(name.split(".")))]):
        raise ValueError(f"These options change the backbone itself, at {misfits[0]}.")
    for identity, pattern in _STARTS.items():
        if not getattr(model.config, identity) and (name := next(filter(pattern.search, missing), None)):
            raise ValueError(f"These options add {name}, which cannot start as the identity in this backbone.")
    for name in ("source_langs", "target_langs"):
        if (own := getattr(backbone.config, name)) and own != getattr(model.config, name):
            raise ValueError(f"The backbone's weights are for the {name} {own}, in that order.")
    model.generation_config = copy.deepcopy(backbone.generation_config)
    return model.train(backbone.training)


def _settings(backbone: TransformerConfig, config_class: type, options: dict[str, Any]) -> dict[str, Any]:
    """The backbone's settings, with the parts that `config_class` has by default, and then `options`."""
    settings = backbone.to_dict()
    for name in ("model_type", "architectures", "auto_map"):
        settings.pop(name, None)
    defaults = {field.name: field.default for field in dataclasses.fields(config_class)}
    for switch, identity in _PARTS.items():
        if not settings[switch] and (wanted := options.get(switch, defaults[switch])):
            settings |= {switch: wanted, identity: True}
    for side in ("source", "target"):
        if options.get(f"{side}_langs") and not settings[f"{side}_langs"]:
            settings |= {f"{side}_lang": None, "prefix": None}  # they named the one direction
    return settings | options
