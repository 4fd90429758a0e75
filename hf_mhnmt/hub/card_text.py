"""The parts of a model card that need only the config, and the edits that saving makes to a card."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml
from huggingface_hub import ModelCard, ModelCardData

from ..local_paths import file_name, without_paths
from .card_header import language_fields, license_fields

_HEADER = re.compile(r"(?s)\A\s*---\r?\n(.*?\n)---")
_RECIPE = re.compile(r"(?ms)^## Recipe\n\n(`{3,})yaml\n(?P<yaml>format_version:.*?)^\1$")


def plain(text: str) -> str:
    """A user's words as Markdown that shows exactly them."""
    return re.sub(r"([\\`*_\[\]<>|#&!~$])", r"\\\1", " ".join(text.split()))


def _languages(config: Any, side: str) -> list[str]:
    """The one language of the source or target side, or else the several that a multilingual model lists."""
    one = getattr(config, f"{side}_lang")
    return [one] if one else list(getattr(config, f"{side}_langs", None) or [])


def card_data(config: Any, license: str | None = None, tags: Iterable[str] = (), **more: Any) -> ModelCardData:
    if config.is_encoder_decoder:
        task, languages = "translation", _languages(config, "source") + _languages(config, "target")
    else:
        task, languages = "text-generation", [config.language] if config.language else []
    return ModelCardData(
        **language_fields(languages),
        **(license_fields(license) if license else {}),
        library_name="transformers",
        pipeline_tag=task,
        tags=[task, "hf_mhnmt", config.model_type, *tags],
        **more,
    )


def usage(config: Any) -> str:
    if config.is_encoder_decoder:
        example = f"""translate = pipeline("translation", model=MODEL{_example_direction(config)})
translate("The first sentence of a document. The second one.")"""
        caveat = """ That code translates plain prose. File formats, glossaries and the checks on each
sentence need the package."""
    else:
        example = """write = pipeline("text-generation", model=MODEL)
write("the first words", max_new_tokens=40)"""
        caveat = ""
    return f"""## Usage

`MODEL` is this repository's name, or its folder.

```python
import hf_mhnmt
from transformers import pipeline

{example}
```

Without the `hf_mhnmt` package, the code in this repository runs the model. Read it, then pass
`trust_remote_code=True`.{caveat}
"""


def _example_direction(config: Any) -> str:
    sources, targets = _languages(config, "source"), _languages(config, "target")
    if config.target_lang and (config.source_lang or not sources):
        return ""
    pairs = [(source, target) for source in sources or ["en"] for target in targets or ["de"]]
    source, target = min(pairs, key=lambda pair: pair[0] == pair[1])
    return f', src_lang="{source}", tgt_lang="{target}"'


def plain_card(config: Any) -> str:
    task = "translation" if config.is_encoder_decoder else "language modelling"
    return f"---\n{card_data(config).to_yaml()}\n---\n\n# A {config.card_title} for {task}\n\n{usage(config)}"


def with_tags(text: str, tags: Iterable[str]) -> str:
    card = ModelCard(text, ignore_metadata_errors=True)
    card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or []), *tags]))
    return card.content


def with_accepted_header(text: str) -> str:
    """The card with its languages and licence in the Hub's forms."""
    header = header_of(text)
    if isinstance(license := header.get("license"), str):
        header |= license_fields(license)
    if languages := header.get("language"):
        fields = language_fields(map(str, languages if isinstance(languages, list) else [languages]))
        header |= {key: value for key, value in fields.items() if value or key == "language"}
    return _with_header(text, {key: value for key, value in header.items() if value is not None})


def with_private_paths_cut(text: str) -> str:
    """The card with only the last part of each path that its recipe names, wherever it shows that path."""
    if not (found := _RECIPE.search(text)) or not (recipe := _mapping(found["yaml"])):
        return text
    header, public = header_of(text), without_paths(recipe)
    if isinstance(model := public.get("model"), dict) and (backbone := model.get("backbone")):
        model["backbone"] = backbone if backbone == header.get("base_model") else file_name(str(backbone))
    if public == recipe:
        return text
    before, after = text[: found.start("yaml")], text[found.end("yaml") :]
    names = dict(_changes(recipe, public))
    for path, name in names.items():
        before = before.replace(f"| {plain(path)} ", f"| {plain(name)} ")
    return _with_header(before, _renamed(header, names)) + dumped(public) + after


def dumped(settings: Any) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def _changes(old: Any, new: Any) -> Iterator[tuple[str, str]]:
    if isinstance(old, dict):
        old, new = list(old.values()), list(new.values())
    if isinstance(old, list):
        for pair in zip(old, new, strict=True):
            yield from _changes(*pair)
    elif isinstance(old, str) and old != new:
        yield old, new


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    if isinstance(value, str):
        path = re.sub(r" \(\d+\)$", "", value)  # corpora of one name are numbered
        return value.replace(path, names.get(path, path), 1)
    return value


def _mapping(text: str) -> dict[str, Any]:
    try:
        found = yaml.safe_load(text)
    except yaml.YAMLError:
        return {}
    return found if isinstance(found, dict) else {}


def header_of(text: str) -> dict[str, Any]:
    return _mapping(found[1]) if (found := _HEADER.match(text)) else {}


def _with_header(text: str, header: dict[str, Any]) -> str:
    return text if header == header_of(text) else _HEADER.sub(lambda _: f"---\n{dumped(header)}---", text)
