"""Keep the folders of the machine that made a model, which often name its user, out of what is shared."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

_PATH_KEY = re.compile(r"(.*_)?(path|file|dir|spm|checkpoint)|reference|document_ids|parses|parser|word_vectors")
_ROOTED = re.compile(r"(~[\w.-]*|\.\.?|[A-Za-z]:)[/\\].|[/\\]{1,2}[^/\\]+[/\\].")
_DATA_SET_PREFIX = "hf:"
_FOLDERS_OF_HOMES = ("home", "users")


def is_local(name: str) -> bool:
    """Whether `name` is a path, of any system, and not the name of a Hub repository."""
    return not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) or Path(name).exists()


def file_name(path: str) -> str:
    """The last part of a path, unless that is a user's name. The name of a data set on the Hub stays whole."""
    if path.startswith(_DATA_SET_PREFIX):
        source = path.removeprefix(_DATA_SET_PREFIX)
        is_folder = _ROOTED.match(source) or is_local(source.partition(":")[0])
        return _DATA_SET_PREFIX + file_name(source) if is_folder else path
    parsed = PureWindowsPath(path)  # which splits at either kind of slash
    is_named_after_user = parsed.parent.name.lower() in _FOLDERS_OF_HOMES and not parsed.suffix
    return "home" if is_named_after_user or Path(path) == Path.home() else parsed.name or path


def without_paths(settings: Any, key: str = "") -> Any:
    """A config or a recipe in which each path is cut to its last part."""
    if isinstance(settings, dict):
        return {name: without_paths(value, str(name)) for name, value in settings.items()}
    if isinstance(settings, list):
        return [without_paths(value, key) for value in settings]
    if not isinstance(settings, str) or key == "limits" or "token" in key.split("_")[-1]:
        return settings
    is_path = _PATH_KEY.fullmatch(key) or _ROOTED.match(settings) or (key == "backbone" and is_local(settings))
    return file_name(settings) if is_path else settings
