"""Notice that a cached folder was damaged, without reading all its weights at each start."""

import json
import time
import zlib
from contextlib import suppress
from pathlib import Path

from ..atomic import write_file

_CHECKSUMS = ".checksums.json"
_LAST_CHECK = ".checked.json"
_BLOCK_BYTES = 1 << 18
TRUSTED_SECONDS = 24 * 3600  # a failing disk changes no date, so everything is read again after so long
CLOCK_STEP_SECONDS = 2  # of the coarsest file systems: within it, a second write may leave the dates as they were


def record_checksums(folder: Path) -> None:
    checksums = {path.name: _checksum(path) for path in folder.iterdir()}
    (folder / _CHECKSUMS).write_text(json.dumps(checksums), encoding="utf-8")


def is_intact(folder: Path) -> bool:
    """The files are read unless their sizes and dates are those that they had at a recent check."""
    try:
        checksums = json.loads((folder / _CHECKSUMS).read_bytes())
        if not (isinstance(checksums, dict) and checksums):
            return False
        stats = [(folder / name).stat() for name in (_CHECKSUMS, *checksums)]
        # A program can put the date of modification back, but not the date of change.
        marks = json.dumps([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]).encode()
        if _was_checked(folder / _LAST_CHECK, marks):
            return True
        is_settled = time.time() - max(stat.st_ctime for stat in stats) > CLOCK_STEP_SECONDS
        if any(_checksum(folder / name) != checksum for name, checksum in checksums.items()):
            return False
    except (OSError, ValueError):
        return False
    if is_settled:
        with suppress(OSError):  # a cache may be read-only
            write_file(folder / _LAST_CHECK, marks)
    return True


def _was_checked(record: Path, marks: bytes) -> bool:
    try:
        return record.read_bytes() == marks and time.time() - record.stat().st_mtime < TRUSTED_SECONDS
    except OSError:
        return False


def _checksum(path: Path) -> int:
    """CRC-32 finds accidents, and is quick."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
