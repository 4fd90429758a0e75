"""All that a caller can ask of one translation."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Options:
    """
    Attributes:
        src_lang, tgt_lang: Default to the model's own languages.
        prefix: Replaces the model's own text before each sentence.
        context: False gives the drafts.
        guidance: The weight of what the model says of a sentence joined to earlier ones. 0 turns that off.
        batch_size: The most sentences in a batch.
        return_tensors: Also give the token ids.
        stop_sequence, clean_up_tokenization_spaces: As in transformers 4.
        split_sentences: False takes each string as one sentence.
        streamer: Is given the final translation, once it is settled.
        generation: Options of `generate()`. The search has 4 beams unless the model's own config has more than 1.

    The rest need the package. The code that a checkpoint carries refuses a format and a glossary.
        format: Of each string, or of a file whatever its extension.
        glossary: A CSV or TSV file, or a mapping from each term to its translation, or to None to keep it.
        memory: A corpus of approved translations, in any format that training takes.
        formality: `formal` or `informal` address, or `auto`, which keeps the form that suits each document.
        encoding: Of files that have no byte-order mark.
        approximate: Drop hopeless beams, and search a draft again only from where context disputes it. The default is
            to do so in int8.
        retries: Try a sentence that fails a check in other ways.
        return_sentences: Also give each sentence with its draft, confidence and warnings.
    """

    src_lang: str | None = None
    tgt_lang: str | None = None
    prefix: str | None = None
    context: bool = True
    guidance: float | None = None
    batch_size: int | None = None
    return_tensors: bool = False
    stop_sequence: str | None = None
    clean_up_tokenization_spaces: bool = False
    split_sentences: bool = True
    streamer: Any = None
    generation: Mapping[str, Any] = field(default_factory=dict)

    format: str | None = None
    glossary: Any = None
    memory: Any = None
    formality: str = "auto"
    encoding: str | None = None
    approximate: bool | None = None
    retries: bool = True
    return_sentences: bool = False

    def __post_init__(self) -> None:
        if self.batch_size is not None and self.batch_size < 1:
            raise ValueError(f"batch_size must be 1 or more, not {self.batch_size}.")
        if self.formality not in ("auto", "formal", "informal"):
            raise ValueError(f"formality must be auto, formal or informal, not {self.formality!r}.")
        if self.guidance is not None and not 0 <= self.guidance < math.inf:
            raise ValueError(f"guidance must be 0 or more, not {self.guidance}.")

    def updated(self, **keywords: Any) -> Self:
        """With a call's keywords. None changes nothing, and a name that is no field is an option of `generate()`."""
        given = {name: value for name, value in keywords.items() if value is not None}
        own = {each.name: given.pop(each.name) for each in dataclasses.fields(self) if each.name in given}
        own["generation"] = {**self.generation, **own.get("generation", {}), **given}
        return dataclasses.replace(self, **own)
