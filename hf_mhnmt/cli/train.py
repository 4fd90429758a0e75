"""Train a model from a recipe."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from .model_options import hide_weight_bars


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, metavar="RECIPE.yaml")
    parser.add_argument("overrides", nargs="*", metavar="dotted.key=value", help="such as output_dir=runs/first")


def run(arguments: argparse.Namespace) -> None:
    # Logits are large and short-lived. Without huge pages, a quarter of a CPU step goes to page faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

    from ..training.recipe import Recipe
    from ..training.recipe_file import load_recipe

    recipe = load_recipe(arguments.recipe, arguments.overrides)

    hide_weight_bars()
    with contextlib.redirect_stdout(sys.stderr):  # the Trainer prints its progress
        if isinstance(recipe, Recipe):
            from ..training.run import train

            train(recipe)
        else:
            from ..language_modeling.run import train as train_language_model

            train_language_model(recipe)
