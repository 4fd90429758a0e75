"""Score a model: BLEU and chrF on parallel text, accuracy on a contrastive set, perplexity for a language model."""

import argparse
import json
from dataclasses import replace
from functools import cache, partial
from typing import Any

from ..corpora.corpus import Corpus
from ..errors import InputError
from .directions import add_corpus_arguments, checked_corpora, languages
from .model_options import add_model_options, open_translator, options_of
from .tables import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add_model_options(parser, needs_target=False)
    parser.add_argument(
        "--baseline", metavar="MODEL", help="score this model too, and test the difference by a paired bootstrap"
    )
    parser.add_argument("--baseline-prefix", metavar="TEXT", help="as --prefix, for the baseline")
    parser.add_argument("--per-sentence", action="store_true", help="print JSON that has each sentence's scores too")
    parser.epilog = "--from and --to take several languages with commas between. A language model needs neither."


def run(arguments: argparse.Namespace) -> int:
    if not arguments.target:
        if arguments.model and not arguments.parses:
            from . import perplexity

            if perplexity.is_language_model(arguments.model):
                return perplexity.evaluate(arguments)
        raise InputError("--to is required, unless --model is a language model.")

    # The data is checked before any model is loaded, unless only the model can say which column is the source.
    model_decides = arguments.model and not (arguments.source or arguments.reference)
    corpora = None if model_decides else checked_corpora(arguments, arguments.source)

    from ..distributed import is_main_process, join_processes
    from ..evaluation.corpus import System, across_languages, evaluate_corpus
    from .progress import ProgressBars

    arguments.device, options = join_processes() or arguments.device, options_of(arguments)
    named = cache(partial(open_translator, arguments))  # each is loaded once, but the default goes by the direction

    def score(corpus: Corpus) -> dict[str, Any]:
        direction = argparse.Namespace(
            **vars(arguments) | dict(zip(("source", "target"), corpus.languages, strict=True))
        )
        systems = [System(named() if arguments.model else open_translator(direction), options)]
        if arguments.baseline:
            systems.append(System(named(arguments.baseline), replace(options, prefix=arguments.baseline_prefix)))
        return evaluate_corpus(systems, corpus, ProgressBars() if is_main_process() else None, arguments.per_sentence)

    if corpora is None:
        first = replace(options, tgt_lang=next(iter(languages(arguments.target)), ""))
        corpora = checked_corpora(arguments, named().decoder(first).codec.src_lang)
    results = {"-".join(corpus.languages): score(corpus) for corpus in corpora}
    if len(results) > 1:
        result, shown = across_languages(results), _languages_for_people
    else:
        result, shown = next(iter(results.values())), _for_people
    if is_main_process():
        print(json.dumps(result) if arguments.json or arguments.per_sentence else shown(result))
    return 0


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
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in columns["model"]]
    return "\n".join([table([["", *columns], *rows]), *_signatures(result)])


def _languages_for_people(result: dict[str, Any]) -> str:
    metrics = [name for name in ("bleu", "chrf", "accuracy") if name in result]

    def cells(scores: dict[str, Any]) -> list[str]:
        found = [f"{scores[name]:.2f}" for name in metrics]
        if "baseline" not in result:
            return found
        p_value = f"{scores['p_values'][metrics[0]]:.3f}" if "p_values" in scores else ""
        return [*found, f"{scores['baseline'][metrics[0]]:.2f}", p_value]

    header = ["", *metrics, *([f"baseline {metrics[0]}", "p"] if "baseline" in result else [])]
    rows = [[name, *cells(scores)] for name, scores in (*result["languages"].items(), ("mean", result))]
    wins = [f"win ratio: {result['win_ratio']:.1f}%"] if "win_ratio" in result else []
    signatures = dict.fromkeys(line for scores in result["languages"].values() for line in _signatures(scores))
    return "\n".join([table([header, *rows]), *wins, *signatures])


def _signatures(result: dict[str, Any]) -> list[str]:
    return [f"{name}: {signature}" for name, signature in result.get("signatures", {}).items()]
