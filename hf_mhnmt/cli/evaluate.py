"""Score a model: BLEU and chrF on parallel text, accuracy on a contrastive set."""

import argparse
import json
from typing import Any

from ..corpora.corpus import Corpus
from .model_options import add_model_options, open_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="JSON Lines, TSV, CSV, TMX, Parquet, hf:NAME:SUBSET:SPLIT, or source text")
    add("reference", nargs="?", metavar="REFERENCE", help="the translation of source text, line by line")
    add_model_options(parser)
    add("--baseline", metavar="MODEL", help="score this model too, and test the difference by a paired bootstrap")
    add("--document-ids", metavar="FILE", help="each line's document, for source text")
    add("--encoding", help="of files that have no byte-order mark")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    def checked_corpus(source: str | None) -> Corpus:
        files = arguments.reference, arguments.document_ids, arguments.encoding
        corpus = Corpus(arguments.data, source or "en", arguments.target, *files)
        corpus.check()
        return corpus

    # The data is checked before any model is loaded, unless only the model can say which column is the source.
    model_decides = arguments.model and not (arguments.source or arguments.reference)
    corpus = None if model_decides else checked_corpus(arguments.source)

    from ..distributed import is_main_process, join_processes
    from ..evaluation.corpus import evaluate_corpus
    from ..translation.checks import Silent
    from .progress import ProgressReporter

    device = join_processes() or arguments.device
    pipe = open_pipeline(arguments, device=device)
    corpus = corpus or checked_corpus(pipe.build_decoder().codec.src_lang)
    baseline = None
    if arguments.baseline:
        baseline = open_pipeline(arguments, model=arguments.baseline, source=corpus.languages[0], device=device)
    reporter = ProgressReporter(
        lambda document, segment, _: f"{arguments.data}, document {document + 1}, segment {segment + 1}"
    )
    result = evaluate_corpus(pipe, corpus, reporter if is_main_process() else Silent(), baseline)
    if is_main_process():
        print(json.dumps(result) if arguments.json else _for_people(result))


def _scores(result: dict[str, Any]) -> dict[str, str]:
    if "bleu" in result:
        return {name: f"{result[name]:.2f}" for name in ("bleu", "chrf", "document_bleu", "document_chrf")}
    shares = {"accuracy": result["accuracy"]}
    shares |= {f"  {name} ({part['examples']})": part["accuracy"] for name, part in result["categories"].items()}
    shares |= {name: result[name] for name in ["wrong_context_accuracy"] if name in result}
    return {name: f"{share:.1%}" for name, share in shares.items()}


def _for_people(result: dict[str, Any]) -> str:
    columns = {"model": _scores(result)}
    if "baseline" in result:
        columns["baseline"] = _scores(result["baseline"])
        columns["p"] = {name: f"{value:.3f}" for name, value in result["p_values"].items()}
    rows = [
        ("", *columns),
        *((name, *(column.get(name, "") for column in columns.values())) for name in columns["model"]),
    ]
    width = max(len(row[0]) for row in rows)
    lines = [(name.ljust(width) + "".join(f"{cell:>10}" for cell in cells)).rstrip() for name, *cells in rows]
    return "\n".join(lines + [f"{name}: {signature}" for name, signature in result.get("signatures", {}).items()])
