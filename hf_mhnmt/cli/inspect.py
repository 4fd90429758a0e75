"""Show where CLSR models open their language-specific gates."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..atomic import require_writable
from ..errors import InputError
from .directions import add_corpus_arguments, checked_corpora
from .model_options import hide_weight_bars
from .tables import table

PLOT_FORMATS = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add = parser.add_argument
    add("--model", action="append", required=True, help="a folder or a Hub name; repeat it for each budget")
    add("--to", dest="target", metavar="LANGS", help="with commas between (default: all the first model's)")
    add("--from", dest="source", metavar="LANGS", help="likewise")
    add("--plot", type=Path, metavar="FILE", help=f"write heat maps: {', '.join(PLOT_FORMATS)}")


def run(arguments: argparse.Namespace) -> None:
    if arguments.plot:
        if arguments.plot.suffix.lower() not in PLOT_FORMATS:
            raise InputError(f"{arguments.plot} must end in one of: {', '.join(PLOT_FORMATS)}.")
        require_writable(arguments.plot)

    from ..backbones.loading import load_pretrained
    from ..evaluation.gate_usage import gate_usage, with_ls_scores

    hide_weight_bars()
    corpora, usages = None, {}
    for name in arguments.model:
        model, tokenizer = load_pretrained(name)
        if not getattr(model.config, "routing", None):
            raise InputError(f"{name} has no language-specific routing to inspect.")
        if corpora is None:
            sources, targets = (",".join(model.config.languages(side)) for side in ("source", "target"))
            arguments.target = arguments.target or targets
            corpora = checked_corpora(arguments, arguments.source or sources)
        usages[name] = gate_usage(model, tokenizer, corpora)
    result = with_ls_scores(usages)
    if arguments.plot:
        from ..evaluation.heat_maps import write_heat_maps

        write_heat_maps(result, arguments.plot)
    print(json.dumps(result) if arguments.json else _for_people(result))


def _for_people(result: dict[str, Any]) -> str:
    parts = []
    for name, usage in result["models"].items():
        columns = usage["languages"] | {"all": usage["sublayers"]}
        rows = [[sublayer, *(f"{c[sublayer]:.2f}" for c in columns.values())] for sublayer in usage["sublayers"]]
        budget = "fixed routing" if usage["budget"] is None else f"budget {usage['budget']}"
        parts.append(f"{name}: {budget}, usage {usage['usage']:.3f}\n{table([['', *columns], *rows])}")
    if result["ls_score"]:
        parts.append(table([["", "LSScore"], *([name, f"{s:+.2f}"] for name, s in result["ls_score"].items())]))
        parts.append(f"dedicated_sublayers: [{', '.join(result['dedicated_sublayers'])}]")
    return "\n\n".join(parts)
