"""Import a T5, Marian, M2M100, NLLB, BART or mBART model."""

import argparse
import logging
from pathlib import Path

from ..atomic import new_folder, require_empty
from ..errors import InputError
from .model_options import hide_weight_bars

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a folder or a Hub name")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    parser.add_argument(
        "--architecture",
        default="transformer",
        help="others, such as multihop, add weights that change nothing until they are trained (default: transformer)",
    )


def run(arguments: argparse.Namespace) -> None:
    require_empty(arguments.output)

    from ..backbones.codec import Codec
    from ..backbones.loading import load_into_stack
    from ..bundled import model_location
    from ..hub.card import write_card
    from ..models.architectures import ARCHITECTURES
    from ..models.multihop.modeling_multihop import MultiHopForConditionalGeneration

    choices = [name for name, model_class in ARCHITECTURES.items() if hasattr(model_class, "from_backbone")]
    if arguments.architecture not in choices:
        raise InputError(f"--architecture is one of {', '.join(choices)}, not {arguments.architecture!r}.")
    hide_weight_bars()
    model, tokenizer = load_into_stack(model_location(arguments.name))
    if isinstance(model, MultiHopForConditionalGeneration):
        raise InputError(f"{arguments.name} is already a multi-hop model.")
    if arguments.architecture != "transformer":
        model = ARCHITECTURES[arguments.architecture].from_backbone(model)
    model.config.update(Codec.marian_pair(model.config, tokenizer))
    write_card(model, arguments.output.resolve().name, base_model=arguments.name)
    with new_folder(arguments.output) as folder:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    logger.info(f"Saved {arguments.name} as a {model.config.model_type} model in {arguments.output}.")
