"""The recipe: a YAML file that says what to train, on what, and how. docs/training.md describes each key."""

import dataclasses
import difflib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from huggingface_hub.errors import StrictDataclassError
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationInfo, model_validator

from ..bundled import model_location
from ..corpora.readers.objects import HUB_PREFIX
from ..corpora.running_text.reading import Unit, split_part
from ..errors import InputError
from ..languages import base_language
from ..layers.configuration import TransformerConfig
from ..models.architectures import ARCHITECTURES, LANGUAGE_MODELS

RECIPE_FORMAT_VERSION = 1
RECORD_HEADER = "# The recipe of the run in this folder, written by mhnmt train.\n"


def field_names(dataclass: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(dataclass)]


def refuse_unknown_keys(given: Collection[Any], known: Collection[str], where: str = "") -> None:
    for key in given:
        if key not in known:
            close = difflib.get_close_matches(str(key), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "docs/training.md lists the keys."
            raise InputError(f"{where}unknown key {key!r}. {hint}")


@contextmanager
def settings_of(section: str) -> Iterator[None]:
    """What a class says against the settings of a section becomes one message that names the section."""
    try:
        yield
    except (ValueError, TypeError, StrictDataclassError) as error:
        raise InputError(f"{section}: {' '.join(str(error).split())}") from None


def _expanded(path: str | Path) -> str:
    text = os.path.expandvars(path)
    if unset := re.search(r"\$\{?(\w+)", text):
        raise ValueError(f"the environment variable {unset[1]} is not set")
    return str(Path(text).expanduser())


def _input_path(path: str, info: ValidationInfo) -> str:
    if path.startswith(HUB_PREFIX):
        return path
    # A relative path is looked for beside the recipe, then in the working folder.
    expanded = Path(_expanded(path))
    candidates = [(info.context or {}).get("folder", Path()) / expanded, expanded]
    if found := next((candidate for candidate in candidates if candidate.exists()), None):
        return str(found.resolve())
    raise ValueError(f"there is no file {expanded}")


def _text_path(name: str, info: ValidationInfo) -> str:
    file, part = split_part(name)
    return f"{_input_path(file, info)}:{part}" if part else _input_path(file, info)


def _language(code: str) -> str:
    base_language(code)
    return code


InputPath = Annotated[str, AfterValidator(_input_path)]
Folder = Annotated[Path, AfterValidator(lambda path: Path(_expanded(path)))]
LanguageCode = Annotated[str, AfterValidator(_language)]


class Section(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            refuse_unknown_keys(data, cls.model_fields)
        return data


class FileSection(Section):
    """A path alone stands for the whole section."""

    @model_validator(mode="wrap")
    @classmethod
    def _from_path(cls, data: Any, handler: Any) -> Any:
        return handler({"path": data} if isinstance(data, str) else data)


class CorpusSection(FileSection):
    path: InputPath
    reference: InputPath | None = None
    document_ids: InputPath | None = None
    encoding: str | None = None
    source_lang: LanguageCode | None = None
    target_lang: LanguageCode | None = None
    fraction: float = Field(default=1.0, gt=0, le=1)
    repeat: int = Field(default=1, ge=1)
    target_context: Literal["drafts", "references"] | None = None
    distractors: bool = False
    weight: float = Field(default=1.0, ge=0)
    contrast_weight: float | None = Field(default=None, ge=0)

    def files(self) -> tuple[str | None, ...]:
        return self.path, self.reference, self.document_ids, self.encoding

    @property
    def name(self) -> str:
        return "/".join(Path(self.path).parts[1:][-2:]) if Path(self.path).is_absolute() else self.path

    @property
    def hub_name(self) -> str | None:
        name = self.path.removeprefix(HUB_PREFIX).split(":")[0]
        return name if self.path.startswith(HUB_PREFIX) and not Path(name).exists() else None


_ONE_OR_A_LIST = BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given)
Corpora = Annotated[list[CorpusSection], _ONE_OR_A_LIST]


class DataSection(Section):
    train: Corpora = Field(min_length=1)
    validation: Corpora = []
    sentence_train: Corpora = []
    parses: Annotated[list[InputPath], _ONE_OR_A_LIST] = []
    target_context: Literal["drafts", "references"] = "drafts"
    sampling_temperature: float = Field(default=1.0, ge=1)
    max_sentence_tokens: int = Field(default=256, ge=2)
    cache_dir: Folder | None = None


class ModelSection(Section):
    architecture: Literal[*ARCHITECTURES] = "transformer"  # type: ignore[valid-type]
    backbone: Annotated[str, AfterValidator(_expanded), AfterValidator(model_location)] | None = None
    preset: Literal["tiny", "base", "big"] = "base"
    vocab_size: int = Field(default=8000, ge=300)
    vocab_sentences: int = Field(default=200_000, gt=100)
    word_vectors: InputPath | None = None
    form: Literal["light", "paper"] | None = None
    context_preset: Literal["ca-transformer", "ca-han", "cadec"] | None = None
    freeze_backbone: bool | None = None
    attention: Literal["sdpa", "eager"] = "sdpa"
    config: dict[str, Any] = {}

    @model_validator(mode="after")
    def _context_keys_need_context(self) -> Self:
        if self.architecture != "multihop" and (self.form or self.context_preset or self.freeze_backbone):
            raise ValueError("form, context_preset and freeze_backbone are for architecture: multihop")
        if self.adds_adapters and not self.backbone:
            raise ValueError("config.adapter_rank needs a backbone to adapt")
        return self

    @property
    def adds_adapters(self) -> bool:
        return bool(self.config.get("adapter_rank"))

    @property
    def has_paper_form(self) -> bool:
        return self.backbone is None if self.form is None else self.form == "paper"

    @property
    def is_frozen(self) -> bool:
        by_default = self.architecture == "multihop" and not self.has_paper_form
        return by_default if self.freeze_backbone is None else self.freeze_backbone


class DraftSection(Section):
    num_beams: int = Field(default=4, ge=1)
    batch_size: int | None = Field(default=None, ge=1)
    precision: Literal["fp32", "bf16", "int8"] = "fp32"


class CardSection(Section):
    name: str | None = None
    license: str | None = None
    limits: list[str] = []


class Recipe(Section):
    """What the recipes of all tasks have. Each adds its languages, its `model` and its `data`."""

    format_version: int = Field(default=RECIPE_FORMAT_VERSION, le=RECIPE_FORMAT_VERSION)
    output_dir: Folder
    resume: bool = False
    overwrite: bool = False
    seed: int = Field(default=42, ge=0)
    training: dict[str, Any] = {}
    card: CardSection = CardSection()

    def to_yaml(self) -> str:
        """What was set. A stopped run is known by this text, so the order of the keys is fixed."""
        last = {"training", "card"}
        settings: dict[str, Any] = {"format_version": self.format_version}
        settings |= self.model_dump(mode="json", exclude={"resume", "overwrite", *last}, exclude_defaults=True)
        settings |= self.model_dump(mode="json", include=last, exclude_defaults=True)
        settings["output_dir"] = str(self.output_dir.resolve())
        return RECORD_HEADER + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


class TranslationRecipe(Recipe):
    source_lang: LanguageCode = "en"
    target_lang: LanguageCode | None = None
    model: ModelSection = ModelSection()
    data: DataSection
    drafts: DraftSection = DraftSection()
    sentence_training: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _sentence_keys_need_a_sentence_stage(self) -> Self:
        if not self._has_sentence_stage() and (self.sentence_training is not None or self.data.sentence_train):
            raise ValueError("only a multi-hop model has sentence_training, and data.sentence_train goes with it")
        return self

    @model_validator(mode="after")
    def _every_corpus_has_a_direction(self) -> Self:
        trained = self.directions()
        for section in self.data.validation:
            for side, language in enumerate(self.direction(section)):
                if language not in {direction[side] for direction in trained}:
                    raise ValueError(f"{section.name} is in {language}, which no training corpus has on that side")
        return self

    @model_validator(mode="after")
    def _graph_keys_need_a_graph_model(self) -> Self:
        model = self.model
        if model.architecture != "graph":
            if model.word_vectors or self.data.parses:
                raise ValueError("model.word_vectors and data.parses are for architecture: graph")
        elif len(self.directions()) > 1:
            raise ValueError("a graph model translates one direction, and the corpora name several")
        elif model.word_vectors and model.backbone:
            raise ValueError("model.word_vectors would replace the embeddings that model.backbone has learnt")
        elif "parses" in model.config:
            raise ValueError("CoNLL-U files go in data.parses, not in model.config")
        return self

    def direction(self, section: CorpusSection) -> tuple[str, str]:
        if not (target := section.target_lang or self.target_lang):
            raise ValueError(f"target_lang is required, for the recipe or for {section.name}")
        return section.source_lang or self.source_lang, target

    def directions(self) -> list[tuple[str, str]]:
        """Those that are trained, in the order of the corpora."""
        return list(dict.fromkeys(map(self.direction, self.data.train + self.data.sentence_train)))

    def _has_sentence_stage(self) -> bool:
        model = self.model
        return model.architecture == "multihop" and (model.backbone is None or self.sentence_training is not None)

    def sentence_stage(self, output_dir: Path) -> Self | None:
        """The recipe of the sentence-level model that a multi-hop model is built on, if that is to be trained too."""
        if not self._has_sentence_stage():
            return None
        config = {name: value for name, value in self.model.config.items() if name in field_names(TransformerConfig)}
        plain: dict[str, Any] = {"architecture": "transformer", "config": config}
        plain |= dict.fromkeys(("form", "context_preset", "freeze_backbone"))
        own = {"distillation": 0.0, "push_to_hub": False}
        changes = {
            "output_dir": output_dir,
            "model": self.model.model_copy(update=plain),
            "data": self.data.model_copy(
                update={"train": self.data.sentence_train or self.data.train, "sentence_train": []}
            ),
            "training": self.training | own | (self.sentence_training or {}),
            "sentence_training": None,
        }
        return self.model_copy(update=changes)


class AdaptSection(Section):
    rank: int = Field(ge=1)
    held_out: int = Field(ge=1)


class AdaptationRecipe(TranslationRecipe):
    """The model keeps its architecture and settings, and only new adapters are trained."""

    adapt: AdaptSection

    @model_validator(mode="after")
    def _the_model_is_only_named(self) -> Self:
        if not self.model.backbone:
            raise ValueError("name the model to adapt, as in model.backbone=bundled:en-de")
        if fixed := sorted(self.model.model_fields_set - {"backbone", "attention"}):
            raise ValueError(f"an adapted model keeps its own settings, so leave model.{fixed[0]} out")
        return self


class TextSection(FileSection):
    path: Annotated[str, AfterValidator(_text_path)]
    encoding: str | None = None


class TextsSection(Section):
    unit: Unit
    train: Annotated[list[TextSection], _ONE_OR_A_LIST] = Field(min_length=1)
    validation: Annotated[list[TextSection], _ONE_OR_A_LIST] = []


class LanguageModelSection(Section):
    architecture: Literal[*LANGUAGE_MODELS]  # type: ignore[valid-type]
    vocab_size: int | None = Field(default=None, ge=3)
    attention: Literal["sdpa", "eager"] = "sdpa"
    config: dict[str, Any] = {}
    inference_config: dict[str, Any] = {}


class LanguageModelRecipe(Recipe):
    """docs/language-models.md describes each key."""

    language: LanguageCode | None = None
    model: LanguageModelSection
    data: TextsSection

    @model_validator(mode="after")
    def _bytes_are_fixed(self) -> Self:
        if self.data.unit == "byte" and self.model.vocab_size:
            raise ValueError("a byte-level model has all 256 bytes, so it takes no model.vocab_size")
        return self
