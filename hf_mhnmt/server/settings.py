"""Who may call the server, and how much they may ask of it."""

from collections.abc import Sequence
from typing import NamedTuple


class Settings(NamedTuple):
    """
    Attributes:
        host_names: Those under which it answers without a key, beside `localhost` and addresses.
        max_characters: Of the text in a request, with its glossary and memory.
        max_megabytes: Of a request's body, and so of a file.
        max_requests: That are waiting or being worked on.
    """

    api_key: str | None = None
    host_names: Sequence[str] = ()
    max_characters: int = 100_000
    max_megabytes: int = 10
    max_requests: int = 64
