"""Turn the shipped context weights into an ordinary model folder in the user's cache."""

import hashlib
import logging
from pathlib import Path

from huggingface_hub import cached_assets_path, try_to_load_from_cache

from ..atomic import new_folder
from ..errors import InputError
from .context_weights import assemble, read_header

logger = logging.getLogger(__name__)

_HERE = Path(__file__).parent


def bundled_pairs() -> list[str]:
    return sorted(path.stem for path in _HERE.glob("*.safetensors"))


def bundled_model(pair: str) -> str:
    """The folder of the bundled model for a pair such as `"en-de"`, which `from_pretrained` accepts.

    The first call downloads the backbone and assembles the folder. Later calls need no connection.
    """
    if pair not in bundled_pairs():
        raise InputError(f"There is no bundled model for {pair!r}. There is one for: {', '.join(bundled_pairs())}.")
    weights = _HERE / f"{pair}.safetensors"
    backbone = read_header(weights)["backbone"]
    card = weights.with_suffix(".md").read_text(encoding="utf-8")
    key = f"{pair}-{hashlib.sha256(weights.read_bytes() + card.encode()).hexdigest()[:12]}"
    # If the backbone has left the Hub cache, a folder made from any revision of it still serves.
    if folder := next(_cache().glob(f"{key}-{_cached_revision(backbone) or '*'}"), None):
        return str(folder)

    logger.warning(f"Setting up the {pair} model, once. Its backbone {backbone} is downloaded unless it is cached.")
    model, tokenizer = assemble(weights)
    model.model_card = card
    folder = _cache() / f"{key}-{_cached_revision(backbone) or 'local'}"
    try:
        with new_folder(folder) as scratch:
            model.save_pretrained(scratch)
            tokenizer.save_pretrained(scratch)
    except OSError:
        if not folder.exists():  # otherwise another process was quicker
            raise
    return str(folder)


def is_bundled(name_or_path: str) -> bool:
    return Path(name_or_path).parts[-4:-1] == ("hf_mhnmt", "default", "bundled")


def _cache() -> Path:
    return cached_assets_path("hf_mhnmt", subfolder="bundled")


def _cached_revision(name: str) -> str | None:
    config = try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name[:12] if isinstance(config, str) else None
