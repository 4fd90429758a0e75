"""Put the server together, run it, and stop it without losing work."""

import logging
import math
import signal
import socket
import time
from collections.abc import Sequence
from types import FrameType

import uvicorn
from starlette.routing import Route, Router

from .api import Api
from .directions import Direction, Directions
from .guard import Guard
from .openapi import CALLS
from .pages import page_routes
from .settings import Settings

logger = logging.getLogger(__name__)

FETCHING_SECONDS = 10  # that a stopping server waits for translated files to be fetched


class Server(uvicorn.Server):
    def __init__(self, served: Sequence[Direction], settings: Settings) -> None:
        directions = Directions(served)
        self.api = Api(directions, settings)
        calls = [Route(call.path, getattr(self.api, call.name), methods=[call.method]) for call in CALLS]
        router = Router([*calls, *page_routes(directions, settings)])
        self.guard = Guard(router, settings)
        self._last_busy = -math.inf
        # An address can hold a text or a key, and the form parser quotes what it cannot read.
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
        super().__init__(
            uvicorn.Config(self.guard, access_log=False, log_config=None, log_level="error", lifespan="off", ws="none")
        )

    def serve_on(self, listener: socket.socket) -> None:
        self.run([listener])
        for lane in self.api.lanes:
            lane.close()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """The first signal lets the work end. A second does not wait."""
        if self.guard.is_stopping:
            signal.signal(sig, signal.SIG_DFL)
            signal.raise_signal(sig)
        logger.info("Finishing the requests that have begun. Press Ctrl-C to stop at once.")
        self.guard.is_stopping = True

    async def on_tick(self, counter: int) -> bool:
        if self.guard.requests or not self.guard.is_stopping:
            self._last_busy = time.monotonic()
        elif self.api.downloads.are_fetched or time.monotonic() > self._last_busy + FETCHING_SECONDS:
            self.should_exit = True
        return await super().on_tick(counter)
