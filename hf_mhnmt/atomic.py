"""Write a file or a folder so that it is either whole or absent."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InputError


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")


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
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | Iterable[bytes]) -> None:
    is_stream = path.exists() and not path.is_file()  # a pipe or a device cannot be replaced
    with path.open("wb") if is_stream else new_file(path) as file:
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Gives a scratch folder that becomes `path`, which must be absent or empty, if the block succeeds."""
    path = path.resolve()
    partial = _beside(path)
    partial.mkdir()
    try:
        yield partial
        partial.replace(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another, or remove it first.")
    require_writable(folder)


def require_writable(path: Path) -> None:
    """Fail before the work rather than after it. Missing folders on the way to `path` will be made."""
    nearest = next(parent for parent in path.resolve().parents if parent.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write {path}: {nearest} is not a folder.")
    if not os.access(path if path.exists() else nearest, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied.")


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
