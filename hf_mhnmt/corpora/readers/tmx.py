"""Translation memories in TMX."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from ...documents.headers import is_document_heading
from ...errors import InputError
from ...languages import find_language
from ..records import Pair, Row
from .lines import line_error, open_bytes

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = ("bpt", "ept", "it", "ph", "ut")  # inline elements that hold markup, not text


def tmx_rows(path: Path, languages: tuple[str, str]) -> Iterator[Row]:
    """A unit's `<prop type="x-document">` or `x-doc-id` names its document."""
    seen: set[str] = set()
    with open_bytes(path) as stream:
        try:
            for _, unit in etree.iterparse(stream, tag="{*}tu", resolve_entities=False, no_network=True):
                texts = {v.get(_XML_LANG) or v.get("lang", ""): _segment(path, v) for v in unit.iterfind("{*}tuv")}
                seen.update(texts)
                notes = {prop.get("type", "").removeprefix("x-"): prop.text for prop in unit.iterfind("{*}prop")}
                pair = Pair(*(texts.get(find_language(language, texts), "") for language in languages))
                document = next((text for kind, text in notes.items() if is_document_heading(kind)), None)
                yield Row(unit.sourceline, document, pair)
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise line_error(path, error.lineno or 1, f"this is not well-formed XML: {error.msg}") from None
    if seen and not all(find_language(language, seen) for language in languages):
        raise InputError(f"{path} has the languages {', '.join(sorted(seen))}, not {' and '.join(languages)}.")


def _segment(path: Path, variant: Any) -> str:
    for entity in variant.iter(etree.Entity):
        raise line_error(path, variant.sourceline, f"{entity.text} is an entity of the file's own, which is not read")
    etree.strip_elements(variant, *(f"{{*}}{name}" for name in _NATIVE_CODE), with_tail=False)
    return " ".join("".join(text for segment in variant.iterfind("{*}seg") for text in segment.itertext()).split())
