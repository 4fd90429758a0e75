"""The options that choose and run a model, shared by `translate` and `evaluate`."""

import argparse
import warnings
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..integration.pipeline import TranslationPipeline


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_model_options(parser: argparse.ArgumentParser, needs_target: bool = True) -> None:
    add = parser.add_argument
    add("--to", dest="target", required=needs_target, metavar="LANG", help="target language, such as de")
    add("--from", dest="source", metavar="LANG", help="source language (default: the model's own, else en)")
    add("--model", help="a folder or a Hub name (default: chosen for the language pair)")
    add("--prefix", metavar="TEXT", help="put before each sentence to tell the model its task (default: its own)")
    add("--no-context", dest="context", action="store_false", help="take every sentence on its own")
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


def open_pipeline(arguments: argparse.Namespace, **changes: object) -> "TranslationPipeline":
    """The pipeline that the options describe, with `changes` to them."""
    named = arguments.model
    arguments = argparse.Namespace(**vars(arguments) | changes)

    from ..backbones.loading import check_device, load_pretrained
    from ..integration.pipeline import TranslationPipeline
    from ..models.graph.graph_inputs import reads_graph
    from ..translation.default_models import default_model

    hide_weight_bars()
    check_device(arguments.device)
    model, tokenizer = load_pretrained(arguments.model or default_model(arguments.source, arguments.target))
    if reads_graph(model.config):
        model.config.parses = arguments.parses
    elif arguments.parses and arguments.model == named:
        raise InputError(f"--parses is for a model that reads a graph, and {named or 'the default one'} does not.")
    search: dict[str, Any] = {"approximate": False} if arguments.exact else {}
    return TranslationPipeline(
        model.to(arguments.device),  # among several processes, a pipeline leaves the model where it is
        tokenizer,
        src_lang=arguments.source,
        tgt_lang=arguments.target,
        prefix=arguments.prefix if arguments.model == named else None,
        context=arguments.context,
        num_beams=arguments.beams,
        batch_size=arguments.batch_size,
        precision=arguments.precision,
        device=arguments.device,
        **search,
    )
