"""Read a recipe from YAML and the command line."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import glom
import yaml
from pydantic import ValidationError

from ..documents.encodings import decode
from ..errors import InputError
from ..models.architectures import LANGUAGE_MODELS
from .recipe import AdaptationRecipe, LanguageModelRecipe, TranslationRecipe

SHIPPED = {Path("adapt"): Path(__file__).parent / "adaptation" / "adapt.yaml"}


class _Loader(yaml.SafeLoader):
    """YAML 1.2's scalars: `no` is Norwegian rather than false, and `3e-4` is a number rather than a string."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith(":bool")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"(?i)^(true|false)$"), list("tTfF"))
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> TranslationRecipe | LanguageModelRecipe:
    """Read a recipe, apply `dotted.key=value` overrides, and check it. `adapt` names the one that ships."""
    file = path if path.is_file() else SHIPPED.get(path, path)
    try:
        settings = yaml.load(decode(file.read_bytes(), str(path)).text, _Loader)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{where}: this is not valid YAML: {getattr(error, 'problem', error)}.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} is not a recipe: it has no `key: value` lines.")
    for override in overrides:
        _apply(settings, override)
    model = settings.get("model")
    is_language_model = isinstance(model, dict) and str(model.get("architecture")) in LANGUAGE_MODELS
    translation = AdaptationRecipe if "adapt" in settings else TranslationRecipe
    try:
        kind = LanguageModelRecipe if is_language_model else translation
        return kind.model_validate(settings, context={"folder": path.parent})
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join([str(path), ": " * bool(first["loc"]), ".".join(map(str, first["loc"]))])
        raise InputError(f"{where}: {first['msg'].removeprefix('Value error, ')}") from None


def _apply(settings: Any, override: str) -> None:
    key, equals, value = override.partition("=")
    if not key or not equals:
        raise InputError(f"{override!r} is not an override. Write it as dotted.key=value.")
    try:
        parsed = value if key.endswith("_dir") else yaml.load(value, _Loader)  # a folder named 2024 is still a folder
        glom.assign(settings, key, glom.Val(parsed), missing=dict)
    except (glom.GlomError, ValueError, yaml.YAMLError):
        raise InputError(f"Cannot apply the override {override!r}: the recipe has no such place or value.") from None
