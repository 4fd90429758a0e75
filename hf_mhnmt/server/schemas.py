"""The fields of requests and answers. Their descriptions make the OpenAPI page."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import from_json

MOST_TEXTS = 1000
MOST_ALTERNATIVES = 3

_FromForm = BeforeValidator(lambda value: from_json(value) if isinstance(value, str) else value)
Code = Annotated[str, Field(min_length=1, max_length=35)]
Texts = str | Annotated[list[str], Field(max_length=MOST_TEXTS)]


class Keyed(BaseModel):
    api_key: str | None = Field(
        default=None, description="If the server has a key. `Authorization: Bearer KEY` does as well."
    )


class Wishes(BaseModel):
    """The options that this server adds."""

    formality: Literal["auto", "formal", "informal"] | None = Field(
        default=None, description="The form of address, in German and French. `auto` keeps one form for each text."
    )
    context: bool | None = Field(default=None, description="`false` takes every sentence on its own.")
    glossary: Annotated[dict[str, str | None] | None, _FromForm] = Field(
        default=None,
        description="Each term with its translation, or with `null` to keep it. In a form, give it as JSON.",
    )
    memory: Annotated[dict[str, str] | None, _FromForm] = Field(
        default=None, description="Sentences with their approved translations. In a form, give it as JSON."
    )

    def keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Wishes.model_fields}

    def characters(self) -> int:
        tables = self.glossary or {}, self.memory or {}
        return sum(1 + len(source) + len(target or "") for table in tables for source, target in table.items())


class _Languages(BaseModel):
    source: Code = Field(default="auto", description="A language code, or `auto` to detect it.")
    target: Code = Field(description="A language code. It may have a region, as `de-CH` does.")


class Asked(Wishes, Keyed, _Languages):
    sentences: bool = Field(
        default=False, description="Also give each sentence with its draft, confidence and warnings."
    )
    progress: bool = Field(
        default=False,
        description='Answer in JSON Lines: `{"progress": 0.4}` now and then, and last the answer or an error.',
    )


class _Text(BaseModel):
    q: Texts = Field(description="A text, or a list of texts. Each is a document, and gets no context from another.")


class TextRequest(Asked, _Text):
    format: Literal["text", "html", "markdown"] = Field(default="text", description="The markup of `q`, which is kept.")
    alternatives: int = Field(
        default=0,
        ge=0,
        description=f"Also give up to so many other translations, unchecked, and {MOST_ALTERNATIVES} at most.",
    )


class _File(BaseModel):
    file: bytes = Field(description="The file. The extension of its name tells its format.")


class FileRequest(Asked, _File):
    format: str | None = Field(default=None, description="The file's format, if its name does not tell it.")
    encoding: str | None = Field(default=None, description="The file's encoding, if it is not to be detected.")
    any_language: bool = Field(
        default=False, description="Take the file even if it seems not to be in the source language."
    )


class DetectRequest(Keyed):
    q: str = Field(description="A text.")


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")

    num_beams: int | None = Field(default=None, ge=1, le=8, description="The beam size.")


class InferenceParameters(Wishes):
    src_lang: Code | None = Field(default=None, description="The default is the server's first source language.")
    tgt_lang: Code | None = Field(default=None, description="The default is the server's first target language.")
    clean_up_tokenization_spaces: bool | None = Field(default=None, description="Take out spaces before punctuation.")
    generate_parameters: Search = Field(default=Search(), description="Options of the search.")


class InferenceRequest(Keyed):
    inputs: Texts = Field(description="A text, or a list of texts. None is ever truncated.")
    parameters: InferenceParameters = Field(default=InferenceParameters(), description="The languages and options.")


class Detection(BaseModel):
    language: str = Field(description="A language code.")
    confidence: float = Field(description="The percentage of the text in that language, or 0 if it cannot be told.")


class Language(BaseModel):
    code: str = Field(description="A language code.")
    name: str = Field(description="Its English name.")
    targets: list[str] = Field(description="The languages into which it is translated.")


class Sentence(BaseModel):
    source: str = Field(description="The sentence, without markup.")
    draft: str = Field(description="Its translation without context.")
    translation: str = Field(description="The translation that was delivered.")
    confidence: float = Field(description="From 0 to 1, an estimate of the chance that the meaning is right.")
    doubtful: bool = Field(description="Whether the confidence is low.")
    warnings: list[str] = Field(description="What the checks found.")
    removed: list[tuple[int, int]] = Field(description="Start and end of each word that context took out of the draft.")
    added: list[tuple[int, int]] = Field(description="Start and end of each word that it put into the translation.")


class TextAnswer(BaseModel):
    """If `q` is a list, each field is a list with an entry for each text."""

    translatedText: str | list[str] = Field(description="The translation.")
    detectedLanguage: Detection | list[Detection] | None = Field(default=None, description="If `source` is `auto`.")
    alternatives: list[str] | list[list[str]] | None = Field(default=None, description="If they were asked for.")
    sentences: list[Sentence] | list[list[Sentence]] | None = Field(default=None, description="If they were asked for.")
    warnings: list[str] | list[list[str]] | None = Field(default=None, description="If a check found a fault.")


class FileAnswer(BaseModel):
    translatedFileUrl: str = Field(description="Where to get the translation in the next ten minutes.")
    detectedLanguage: Detection | None = Field(default=None, description="If `source` is `auto`.")
    sentences: list[Sentence] | None = Field(default=None, description="If they were asked for.")
    warnings: list[str] | None = Field(default=None, description="If a check found a fault.")


class InferenceAnswer(BaseModel):
    translation_text: str = Field(description="The translation.")


class Health(BaseModel):
    status: Literal["ok"] = Field(description="A server that is stopping answers with status 503 instead.")


class Error(BaseModel):
    error: str = Field(description="The cause.")
