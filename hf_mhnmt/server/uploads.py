"""A file that came with a request."""

import re
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any


class _InMemory(type(Path())):  # type: ignore[misc]
    """The readers tell a format by a file's name and by what it holds. This answers them without the disk."""

    content: bytes

    def exists(self) -> bool:
        return True

    is_file = exists

    def stat(self) -> Any:
        return SimpleNamespace(st_size=len(self.content))

    def open(self, mode: str = "rb", *options: Any, **keywords: Any) -> BytesIO:
        return BytesIO(self.content)


def uploaded(name: str, content: bytes) -> Path:
    """Its name is without the sender's folders."""
    path = _InMemory(re.sub(r"(?s)^.*[/\\]|[\0-\x1f]", "", name[-255:]).rstrip(".") or "file")
    path.content = content
    return path
