"""Translated files, which wait in memory under names that cannot be guessed."""

import asyncio
import secrets
from dataclasses import dataclass

from ..documents.files import MB

KEPT_SECONDS = 600
KEPT_BYTES = 200 * MB
KEPT_FILES = 1000


@dataclass
class Download:
    name: str
    content: bytes
    was_fetched: bool = False


class Downloads:
    def __init__(self) -> None:
        self._kept: dict[str, Download] = {}

    @property
    def are_fetched(self) -> bool:
        return all(each.was_fetched for each in self._kept.values())

    def add(self, name: str, content: bytes) -> str:
        """Its token. If room is needed, the files that were fetched go first, and then the oldest."""
        size = len(content) + sum(len(each.content) for each in self._kept.values())
        for old in sorted(self._kept, key=lambda token: not self._kept[token].was_fetched):
            if size <= KEPT_BYTES and len(self._kept) < KEPT_FILES:
                break
            size -= len(self._kept.pop(old).content)
        token = secrets.token_urlsafe()
        self._kept[token] = Download(name, content)
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self._kept.pop, token, None)
        return token

    def fetch(self, token: str) -> Download | None:
        if found := self._kept.get(token):
            found.was_fetched = True
        return found
