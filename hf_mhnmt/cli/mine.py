"""Find the sentences of parallel documents that need context, and write them as a set for `evaluate`."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from ..distributed import is_main_process, join_processes
from ..errors import InputError
from ..outputs import check_outputs, require_replaceable, write_output
from .directions import add_corpus_arguments, checked_corpora, languages
from .model_options import add_model_options, import_models, open_translator, options_of
from .tables import table

LEAST_GAIN = 3.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add_model_options(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the contrastive set to write, as JSON Lines")
    add(
        "--min-gain",
        type=float,
        default=LEAST_GAIN,
        metavar="NATS",
        help="what context must add to a reference's log-odds against a rival (default: 3, which is 20 times)",
    )
    add("--overwrite", action="store_true", help="replace the output even if it was edited or is not mhnmt's")


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    model_decides = arguments.model and not (arguments.source or arguments.reference)  # which column is the source
    corpora = None if model_decides else checked_corpora(arguments, arguments.source)
    import_models(arguments)

    from ..decoding.sharded import ShardedDecoder
    from ..evaluation.mining import Miner
    from ..portable.two_pass import Observer
    from .progress import ProgressBars

    arguments.device = join_processes() or arguments.device
    decoder = replace(open_translator(arguments), decoder_class=ShardedDecoder).decoder(options_of(arguments))
    (corpus,) = corpora or checked_corpora(arguments, decoder.codec.src_lang)
    miner = Miner(decoder, arguments.min_gain)
    examples = list(miner.examples(corpus, ProgressBars() if is_main_process() else Observer()))
    if not is_main_process():
        return 0
    if examples:
        lines = (f"{json.dumps(example, ensure_ascii=False)}\n".encode() for example in examples)
        write_output(arguments.output, lines, arguments.overwrite)
    result = miner.summary() | {"examples": len(examples)}
    print(json.dumps(result) if arguments.json else _for_people(result, arguments.output))
    if not examples:
        raise InputError(f"No example was found, so {arguments.output} was not written. Try a lower --min-gain.")
    return 0


def _check(arguments: argparse.Namespace) -> None:
    if len(languages(arguments.target)) != 1 or len(languages(arguments.source or "en")) != 1:
        raise InputError("--from and --to each take one language here.")
    if not arguments.context:
        raise InputError("--no-context cannot be used here: each sentence is scored both with context and without.")
    if not arguments.min_gain > 0:
        raise InputError(f"--min-gain must be above 0, not {arguments.min_gain}.")
    if arguments.output.suffix.lower() not in (".jsonl", ".json", ".ndjson"):
        raise InputError(f"{arguments.output}: the set is written as JSON Lines, so its name must end in .jsonl.")
    inputs = (arguments.data, arguments.reference, arguments.document_ids)
    check_outputs(map(Path, filter(None, inputs)), [arguments.output])
    require_replaceable(arguments.output, arguments.overwrite)


def _for_people(result: dict[str, int], output: Path) -> str:
    rows = [
        ["sentences that follow another", str(result["sentences"])],
        ["  reference likelier with context", str(result["likelier"])],
        ["  reference less likely with context", str(result["less_likely"])],
        [f"examples for {output}", str(result["examples"])],
    ]
    return table(rows)
