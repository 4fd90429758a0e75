"""The spelling tables. In a checkpoint, `hub/remote_code.py` writes the tables themselves in place of this module."""

from pathlib import Path

TABLES = Path(__file__).parent


def spelling_table(language: str) -> bytes | None:
    path = TABLES / f"{language}.json.xz"
    return path.read_bytes() if path.is_file() else None
