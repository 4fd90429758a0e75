"""Write a model card from the facts of a run."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml
from huggingface_hub import EvalResult, ModelCard

from ..local_paths import file_name, is_local, without_paths
from ..models.checkpoint import read_card
from ..portable.two_pass import reads_context
from .card_text import TITLES, card_data, dumped, plain, usage

METRICS = {"bleu": "BLEU", "chrf": "chrF", "accuracy": "Contrastive accuracy"}
LIMITS = [
    "A translation can be fluent and wrong. Have a person check what matters.",
    "The model knows the domains and carries the biases of its training text.",
]


class DataUse(NamedTuple):
    name: str
    segments: int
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
    scores = [(corpus, key, found) for corpus, found in results.items() for key in METRICS if key in found]
    eval_results = [
        EvalResult(
            "translation",
            corpus,
            corpus,
            key,
            round(found[key], 4),
            metric_name=METRICS[key],
            dataset_split="validation",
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

    sources, targets = (plain(", ".join(config.languages(side))) for side in ("source", "target"))
    direction = f" from {sources} to {targets}" if targets else ""
    origin = (
        f"made from {plain(base_model if on_hub else file_name(base_model))}" if base_model else "trained from scratch"
    )
    summary = (
        f"A {TITLES[config.model_type]} for translation{direction}, with {model.num_parameters():,} weights, {origin}."
    )
    sections = [f"# {plain(name)}\n\n{summary} Licence: {plain(license)}.\n", usage(config)]
    if data:
        rows = "".join(f"| {plain(use.name)} | {use.segments:,} |\n" for use in data)
        sections.append(f"## Training data\n\n| Corpus | Segments |\n|---|---|\n{rows}")
    if scores:
        rows = "".join(_result_row(*score) for score in scores)
        sections.append(f"## Results\n\n| Validation data | Metric | Score | Signature |\n|---|---|---|---|\n{rows}")
    else:
        sections.append("## Results\n\nThis model has not been evaluated.\n")
    reach = f"It reads at most {config.window} earlier sentences, and no later ones." if reads_context(config) else None
    listed = [reach or "It translates each sentence on its own.", *LIMITS, *map(plain, limits)]
    sections.append("## Limits\n\n" + "".join(f"- {limit}\n" for limit in listed))
    if recipe:
        sections.append(recipe_section(recipe))
    model.model_card = f"---\n{header.to_yaml()}\n---\n\n" + "\n".join(sections)
    model.trained_since_card = False


def _result_row(corpus: str, metric: str, result: dict[str, Any]) -> str:
    signature = result.get("signatures", {}).get(metric, "")
    return f"| {plain(corpus)} | {METRICS[metric]} | {result[metric]:.2f} | {plain(signature)} |\n"


def recipe_section(recipe: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", recipe))])
    return f"## Recipe\n\n{fence}yaml\n{recipe}{fence}\n"


def public_recipe(recipe: str) -> str:
    """A recipe's YAML with only the last part of each path."""
    return dumped(without_paths(yaml.safe_load(recipe)))


def _license_of(name: str) -> str | None:
    text = read_card(name)
    try:
        found = (
            ModelCard(text, ignore_metadata_errors=True).data.get("license")
            if text and text.startswith("---")
            else None
        )
    except (ValueError, yaml.YAMLError):
        return None
    return found if isinstance(found, str) else None
