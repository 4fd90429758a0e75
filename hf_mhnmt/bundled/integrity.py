"""Tell whether a folder's files are still as they were written."""

import json
import zlib
from pathlib import Path

_RECORD = ".checksums.json"
_BLOCK_BYTES = 1 << 18


def seal(folder: Path) -> None:
    checksums = {path.name: _checksum(path) for path in folder.iterdir()}
    (folder / _RECORD).write_text(json.dumps(checksums), encoding="utf-8")


def is_intact(folder: Path) -> bool:
    try:
        checksums = json.loads((folder / _RECORD).read_bytes())
        is_record = isinstance(checksums, dict) and bool(checksums)
        return is_record and all(_checksum(folder / name) == checksum for name, checksum in checksums.items())
    except (OSError, ValueError):
        return False


def _checksum(path: Path) -> int:
    """CRC-32 finds accidents, and is quick enough to run over all the weights at each start."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
