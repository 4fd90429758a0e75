"""What the configs of all architectures do as they are made, and what can be told from them."""

from typing import Any


def check_format_version(config: Any, newest: int) -> None:
    if config.format_version > newest:
        raise ValueError(
            f"This checkpoint has format version {config.format_version}, and this hf_mhnmt reads up to {newest}. "
            "Upgrade hf_mhnmt."
        )


def check_minimums(config: Any, minimums: dict[str, int]) -> None:
    for name, least in minimums.items():
        if (value := getattr(config, name)) is not None and value < least:
            raise ValueError(f"{name} must be {least} or more, not {value}.")


def is_imported_t5(config: Any) -> bool:
    return getattr(config, "positions", None) == "relative" and not config.scale_attention
