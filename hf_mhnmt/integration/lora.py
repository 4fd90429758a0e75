"""Tell PEFT which modules LoRA adapts when `target_modules` is not given."""

from typing import Any

from ..models.architectures import ARCHITECTURES, LANGUAGE_MODELS

# A bare `q_proj` would also match the context weights.
_ATTENTION = [f"{kind}_attn.{name}_proj" for kind in ("self", "cross") for name in "qv"]
_LSTM = ["edge_gates", "state_gates", "bridge", "input_proj", "out_proj"]


def register_targets(constants: Any) -> None:
    targets = constants.TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING
    for model_class in (ARCHITECTURES | LANGUAGE_MODELS).values():
        targets[model_class.config_class.model_type] = _LSTM if model_class is ARCHITECTURES["graph"] else _ATTENTION
