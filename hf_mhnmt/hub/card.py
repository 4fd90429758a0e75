"""Write a model card from the facts of a run."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml
from huggingface_hub import EvalResult

from ..local_paths import file_name, is_local, without_paths
from ..models.checkpoint import read_card
from ..portable.sentence_decoder import GUIDED_WINDOW, own_guidance, reads_context
from .card_text import card_data, dumped, header_of, plain, usage

METRICS = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "accuracy": "Contrastive accuracy",
    "perplexity": "Perplexity",
    "bits_per_character": "Bits per character",
}
_BACKBONES = {"transformer": "Transformer", "xl": "Transformer-XL", "r_transformer": "R-Transformer"}


class DataUse(NamedTuple):
    name: str
    size: int  # in segments, or in tokens for a language model
    hub_name: str | None = None


def write_card(
    model: Any,
    name: str,
    base_model: str | None = None,
    license: str | None = None,
    data: Sequence[DataUse] = (),
    results: Mapping[str, dict[str, Any]] | None = None,
    recipe: str | None = None,
    limits: Sequence[str] = (),
) -> None:
    """Give `model` a card. `results` are by validation corpus. The licence defaults to the base model's."""
    config, results = model.config, results or {}
    on_hub = base_model is not None and not is_local(base_model)
    license = license or (base_model and _license_of(base_model)) or "unknown"
    translates = config.is_encoder_decoder
    task, columns = ("translation", "Corpus | Segments") if translates else ("text-generation", "Text | Tokens")
    scores = [(corpus, key, found) for corpus, found in results.items() for key in METRICS if key in found]
    eval_results = [
        EvalResult(
            task, corpus, corpus, key, round(found[key], 4), metric_name=METRICS[key], dataset_split="validation"
        )
        for corpus, key, found in scores
    ]
    header = card_data(
        config,
        license=license,
        base_model=base_model if on_hub else None,
        datasets=sorted({use.hub_name for use in data if use.hub_name}) or None,
        model_name=name if eval_results else None,
        eval_results=eval_results or None,
    )

    origin = (
        f"made from {plain(base_model if on_hub else file_name(base_model))}" if base_model else "trained from scratch"
    )
    kind, own_limits = _about_translation(config) if translates else _about_language_model(config)
    summary = f"A {kind}, with {model.num_parameters():,} weights, {origin}."
    sections = [f"# {plain(name)}\n\n{summary} Licence: {plain(license)}.\n", usage(config)]
    if data:
        rows = "".join(f"| {plain(use.name)} | {use.size:,} |\n" for use in data)
        sections.append(f"## Training data\n\n| {columns} |\n|---|---|\n{rows}")
    if scores:
        rows = "".join(_result_row(*score) for score in scores)
        sections.append(f"## Results\n\n| Validation data | Metric | Score | Signature |\n|---|---|---|---|\n{rows}")
    else:
        sections.append("## Results\n\nThis model has not been evaluated.\n")
    sections.append("## Limits\n\n" + "".join(f"- {limit}\n" for limit in [*own_limits, *map(plain, limits)]))
    if recipe:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", recipe))])
        sections.append(f"## Recipe\n\n{fence}yaml\n{recipe}{fence}\n")
    model.model_card = f"---\n{header.to_yaml()}\n---\n\n" + "\n".join(sections)
    model.trained_since_card = False


def _about_translation(config: Any) -> tuple[str, list[str]]:
    """What the model is, and its limits."""
    sources, targets = (plain(", ".join(config.languages(side))) for side in ("source", "target"))
    direction = f" from {sources} to {targets}" if targets else ""
    window = getattr(config, "window", GUIDED_WINDOW) if reads_context(config) or own_guidance(config) else None
    reach = window is not None and f"It reads at most {window} earlier sentences, and no later ones."
    return f"{config.card_title} for translation{direction}", [
        reach or "It translates each sentence on its own.",
        "A translation can be fluent and wrong. Have a person check what matters.",
        "The model knows the domains and carries the biases of its training text.",
    ]


def _about_language_model(config: Any) -> tuple[str, list[str]]:
    is_gated = config.highway_form and config.highway_layers != [] and config.highway_sublayers
    gates = f"{config.highway_activation} highway gates (`{config.highway_form}`)" if is_gated else "no highway gates"
    return f"{config.unit}-level {_BACKBONES[config.backbone]} language model that has {gates}", [
        f"It attends to at most {config.segment_length + config.memory_length * config.has_memory:,} {config.unit}s.",
        "It continues text. It follows no instructions, and what it writes can be false.",
        "It knows the domains and carries the biases of its training text, and may repeat passages of it.",
    ]


def _result_row(corpus: str, metric: str, result: dict[str, Any]) -> str:
    signature = result.get("signatures", {}).get(metric, "")
    digits = 3 if metric in ("perplexity", "bits_per_character") else 2
    return f"| {plain(corpus)} | {METRICS[metric]} | {result[metric]:.{digits}f} | {plain(signature)} |\n"


def public_recipe(recipe: str) -> str:
    """A recipe's YAML with only the last part of each path."""
    return dumped(without_paths(yaml.safe_load(recipe)))


def _license_of(name: str) -> str | None:
    found = header_of(read_card(name) or "").get("license")
    return found if isinstance(found, str) else None
