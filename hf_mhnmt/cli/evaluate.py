"""Score a model: BLEU and chrF on parallel text, accuracy on a contrastive set."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..corpora.readers import Corpus
from .model_options import add_model_options, open_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="JSON Lines, or source text with one segment a line")
    parser.add_argument("reference", type=Path, nargs="?", metavar="REFERENCE", help="the translation of source text")
    add_model_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    # The data is checked before the model is loaded, unless only the model can say which field is the source.
    pipe = open_pipeline(arguments) if arguments.model and not (arguments.source or arguments.reference) else None
    source = pipe.build_decoder().codec.src_lang if pipe else arguments.source
    corpus = Corpus(arguments.data, source or "en", arguments.target, arguments.reference)
    corpus.check()

    from ..evaluation.contrastive import evaluate_contrastive
    from ..evaluation.parallel import evaluate_parallel
    from .progress import ProgressReporter

    pipe = pipe or open_pipeline(arguments)
    reporter = ProgressReporter(
        lambda document, segment, _: f"{corpus.path}, document {document + 1}, segment {segment + 1}"
    )
    if corpus.is_contrastive():
        examples = list(corpus.contrastive_examples())
        result = evaluate_contrastive(pipe.build_decoder(), examples, arguments.context, reporter)
    else:
        result = evaluate_parallel(pipe, corpus, observer=reporter)
    print(json.dumps(result) if arguments.json else _for_people(result))


def _for_people(result: dict[str, Any]) -> str:
    if "bleu" in result:
        rows = [
            (name, f"{result[key]:.2f}", result["signatures"][key])
            for name, key in (("BLEU", "bleu"), ("chrF", "chrf"))
        ]
    else:
        parts = {"accuracy": result} | {f"  {name}": part for name, part in result["categories"].items()}
        rows = [(name, f"{part['accuracy']:.1%}", f"{part['examples']} examples") for name, part in parts.items()]
        if "wrong_context_accuracy" in result:
            rows.append(("wrong context", f"{result['wrong_context_accuracy']:.1%}", "another example's context"))
    width = max(len(name) for name, _, _ in rows)
    return "\n".join(f"{name:<{width}}  {score:>6}  {note}" for name, score, note in rows)
