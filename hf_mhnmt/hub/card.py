"""Write a model card from the facts of a run."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml
from huggingface_hub import EvalResult

from ..local_paths import without_paths
from ..portable.sentence_decoder import GUIDED_WINDOW, own_guidance, reads_context
from .card_text import card_data, dumped, plain, usage
from .lineage import Lineage, lineage_of

METRICS = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "accuracy": "Contrastive accuracy",
    "perplexity": "Perplexity",
    "bits_per_character": "Bits per character",
}
_SURE_TITLES = {"bleu": "BLEU", "chrf": "chrF", "loss": "Loss"}  # a user's "accuracy" may be of any kind
_BACKBONES = {"transformer": "Transformer", "xl": "Transformer-XL", "r_transformer": "R-Transformer"}


class DataUse(NamedTuple):
    name: str
    size: int | None  # in segments, or in tokens for a language model
    hub_name: str | None = None


def write_card(
    model: Any,
    name: str,
    base_model: str | Lineage | None = None,
    license: str | None = None,
    data: Sequence[DataUse] | None = (),
    results: Mapping[str, dict[str, Any]] | None = None,
    recipe: str | None = None,
    limits: Sequence[str] = (),
    tags: Sequence[str] = (),
    metrics: Mapping[str, str] = METRICS,
) -> None:
    """Give `model` a card. The licence defaults to the base model's.

    Args:
        data: None if the model was trained on data that nobody recorded.
        results: By validation corpus. The card shows those that `metrics` has a title for.
    """
    config, results = model.config, results or {}
    base = lineage_of(base_model) if isinstance(base_model, str) else base_model
    license = license or (base and base.license) or "unknown"
    translates = config.is_encoder_decoder
    task, columns = ("translation", "Corpus | Segments") if translates else ("text-generation", "Text | Tokens")
    scores = [(corpus, key, found) for corpus, found in results.items() for key in metrics if key in found]
    eval_results = [
        EvalResult(
            task, corpus, corpus, key, round(found[key], 4), metric_name=metrics[key], dataset_split="validation"
        )
        for corpus, key, found in scores
    ]
    header = card_data(
        config,
        license=license,
        license_link=base.license_link if base and license == base.license else None,
        tags=tags,
        base_model=base and base.hub_models,
        datasets=sorted({use.hub_name for use in data or () if use.hub_name}) or None,
        model_name=name if eval_results else None,
        eval_results=eval_results or None,
    )

    origin = f"made from {plain(base.name)}" if base else "trained from scratch"
    kind, own_limits = _about_translation(config) if translates else _about_language_model(config)
    summary = f"A {kind}, with {model.num_parameters():,} weights, {origin}."
    sections = [f"# {plain(name)}\n\n{summary} Licence: {plain(license)}.\n", usage(config)]
    if data:
        rows = "".join(f"| {plain(use.name)} | {'' if use.size is None else f'{use.size:,}'} |\n" for use in data)
        sections.append(f"## Training data\n\n| {columns} |\n|---|---|\n{rows}")
    elif data is None:
        sections.append("## Training data\n\nThe data that this model was trained on was not recorded.\n")
    if scores:
        rows = "".join(_result_row(corpus, key, metrics[key], found) for corpus, key, found in scores)
        sections.append(f"## Results\n\n| Validation data | Metric | Score | Signature |\n|---|---|---|---|\n{rows}")
    else:
        sections.append("## Results\n\nThis model has not been evaluated.\n")
    if base:
        sections.append(_inherited_terms(base))
    sections.append("## Limits\n\n" + "".join(f"- {limit}\n" for limit in [*own_limits, *map(plain, limits)]))
    if recipe:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", recipe))])
        sections.append(f"## Recipe\n\n{fence}yaml\n{recipe}{fence}\n")
    model.model_card = f"---\n{header.to_yaml()}\n---\n\n" + "\n".join(sections)
    model.trained_since_card = False


def renew_card(model: Any, **facts: Any) -> bool:
    """Describe a model that was trained without a recipe. `facts` update the last call's arguments of `write_card`.

    Returns False, and changes nothing, if a recipe or the user has given the model its card.
    """
    if model.model_card != model.replaceable_card:
        return False
    if model.card_facts is None:
        base = lineage_of(model.name_or_path, model.model_card) if model.name_or_path else None
        model.card_facts = {"name": f"A {model.config.card_title}", "base_model": base, "data": None}
    model.card_facts = model.card_facts | ({"results": {}} if model.trained_since_card else {}) | facts
    keys = [key for scores in model.card_facts.get("results", {}).values() for key in scores]
    write_card(model, **model.card_facts, metrics={key: _SURE_TITLES.get(key, key) for key in keys})
    model.replaceable_card = model.model_card
    return True


def _inherited_terms(base: Lineage) -> str:
    rows = "".join(f"| {plain(source)} | {plain(license)} |\n" for source, license in base.terms)
    return (
        "## Inherited terms\n\nThese weights derive from the models and data below, whose terms may still apply."
        f"\n\n| Model or data | Licence, as stated |\n|---|---|\n{rows}"
    )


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


def _result_row(corpus: str, metric: str, title: str, result: dict[str, Any]) -> str:
    signature = result.get("signatures", {}).get(metric, "")
    digits = 3 if metric in ("perplexity", "bits_per_character") else 2
    return f"| {plain(corpus)} | {plain(title)} | {result[metric]:.{digits}f} | {plain(signature)} |\n"


def public_recipe(recipe: str) -> str:
    """A recipe's YAML with only the last part of each path."""
    return dumped(without_paths(yaml.safe_load(recipe)))
