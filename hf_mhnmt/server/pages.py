"""The page for translating, and the one that describes the API. Neither loads anything from elsewhere."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from .directions import Directions
from .openapi import ERRORS, description
from .settings import Settings


def page_routes(directions: Directions, settings: Settings) -> list[BaseRoute]:
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    markdown = MarkdownIt("js-default")
    templates.filters |= {"prose": lambda text: Markup(markdown.renderInline(text)), "type": _type}
    languages, api = directions.languages(), description()
    home = templates.get_template("home.html").render(
        sources=[each for each in languages if each.targets],
        targets=[each for each in languages if any(each.code in other.targets for other in languages)],
        settings=settings,
    )
    docs = templates.get_template("docs.html").render(api=api, errors=ERRORS, settings=settings)
    return [
        _fixed("/", HTMLResponse(home)),
        _fixed("/docs", HTMLResponse(docs)),
        _fixed("/openapi.json", JSONResponse(api)),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]


def _fixed(path: str, response: Response) -> Route:
    return Route(path, lambda request: Response(response.body, media_type=response.media_type))


def _type(schema: dict[str, Any]) -> Markup:
    """A JSON Schema in a few words."""
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if choices := schema.get("anyOf") or schema.get("allOf"):
        return Markup(" or ").join(_type(each) for each in choices if each.get("type") != "null")
    if "items" in schema:
        return Markup("list of {}").format(_type(schema["items"]))
    if "enum" in schema:
        return Markup(", ").join(Markup("<code>{}</code>").format(each) for each in schema["enum"])
    return Markup("{}").format("file" if schema.get("format") == "binary" else schema["type"])
