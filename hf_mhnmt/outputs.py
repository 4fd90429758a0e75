"""Write translations and reports, and never over a person's work.

The checksum of each file that we write is noted in the user's cache. A file with such a checksum is still as we wrote
it, wherever it has been moved, and may be replaced.
"""

import hashlib
import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile

from .atomic import require_writable, write_file
from .errors import InputError
from .user_cache import cache_folder

logger = logging.getLogger(__name__)

BLOCK_BYTES = 2**20


def check_outputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Each output must be writable, and be neither an input nor another output."""
    sources, seen = {path.resolve() for path in inputs}, set()
    for path in outputs:
        if (resolved := path.resolve()) in sources:
            raise InputError(f"{path} is an input file, and would be overwritten. Choose another path.")
        if resolved in seen:
            raise InputError(f"Two files would both be written to {path}.")
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
        require_writable(path)
        seen.add(resolved)


def require_replaceable(path: Path, overwrite: bool) -> None:
    if overwrite or not path.is_file() or path.stat().st_size == 0:
        return
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if not _note(checksum).exists():
        raise InputError(
            f"{path} exists, and has been edited or was not written by mhnmt. "
            "Choose another path, or replace it with --overwrite (in Python, overwrite=True)."
        )


def write_output(path: Path, content: Iterable[bytes], overwrite: bool) -> None:
    """Nothing appears beside `path` until all of `content`, which may take hours to come, is there."""
    digest = hashlib.sha256()
    with SpooledTemporaryFile(max_size=BLOCK_BYTES) as spool:
        for block in content:
            spool.write(block)
            digest.update(block)
        require_replaceable(path, overwrite)  # someone may have edited it in the meantime
        note = _note(digest.hexdigest())
        try:
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
        except OSError as error:
            logger.warning(f"Cannot write to the cache ({error.strerror}), so replacing {path} will need --overwrite.")
        spool.seek(0)
        write_file(path, iter(partial(spool.read, BLOCK_BYTES), b""))


def _note(checksum: str) -> Path:
    return cache_folder("written") / checksum
