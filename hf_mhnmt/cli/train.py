"""Adapt a model to your own translations, or train one from a recipe."""

import argparse
import contextlib
import os
import sys
from pathlib import Path

from .model_options import hide_weight_bars


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, metavar="RECIPE", help="a YAML file, or `adapt` for the one that ships")
    parser.add_argument("overrides", nargs="*", metavar="dotted.key=value", help="such as output_dir=runs/first")


def run(arguments: argparse.Namespace) -> None:
    # Logits are large and short-lived. Without huge pages, a quarter of a CPU step goes to page faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

    from ..training.recipe_file import load_recipe
    from ..training.run import train

    hide_weight_bars()
    with contextlib.redirect_stdout(sys.stderr):  # the Trainer prints its progress
        summary = train(load_recipe(arguments.recipe, arguments.overrides))
    for line in summary:
        print(line)
