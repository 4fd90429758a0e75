"""Serve translation over HTTP: a web page, LibreTranslate's API, and Hugging Face's."""

import argparse
import logging
import os
import socket
from dataclasses import replace
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..server.settings import Settings
from .model_options import _positive, add_model_options, import_models, open_translator, options_of

if TYPE_CHECKING:
    from ..server.directions import Direction

logger = logging.getLogger(__name__)

NEEDED = ("starlette", "uvicorn", "python_multipart")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, Settings()
    parser.epilog = "--from and --to take several languages, with commas between. The default is every bundled pair."
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s, for this machine only)")
    add("--port", type=int, default=5000, help="0 takes a free one (default: %(default)s)")
    keys = parser.add_mutually_exclusive_group()
    keys.add_argument("--api-key", metavar="KEY", help="that every translation needs (default: $MHNMT_API_KEY)")
    keys.add_argument("--no-api-key", action="store_true", help="listen beyond this machine without a key")
    add("--allow-host", action="append", default=[], metavar="NAME", help="without a key, also answer under this name")
    for name, limited in (
        ("max_characters", "of text in a request"),
        ("max_megabytes", "of a request or file"),
        ("max_requests", "that wait or are worked on"),
    ):
        flag, default = f"--{name.replace('_', '-')}", getattr(usual, name)
        add(flag, type=_positive, default=default, metavar="N", help=f"{limited} (default: {default})")
    add_model_options(parser, needs_target=False)
    add("--glossary", type=Path, metavar="FILE", help="CSV or TSV, for the requests that bring none")


def run(arguments: argparse.Namespace) -> None:
    if not all(map(find_spec, NEEDED)):
        raise InputError("The server needs more packages. Install them with: pip install 'hf_mhnmt[serve]'")
    key = None if arguments.no_api_key else arguments.api_key or os.environ.get("MHNMT_API_KEY")
    names = [arguments.host, socket.gethostname(), *arguments.allow_host]
    settings = Settings(key, names, arguments.max_characters, arguments.max_megabytes, arguments.max_requests)
    with _listener(arguments.host, arguments.port, may_be_public=bool(key or arguments.no_api_key)) as listener:
        served = _directions(arguments)
        from ..server.running import Server

        server, (host, port, *_) = Server(served, settings), listener.getsockname()
        pairs = ", ".join(f"{each.source}-{each.target}" for each in served)
        logger.info(f"Serving {pairs} at http://{f'[{host}]' if ':' in host else host}:{port}")
        server.serve_on(listener)


def _listener(host: str, port: int, may_be_public: bool) -> socket.socket:
    """It is opened first, so that a port that is taken is not found only after the models have loaded."""
    if not 0 <= port < 1 << 16:
        raise InputError(f"There is no port {port}.")
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        if not (may_be_public or ip_address(address[0]).is_loopback):
            raise InputError(
                f"Other machines can reach {address[0]}. Set a key with $MHNMT_API_KEY or --api-key or, to let anyone "
                "there use the server, give --no-api-key."
            )
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _directions(arguments: argparse.Namespace) -> "list[Direction]":
    from ..bundled import bundled_pairs
    from ..documents.glossary import load_glossary
    from .directions import languages

    sources, targets = languages(arguments.source or ""), languages(arguments.target or "")
    models = [(arguments, sources, targets)]
    if not arguments.model:
        bundled = [pair.split("-")[1] for pair in bundled_pairs() if pair.count("-") == 1]
        pairs = [(source, target) for source in sources or ["en"] for target in targets or bundled]
        models = [
            (argparse.Namespace(**vars(arguments) | {"source": source, "target": target}), [source], [target])
            for source, target in [(a, b) for a, b in pairs if a != b] or pairs
        ]
    for own, *_ in models:
        import_models(own)
    from ..server.directions import directions_of

    served = []
    for own, own_sources, own_targets in models:
        translator = open_translator(own)
        for each in directions_of(translator, options_of(own), own_sources, own_targets):
            glossary = arguments.glossary and load_glossary(arguments.glossary, each.source, each.target)
            served.append(each._replace(options=replace(each.options, glossary=glossary)))
            translator.translate([[""]], served[-1].options)  # options that do not fit fail here, and not at each call
    return served
