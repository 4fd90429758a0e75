"""The recipe of a language model. docs/language-models.md describes each key."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationInfo, model_validator

from ..training.recipe import RECIPE_FORMAT_VERSION, CardSection, Folder, InputPath, LanguageCode, Recipe, Section
from .text import Unit, split_part

ARCHITECTURE = "highway_lm"


def _text_path(name: str, info: ValidationInfo) -> str:
    file, part = split_part(name)
    found = TypeAdapter(InputPath).validate_python(file, context=info.context)
    return f"{found}:{part}" if part else found


class TextSection(Section):
    path: Annotated[str, AfterValidator(_text_path)]
    encoding: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _from_path(cls, data: Any, handler: Any) -> Any:
        return handler({"path": data} if isinstance(data, str) else data)

    @property
    def name(self) -> str:
        return "/".join(Path(self.path).parts[1:][-2:])


Texts = Annotated[list[TextSection], BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given)]


class TextsSection(Section):
    unit: Unit
    train: Texts = Field(min_length=1)
    validation: Texts = Field(default_factory=list)


class LanguageModelSection(Section):
    architecture: Literal["highway_lm"]
    vocab_size: int | None = Field(default=None, ge=3)
    attention: Literal["sdpa", "eager"] = "sdpa"
    config: dict[str, Any] = Field(default_factory=dict)
    inference_config: dict[str, Any] = Field(default_factory=dict)


class LanguageModelRecipe(Section):
    RECORD_HEADER: ClassVar[str] = Recipe.RECORD_HEADER

    format_version: int = Field(default=RECIPE_FORMAT_VERSION, le=RECIPE_FORMAT_VERSION)
    output_dir: Folder
    resume: bool = False
    overwrite: bool = False
    seed: int = Field(default=42, ge=0)
    language: LanguageCode | None = None
    model: LanguageModelSection
    data: TextsSection
    training: dict[str, Any] = Field(default_factory=dict)
    card: CardSection = CardSection()

    @model_validator(mode="after")
    def _bytes_are_fixed(self) -> Self:
        if self.data.unit == "byte" and self.model.vocab_size:
            raise ValueError("a byte-level model has all 256 bytes, so it takes no model.vocab_size")
        return self

    def as_recipe(self) -> Recipe:
        """For the code that reads only what the two kinds of recipe share."""
        return cast(Recipe, self)

    def to_yaml(self) -> str:
        return Recipe.to_yaml(self.as_recipe())
