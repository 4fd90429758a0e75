"""What every request passes first: it keeps other web sites out, counts the work, and words the errors."""

import logging
import traceback
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import InputError
from .settings import Settings

logger = logging.getLogger(__name__)

EXTENSIONS = ("chrome-extension://", "moz-extension://", "safari-web-extension://")  # which the user has installed
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def busy() -> HTTPException:
    return HTTPException(429, "Too many requests are waiting. Try again shortly.", {"Retry-After": "1"})


def error_answer(error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, InputError | ClientDisconnect):
        return JSONResponse({"error": str(error)}, 400)
    # The message may quote the request, so only the place is logged.
    logger.error(f"error: {type(error).__name__} in\n{''.join(traceback.format_tb(error.__traceback__))}")
    return JSONResponse({"error": f"The server failed with {type(error).__name__}."}, 500)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings
        self.requests = 0
        self.is_stopping = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        is_work = scope["method"] == "POST"
        self.requests += is_work
        try:
            self._check_site(Headers(scope=scope), is_work)
            if self.is_stopping and (is_work or scope["path"] == "/health"):
                raise HTTPException(503, "The server is stopping.")
            if is_work and self.requests > self.settings.max_requests:
                raise busy()
            await self.app(scope, receive, send_with_headers)
        except Exception as error:
            await error_answer(error)(scope, receive, send_with_headers)
        finally:
            self.requests -= is_work

    def _check_site(self, headers: Headers, is_work: bool) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        # A site can point its own name at this machine, and would then pass for our page. It cannot know the key.
        if not (self.settings.api_key or self._is_own(host)):
            raise HTTPException(
                403, f"This server does not answer as {host}. Start it with --allow-host for that name."
            )
        if origin.startswith(EXTENSIONS):
            return
        is_link = not is_work and headers.get("sec-fetch-dest") == "document"
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
        if is_foreign or (origin and origin.partition("://")[2] != host):
            raise HTTPException(403, "Other web sites may not call this server.")

    def _is_own(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in ("localhost", *map(str.lower, self.settings.host_names)) or bool(ip_address(name))
        return False
