"""Formats that we cannot write back whole. This only names them, so that a refusal can say what it refuses."""

import re
from pathlib import Path

OLD_WORD = "Word 97 to 2003"
_EXTENSIONS = {
    "JSON": "json json5 jsonc geojson",
    "JSON Lines": "jsonl ndjson",
    "YAML": "yaml yml",
    "TOML": "toml",
    "XML": "xml resx plist svg rss tmx",
    "Trados XLIFF": "sdlxliff",
    "CSV": "csv",
    "TSV": "tsv",
    "Parquet": "parquet",
    "Java properties": "properties",
    "INI": "ini cfg conf",
    "Apple strings": "strings stringsdict xcstrings",
    "Fluent": "ftl",
    "SubStation Alpha": "ass ssa",
    "TTML": "ttml dfxp",
    "reStructuredText": "rst",
    "AsciiDoc": "adoc asciidoc",
    "LaTeX": "tex",
    "RTF": "rtf",
    "PDF": "pdf",
    "EPUB": "epub",
    OLD_WORD: "doc",
    "Excel": "xls xlsx",
    "PowerPoint": "ppt pptx",
    "OpenDocument": "odt ods odp",
    "Jupyter notebook": "ipynb",
    "source code": "c cpp css go h java js jsx php py rb rs sh sql ts tsx",
}
DATA_SETS = ("JSON Lines", "CSV", "TSV", "Parquet")  # a column of these can be translated
_BY_EXTENSION = {f".{extension}": name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()}
_BUILD_FILE = re.compile(r"(?i)(?:gnu)?makefile|(?:docker|gem|jenkins|proc|rake)file|(?:cmakelists|requirements)\.txt")
# How a format begins, for input that has no extension to go by.
_BEGINNINGS = {
    "JSON": re.compile(r'\s*(?:\[\s*)*\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^"\n]*"\s*,\s*"'),
    "XML": re.compile(r"\s*<\?xml\s"),
    "YAML": re.compile(r"%YAML "),
    "RTF": re.compile(r"\{\\rtf"),
    "SubStation Alpha": re.compile(r"\s*\[Script Info\]"),
    "source code": re.compile(r"#! ?/"),
}


def foreign_format_of(path: Path) -> str | None:
    if path.name.startswith("~$"):
        return "Word's lock file"
    return "build script" if _BUILD_FILE.fullmatch(path.name) else _BY_EXTENSION.get(path.suffix.lower())


def data_set_format_of(path: Path) -> str | None:
    """It may be gzipped."""
    kind = _BY_EXTENSION.get(Path(path.name.lower().removesuffix(".gz")).suffix)
    return kind if kind in DATA_SETS else None


def foreign_format_in(text: str) -> str | None:
    return next((name for name, beginning in _BEGINNINGS.items() if beginning.match(text[:4096])), None)
