"""Write a file or a folder so that it is either whole or absent."""

import glob
import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import InputError

ABANDONED_SECONDS = 600  # a scratch file that nobody has touched for so long was left by a killed process


def _beside(path: Path) -> Path:
    """A new scratch name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")


def _remove_abandoned(path: Path) -> None:
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if max(each.stat().st_mtime for each in (scratch, *scratch.glob("*"))) > time.time() - ABANDONED_SECONDS:
                continue
            if scratch.is_dir():
                shutil.rmtree(scratch)
            else:
                scratch.unlink()


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Gives a scratch file that replaces `path` if the block succeeds."""
    path = path.resolve()
    partial = _beside(path)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
        _remove_abandoned(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | Iterable[bytes]) -> None:
    is_stream = path.exists() and not path.is_file()  # a pipe or a device cannot be replaced
    with path.open("wb") if is_stream else new_file(path) as file:
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def new_folder(path: Path, replace: bool = False) -> Iterator[Path]:
    """Gives a scratch folder that becomes `path` if the block succeeds. Only `replace` lets `path` hold anything."""
    path = path.resolve()
    partial, old = _beside(path), _beside(path)
    partial.mkdir()
    try:
        yield partial
        # Windows renames no folder onto another, even an empty one.
        if replace and path.exists():
            path.rename(old)
        elif path.exists():
            path.rmdir()
        partial.rename(path)
        _remove_abandoned(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        for scratch in (partial, old):
            shutil.rmtree(scratch, ignore_errors=True)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another, or remove it first.")
    require_writable(folder)


def require_writable(path: Path) -> None:
    """Fail before the work rather than after it. Missing folders on the way to `path` will be made."""
    nearest = next(parent for parent in path.resolve().parents if parent.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write {path}: {nearest} is not a folder.")
    needed = (
        [path, nearest] if path.is_file() else [path if path.exists() else nearest]
    )  # a scratch file goes beside it
    if not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"Cannot write {path}: permission denied.")
