"""The recipe: a YAML file that says what to train, on what, and how. docs/training.md describes each key."""

import difflib
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BaseModel, Field, ValidationError, ValidationInfo, model_validator

from ..corpora.readers import Corpus
from ..documents.encodings import decode
from ..errors import InputError

RECIPE_FORMAT_VERSION = 1


def refuse_unknown_keys(given: Collection[Any], known: Collection[str], where: str = "") -> None:
    for key in given:
        if key not in known:
            close = difflib.get_close_matches(str(key), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "docs/training.md lists the keys."
            raise InputError(f"{where}unknown key {key!r}. {hint}")


def _input_path(path: Path, info: ValidationInfo) -> Path:
    text = os.path.expandvars(path)
    if unset := re.search(r"\$\{?(\w+)", text):
        raise ValueError(f"the environment variable {unset[1]} is not set")
    # A relative path is looked for beside the recipe, then in the working folder.
    expanded = Path(text).expanduser()
    candidates = [(info.context or {}).get("folder", Path()) / expanded, expanded]
    if found := next((candidate for candidate in candidates if candidate.exists()), None):
        return found
    raise ValueError(f"there is no file {expanded}")


InputPath = Annotated[Path, AfterValidator(_input_path)]


class Section(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            refuse_unknown_keys(data, cls.model_fields)
        return data


class CorpusSection(Section):
    path: InputPath
    reference: InputPath | None = None
    fraction: float = Field(default=1.0, gt=0, le=1)
    repeat: int = Field(default=1, ge=1)
    target_context: Literal["drafts", "references"] | None = None
    distractors: bool = False
    weight: float = Field(default=1.0, ge=0)
    contrast_weight: float | None = Field(default=None, ge=0)

    @model_validator(mode="wrap")
    @classmethod
    def _from_path(cls, data: Any, handler: Any) -> Any:
        return handler({"path": data} if isinstance(data, str) else data)


class DataSection(Section):
    train: list[CorpusSection] = Field(min_length=1)
    validation: list[CorpusSection] = []
    target_context: Literal["drafts", "references"] = "drafts"
    max_sentence_tokens: int = Field(default=256, ge=2)
    cache_dir: Path | None = None


class ModelSection(Section):
    architecture: Literal["transformer", "multihop"] = "transformer"
    backbone: str | None = None
    preset: Literal["tiny", "base", "big"] = "base"
    vocab_size: int = Field(default=8000, ge=300)
    freeze_backbone: bool | None = None
    attention: Literal["sdpa", "eager"] = "sdpa"
    config: dict[str, Any] = {}


class DraftSection(Section):
    num_beams: int = Field(default=4, ge=1)
    batch_size: int = Field(default=32, ge=1)
    precision: Literal["fp32", "bf16"] = "fp32"


class Recipe(Section):
    format_version: int = Field(default=RECIPE_FORMAT_VERSION, le=RECIPE_FORMAT_VERSION)
    output_dir: Path
    resume: bool = False
    seed: int = Field(default=42, ge=0)
    source_lang: str = "en"
    target_lang: str
    model: ModelSection = ModelSection()
    data: DataSection
    drafts: DraftSection = DraftSection()
    training: dict[str, Any] = {}

    @model_validator(mode="after")
    def _multihop_has_a_drafter(self) -> Self:
        if self.model.architecture == "multihop" and self.model.backbone is None:
            raise ValueError("a multi-hop model needs model.backbone, the sentence-level model that writes its drafts")
        return self

    def corpus(self, section: CorpusSection) -> Corpus:
        return Corpus(section.path, self.source_lang, self.target_lang, section.reference)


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


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """Read a recipe, apply `dotted.key=value` overrides, and check it."""
    try:
        settings = yaml.load(decode(path.read_bytes(), str(path)).text, _Loader)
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
    try:
        return Recipe.model_validate(settings, context={"folder": path.parent})
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join([str(path), ": " * bool(first["loc"]), ".".join(map(str, first["loc"]))])
        raise InputError(f"{where}: {first['msg'].removeprefix('Value error, ')}") from None


def _apply(settings: Any, override: str) -> None:
    key, equals, value = override.partition("=")
    if not key or not equals:
        raise InputError(f"{override!r} is not an override. Write it as dotted.key=value.")
    *parents, last = key.split(".")
    try:
        for name in parents:
            settings = settings[int(name)] if isinstance(settings, list) else settings.setdefault(name, {})
        # A folder named 2024 is still a folder.
        parsed = value if last.endswith("_dir") else yaml.load(value, _Loader)
        settings[int(last) if isinstance(settings, list) else last] = parsed
    except (AttributeError, IndexError, TypeError, ValueError, yaml.YAMLError):
        raise InputError(f"Cannot apply the override {override!r}: the recipe has no such place or value.") from None
