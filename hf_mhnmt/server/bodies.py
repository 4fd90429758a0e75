"""A request's fields, from JSON or a form, read without touching the disk."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from ..documents.files import MB
from ..errors import InputError
from .schemas import MOST_TEXTS

MOST_FIELDS = MOST_TEXTS + 20
SILENT_SECONDS = 30  # after which a sender loses its place

Fields = TypeVar("Fields", bound=BaseModel)


class _InMemory(MultiPartParser):
    spool_max_size = 0  # never moved to a temporary file


async def read_fields(request: Request, max_megabytes: int) -> dict[str, Any]:
    """An upload gives `file` and `file_name`."""
    kind, blocks = request.headers.get("content-type", "").lower(), _blocks(request, max_megabytes)
    try:
        if kind.startswith("multipart/form-data"):
            parser = _InMemory(
                request.headers, blocks, max_files=1, max_fields=MOST_FIELDS, max_part_size=max_megabytes * MB
            )
            fields = _form((await parser.parse()).multi_items())
        else:
            body = b"".join([block async for block in blocks]).removeprefix("\ufeff".encode())
            # curl calls everything a form.
            if "json" in kind or body.lstrip().startswith(b"{"):
                fields = from_json(body)
            else:
                fields = _form(parse_qsl(body.decode(), True, errors="strict", max_num_fields=MOST_FIELDS))
    except UnicodeDecodeError:
        raise InputError("The request is not in UTF-8.") from None
    except (MultiPartException, ValueError) as error:
        raise InputError(f"The request is not valid JSON or form data: {str(error).rstrip('.')}.") from None
    if not isinstance(fields, dict):
        raise InputError("The request must be a JSON object.")
    return _form(request.query_params.multi_items()) | fields


def checked(fields: dict[str, Any], schema: type[Fields]) -> Fields:
    """A field that is null counts as left out."""
    try:
        return schema.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        causes: dict[str, list[str]] = {}
        for each in error.errors()[:5]:
            path = [part for part in each["loc"] if isinstance(part, str) and part != "str" and "[" not in part]
            causes.setdefault(".".join(path), []).append(each["msg"])
        raise InputError(
            " ".join(f"{name}: {', or '.join(dict.fromkeys(own))}." for name, own in causes.items())
        ) from None


async def _blocks(request: Request, max_megabytes: int) -> AsyncGenerator[bytes, None]:
    too_large = HTTPException(413, f"The request is larger than the limit of {max_megabytes} MB.")
    if int(request.headers.get("content-length", 0)) > max_megabytes * MB:
        raise too_large
    size, stream = 0, request.stream()
    try:
        while block := await asyncio.wait_for(anext(stream, b""), SILENT_SECONDS):
            if (size := size + len(block)) > max_megabytes * MB:
                raise too_large
            yield block
    except TimeoutError:
        raise HTTPException(408, f"Nothing of the request came for {SILENT_SECONDS} seconds.") from None


def _form(items: Iterable[tuple[str, str | UploadFile]]) -> dict[str, Any]:
    """A repeated `q`, or `q[]`, is a list."""
    fields: dict[str, Any] = {}
    texts, is_list = [], False
    for name, value in items:
        if isinstance(value, UploadFile):
            with value.file as file:
                fields |= {name: file.read(), "file_name": value.filename}
        elif name in ("q", "q[]"):
            texts.append(value)
            is_list = name == "q[]" or len(texts) > 1
        else:
            fields[name] = value
    return fields | ({"q": texts if is_list else texts[0]} if texts else {})
