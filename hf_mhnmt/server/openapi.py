"""The table of calls, and its description in OpenAPI."""

from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from .. import __version__
from . import schemas
from .api import Api

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
ERRORS = {
    "400": "The request cannot be translated.",
    "403": "The key is missing or wrong, or the request comes from another web site.",
    "413": "The request is past a size limit.",
    "429": "Too many requests are waiting.",
    "503": "The server is stopping.",
}


class Call(NamedTuple):
    method: str
    path: str
    name: str  # of the method of `Api`
    answer: type[BaseModel] | None
    is_list: bool = False
    fields: type[BaseModel] | None = None
    bodies: tuple[str, ...] = (JSON, FORM, MULTIPART)


CALLS = (
    Call("POST", "/translate", "translate", schemas.TextAnswer, False, schemas.TextRequest),
    Call("POST", "/translate_file", "translate_file", schemas.FileAnswer, False, schemas.FileRequest, (MULTIPART,)),
    Call("GET", "/download_file/{token}", "download", None),
    Call("POST", "/detect", "detect", schemas.Detection, True, schemas.DetectRequest),
    Call("GET", "/languages", "languages", schemas.Language, True),
    Call("POST", "/", "inference", schemas.InferenceAnswer, True, schemas.InferenceRequest, (JSON,)),
    Call("GET", "/health", "health", schemas.Health),
)


def description() -> dict[str, Any]:
    models = {model for call in CALLS for model in (call.fields, call.answer, schemas.Error) if model}
    _, found = models_json_schema([(model, "validation") for model in models], ref_template=_PLACE + "{model}")
    return {
        "openapi": "3.1.0",
        "info": {"title": "mhnmt", "version": __version__},
        "paths": {call.path: {call.method.lower(): _operation(call)} for call in CALLS},
        "components": {"schemas": found["$defs"]},
    }


_PLACE = "#/components/schemas/"


def _content(model: type[BaseModel], kinds: tuple[str, ...] = (JSON,), is_list: bool = False) -> dict[str, Any]:
    schema = {"$ref": _PLACE + model.__name__}
    return {kind: {"schema": {"type": "array", "items": schema} if is_list else schema} for kind in kinds}


def _operation(call: Call) -> dict[str, Any]:
    content = _content(call.answer, is_list=call.is_list) if call.answer else {"application/octet-stream": {}}
    responses = {"200": {"description": "The answer.", "content": content}}
    operation = {"operationId": call.name, "summary": getattr(Api, call.name).__doc__, "responses": responses}
    if call.fields:
        operation["requestBody"] = {"required": True, "content": _content(call.fields, call.bodies)}
        responses |= {code: {"description": text, "content": _content(schemas.Error)} for code, text in ERRORS.items()}
    if "{token}" in call.path:
        operation["parameters"] = [{"name": "token", "in": "path", "required": True, "schema": {"type": "string"}}]
    return operation
