"""Write the code that opens a checkpoint without the package.

transformers follows only imports of the form `from .name import x`. So the modules that a model needs are written
side by side, and those of a shared folder are joined into one file that has the folder's name.
"""

import ast
import base64
import inspect
import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

from ..models.checkpoint import HEADS, family_of
from ..models.seq2seq import Seq2SeqModel
from ..prose.tables.spelling_tables import TABLES

PACKAGE = Path(__file__).parent.parent
JOINED_FOLDERS = ("layers", "portable", "prose")
_RELATIVE_IMPORT = re.compile(r"(?m)^( *from )(\.+)([\w.]+)(?= import)")
_CARRIED_TABLES = '''"""Letter counts as compressed JSON. hf_mhnmt's docs/letters.md has their sources and terms."""

import base64


def spelling_table(language):
    return base64.b64decode(_TABLES[language]) if language in _TABLES else None


_TABLES = {
ENTRIES
}
'''


def describe_code(model: Any) -> None:
    """Say in the config where each Auto class, and the pipeline, will find its code."""
    config, model_class = model.config, _own_class(model)
    auto_class, head = HEADS[config.is_encoder_decoder]
    config.auto_map = {
        "AutoConfig": _reference(model_class.config_class),
        "AutoModel": _reference(model_class, f"{family_of(model_class)}Model"),
        auto_class: _reference(model_class, family_of(model_class) + head),
    }
    if not config.is_encoder_decoder:  # transformers has its own pipeline for text generation
        return
    tasks = ["translation"]
    if config.source_lang and config.target_lang:
        tasks.append(f"translation_{config.source_lang}_to_{config.target_lang}")
    entry = {"impl": _reference(Seq2SeqModel.pipeline_class), "pt": [auto_class]}
    config.custom_pipelines = dict.fromkeys(tasks, entry)


def write_code(model: Any, folder: Path) -> set[Path]:
    """Returns the files that it wrote."""
    files = {folder / f"{name}.py": source for name, source in _sources(_own_class(model)).items()}
    for path, source in files.items():
        path.write_text(source, encoding="utf-8")
    return set(files)


def saved_code(folder: Path) -> set[Path]:
    """The files of code that a save has left in `folder`. The user's own are not among them."""
    try:
        module = json.loads((folder / "config.json").read_bytes())["auto_map"]["AutoModel"].partition(".")[0]
        if module not in (path.stem for path in PACKAGE.glob("models/*/modeling_*.py")):
            return set()
        paths = map(Path, [folder / f"{module}.py", *get_relative_import_files(folder / f"{module}.py")])
        return {path for path in paths if path.parent == folder}
    except (OSError, ValueError, LookupError, TypeError):
        return set()


def _own_class(model: Any) -> Any:
    """The model's class or, if that is a user's, the one of ours that it extends."""
    return next(cls for cls in type(model).__mro__ if cls.__module__.startswith(f"{PACKAGE.name}.models."))


def _reference(cls: type, name: str | None = None) -> str:
    return f"{_written_name(Path(inspect.getfile(cls)))}.{name or cls.__name__}"


def _written_name(module: Path) -> str:
    return module.parent.name if module.parent.name in JOINED_FOLDERS else module.stem


@cache
def _sources(model_class: type) -> dict[str, str]:
    """The text of each file, by its name."""
    parts: dict[str, list[str]] = defaultdict(list)
    seen: set[Path] = set()

    def visit(module: Path) -> None:
        def flatten(found: re.Match[str]) -> str:
            start, dots, name = found.groups()
            imported = module.parents[len(dots) - 1].joinpath(*name.split(".")).with_suffix(".py")
            if imported not in seen:
                visit(imported)
            return f"{start}.{_written_name(imported)}"

        seen.add(module)
        source = _RELATIVE_IMPORT.sub(flatten, module.read_text(encoding="utf-8"))
        parts[_written_name(module)].append(source)  # after all that it imports

    visit(Path(inspect.getfile(model_class)))
    if "spelling_tables" in parts:
        parts["spelling_tables"] = [_tables_as_code()]
    return {name: _joined(name, found) if name in JOINED_FOLDERS else "".join(found) for name, found in parts.items()}


def _tables_as_code() -> str:
    """Code is all that transformers fetches and saves with a model."""
    paths = sorted(TABLES.glob("*.json.xz"))
    entries = (f'    "{path.name.split(".")[0]}": "{base64.b64encode(path.read_bytes()).decode()}",' for path in paths)
    return _CARRIED_TABLES.replace("ENTRIES", "\n".join(entries))


def _joined(name: str, sources: list[str]) -> str:
    """One module with all their imports at its top. Each one's docstring becomes a heading."""
    imports: set[str] = set()
    taken: dict[str, set[str]] = defaultdict(set)
    sections = []
    for source in sources:
        tree = ast.parse(source)
        start = next(node for node in tree.body if not isinstance(node, ast.Expr | ast.Import | ast.ImportFrom))
        top = tree.body[: tree.body.index(start)]
        for node in top:
            if isinstance(node, ast.Import):
                imports.add(ast.unparse(node))
            elif isinstance(node, ast.ImportFrom) and (node.level, node.module) != (1, name):
                taken["." * node.level + str(node.module)].update(map(ast.unparse, node.names))
        heading = [f"# {line}".rstrip() for line in (ast.get_docstring(tree) or "").split("\n")]
        sections.append("\n".join([*heading, *source.split("\n")[top[-1].end_lineno :]]))
    docstring = f'"""The modules of {PACKAGE.name}.{name} that this model needs, joined into one file."""'
    from_imports = [f"from {origin} import {', '.join(sorted(taken[origin]))}" for origin in sorted(taken)]
    header = "\n".join([docstring, "", *sorted(imports), *from_imports, ""])
    return "\n\n".join([header, *sections])
