"""The options that choose and run a model, shared by `translate` and `evaluate`."""

import argparse
import gc
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from ..portable.options import Options
    from ..translation.translator import Translator


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _weight(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return float(text)


def add_model_options(parser: argparse.ArgumentParser, needs_target: bool = True) -> None:
    add = parser.add_argument
    add("--to", dest="target", required=needs_target, metavar="LANG", help="target language, such as de")
    add("--from", dest="source", metavar="LANG", help="source language (default: the model's own, else en)")
    add("--model", help="a folder, a Hub name, or one like bundled:en-de-small (default: chosen for the languages)")
    add("--prefix", metavar="TEXT", help="put before each sentence to tell the model its task (default: its own)")
    add("--no-context", dest="context", action="store_false", help="take every sentence on its own")
    add(
        "--guidance",
        type=_weight,
        metavar="W",
        help="read context by joining sentences, with this weight, such as 1 (default: 1 for T5, else the model's own)",
    )
    add("--formality", choices=("auto", "formal", "informal"), help="form of address (default: one for each document)")
    add("--memory", type=Path, metavar="FILE", help="approved translations to reuse, in any corpus format, such as TMX")
    add("--beams", type=_positive, metavar="N", help="beam size (default: the model's own, else 4)")
    add("--batch-size", type=_positive, metavar="N", help="sentences a batch (default: chosen by their length)")
    add(
        "--precision",
        choices=("auto", "fp32", "bf16", "int8"),
        default="auto",
        help="auto is int8 where that is quicker",
    )
    add("--exact", action="store_true", help="search and revise in full, without the approximations of int8")
    add("--device", help="cpu, cuda, cuda:1, mps, ... (default: an accelerator if there is one)")
    add("--parses", action="append", metavar="FILE", help="the source's parses in CoNLL-U, for a graph model")


def hide_weight_bars() -> None:
    """Hide transformers' bars for loading and saving weights, and keep those for downloads."""
    from huggingface_hub.utils import enable_progress_bars
    from transformers.utils.logging import disable_progress_bar

    with warnings.catch_warnings(action="ignore"):  # one of the two warns if the environment has decided
        disable_progress_bar()
        enable_progress_bars()


def import_models(arguments: argparse.Namespace) -> None:
    """Refuse what needs no model to be refused, and then import torch and transformers."""
    from ..bundled import check_name
    from ..translation.default_models import direction

    if arguments.model:
        check_name(arguments.model)
    else:
        direction(arguments.source, arguments.target)
    if "transformers" in sys.modules:
        return
    # The imports make a million objects that stay. Searching them for garbage, now and at exit, takes over a second.
    gc.disable()
    try:
        import_module("..translation.translator", __package__)
        gc.freeze()
    finally:
        gc.enable()


def options_of(arguments: argparse.Namespace) -> "Options":
    from ..portable.options import Options

    return Options(arguments.source, arguments.target, arguments.prefix, arguments.context, arguments.guidance).updated(
        batch_size=arguments.batch_size,
        approximate=False if arguments.exact else None,
        num_beams=arguments.beams,
        formality=arguments.formality,
        memory=arguments.memory,
    )


def open_translator(arguments: argparse.Namespace, name: str | None = None) -> "Translator":
    """The model that the options choose or, run in the same way, the one called `name`."""
    from ..backbones.loading import check_device, load_pretrained
    from ..bundled import model_location
    from ..distributed import default_device
    from ..models.graph.graph_inputs import reads_graph
    from ..translation.default_models import default_model
    from ..translation.translator import Translator

    hide_weight_bars()
    check_device(arguments.device)
    chosen = name or arguments.model or default_model(arguments.source, arguments.target)
    model, tokenizer = load_pretrained(model_location(chosen))
    if reads_graph(model.config):
        model.config.parses = arguments.parses
    elif arguments.parses and not name:
        raise InputError(
            f"--parses is for a model that reads a graph, and {arguments.model or 'the default'} does not."
        )
    return Translator.of(model.to(arguments.device or default_device()), tokenizer, arguments.precision)
