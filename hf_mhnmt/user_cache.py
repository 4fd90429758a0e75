"""Where the package keeps things between runs."""

from pathlib import Path

from huggingface_hub import constants


def cache_folder(name: str) -> Path:
    """A folder under `$HF_HOME/assets/hf_mhnmt`, which may not exist yet."""
    return Path(constants.HF_ASSETS_CACHE, "hf_mhnmt", "default", name).expanduser()
