"""Turn the shipped context weights into an ordinary model folder in the user's cache."""

import filecmp
import hashlib
import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..atomic import new_folder
from ..errors import InputError
from ..user_cache import cache_folder
from .checksums import is_intact, record_checksums

logger = logging.getLogger(__name__)

_HERE = Path(__file__).parent
_WRITTEN_BY = ("layers", "portable", "prose", "models", "backbones", "bundled", "hub")
_WEIGHTS = "model.safetensors"
_SCHEME = "bundled:"
_DOWNLOADS = {"google-t5/t5-small": "242 MB", "google-t5/t5-base": "892 MB"}


def bundled_pairs() -> list[str]:
    return sorted(path.stem for path in _HERE.glob("*.safetensors"))


def check_name(name: str) -> None:
    """Refuse a name such as `bundled:en-xx`."""
    if name.startswith(_SCHEME):
        _require_pair(name.removeprefix(_SCHEME))


def _require_pair(pair: str) -> None:
    if pair not in bundled_pairs():
        raise InputError(f"There is no bundled model for {pair!r}. There is one for: {', '.join(bundled_pairs())}.")


def model_location(name: str) -> str:
    """The folder of a name such as `bundled:en-de`. Any other name is given back as it is."""
    return bundled_model(name.removeprefix(_SCHEME)) if name.startswith(_SCHEME) else name


def bundled_model(pair: str) -> str:
    """The folder of the bundled model for a pair such as `"en-de"` or `"en-de-small"`, for `from_pretrained`.

    The first call downloads the backbone and assembles the folder. Later calls need no connection, unless they find
    the folder damaged and the backbone is no longer cached.
    """
    _require_pair(pair)
    weights = _HERE / f"{pair}.safetensors"
    card = weights.with_suffix(".md").read_text(encoding="utf-8")
    # The file's header holds the backbone's checksum, so the name stands for every weight and all code in the folder.
    digest = hashlib.sha256(weights.read_bytes() + card.encode() + _code_digest()).hexdigest()
    folder = cache_folder("bundled") / f"{pair}-{digest[:12]}"
    if is_intact(folder):
        return str(folder)

    from .context_weights import assemble, read_header  # these need torch, and finding a folder does not

    backbone = read_header(weights)["backbone"]
    occasion = "again, because its files are damaged" if folder.exists() else "once"
    size = f" ({_DOWNLOADS[backbone]})" if backbone in _DOWNLOADS else ""
    logger.warning(f"Setting up the {pair} model, {occasion}. {backbone}{size} is downloaded unless it is cached.")
    model, tokenizer = assemble(weights)
    model.model_card = card
    is_damaged = folder.exists() and not is_intact(folder)  # another process may have made it meanwhile
    try:
        with new_folder(folder, replace=is_damaged) as scratch:
            model.save_pretrained(scratch)
            tokenizer.save_pretrained(scratch)
            _share_weights(scratch / _WEIGHTS, folder.parent.glob(f"{pair}-*/{_WEIGHTS}"))
            record_checksums(scratch)
    except OSError:
        if not is_intact(folder):  # otherwise another process was quicker
            raise
    return str(folder)


def is_bundled(name_or_path: str) -> bool:
    return Path(name_or_path).parts[-4:-1] == ("hf_mhnmt", "default", "bundled")


@cache
def _code_digest() -> bytes:
    """Of the code that a folder carries, and of the code that writes it."""
    folders = [_HERE.parent / name for name in _WRITTEN_BY]
    paths = sorted(path for folder in folders for kind in ("*.py", "*.xz") for path in folder.rglob(kind))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def _share_weights(path: Path, others: Iterable[Path]) -> None:
    """The folders of several versions of the package keep one copy, where the file system has hard links."""
    with suppress(OSError):
        if same := next((other for other in others if other != path and filecmp.cmp(other, path, False)), None):
            (link := path.with_suffix(".link")).hardlink_to(same)
            link.replace(path)
