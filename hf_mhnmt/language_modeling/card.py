"""Write a language model's card from the facts of a run."""

from collections.abc import Mapping
from typing import Any

from huggingface_hub import EvalResult

from ..hub.card import public_recipe, recipe_section
from ..hub.card_text import card_data, plain, usage
from ..local_paths import file_name
from .recipe import LanguageModelRecipe
from .scoring import METRICS, metric_of

BACKBONES = {"transformer": "Transformer", "xl": "Transformer-XL", "r_transformer": "R-Transformer"}
LIMITS = [
    "It continues text. It follows no instructions, and what it writes can be false.",
    "It knows the domains and carries the biases of its training text, and may repeat passages of it.",
]


def write_card(
    model: Any, recipe: LanguageModelRecipe, tokens: list[int], results: Mapping[str, dict[str, Any]]
) -> None:
    """Give `model` a card. `tokens` counts each training text, and `results` are by validation text."""
    config, metric = model.config, metric_of(model.config)
    name, license = recipe.card.name or file_name(str(recipe.output_dir.resolve())), recipe.card.license or "unknown"
    described = {"metric_name": METRICS[metric], "dataset_split": "validation"}
    scores = [
        EvalResult("text-generation", text, text, metric, round(found[metric], 4), **described)  # type: ignore[arg-type]
        for text, found in results.items()
    ]
    header = card_data(config, license=license, model_name=name if scores else None, eval_results=scores or None)

    texts = [file_name(section.path) for section in recipe.data.train]
    data = "".join(f"| {plain(text)} | {count:,} |\n" for text, count in zip(texts, tokens, strict=True))
    rows = "".join(
        f"| {plain(text)} | {METRICS[metric]} | {found[metric]:.3f} | {plain(found['signatures'][metric])} |\n"
        for text, found in results.items()
    )
    table = f"| Validation data | Metric | Score | Signature |\n|---|---|---|---|\n{rows}"
    reach = config.segment_length + config.memory_length * config.has_memory
    limits = [f"It attends to at most {reach:,} {config.unit}s.", *LIMITS, *map(plain, recipe.card.limits)]
    sections = [
        f"# {plain(name)}\n\n{_summary(model)} Licence: {plain(license)}.\n",
        usage(config),
        f"## Training data\n\n| Text | Tokens |\n|---|---|\n{data}",
        "## Results\n\n" + (table if results else "This model has not been evaluated.\n"),
        "## Limits\n\n" + "".join(f"- {limit}\n" for limit in limits),
        recipe_section(public_recipe(recipe.to_yaml())),
    ]
    model.model_card = f"---\n{header.to_yaml()}\n---\n\n" + "\n".join(sections)
    model.trained_since_card = False


def _summary(model: Any) -> str:
    config = model.config
    is_gated = config.highway_form and config.highway_layers != [] and config.highway_sublayers
    gates = f"{config.highway_activation} highway gates (`{config.highway_form}`)" if is_gated else "no highway gates"
    return (
        f"A {config.unit}-level {BACKBONES[config.backbone]} language model with {gates}. "
        f"It has {model.num_parameters():,} weights, trained from scratch."
    )
