"""`--from` and `--to` as lists of languages, and the corpus of each direction."""

import argparse
from itertools import combinations, islice

from ..corpora.corpus import Corpus
from ..errors import InputError

COMPARED = 200  # sentences, to tell whether two directions are read from the same columns
DATA_HELP = (
    "JSON Lines, TSV, CSV, TMX, Parquet, hf:NAME:SUBSET:SPLIT, or source text; "
    "{from} and {to} stand for each direction's languages"
)


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=DATA_HELP)
    add("reference", nargs="?", metavar="REFERENCE", help="the translation of source text, line by line")
    add("--document-ids", metavar="FILE", help="each line's document, for source text")
    add("--encoding", help="of files that have no byte-order mark")
    add("--json", action="store_true", help="print one JSON object")


def languages(option: str) -> list[str]:
    return list(dict.fromkeys(code.strip() for code in option.split(",") if code.strip()))


def checked_corpora(arguments: argparse.Namespace, source: str | None) -> list[Corpus]:
    """A corpus for each direction from a language of `source` to another of `--to`, read through once."""
    directions = [(a, b) for a in languages(source or "en") for b in languages(arguments.target)]
    directions = [(a, b) for a, b in directions if a != b] or directions
    if not directions:
        raise InputError("--from and --to each need a language, or several with commas between.")

    def corpus(source: str, target: str) -> Corpus:
        path, reference, document_ids = (
            name and name.replace("{from}", source).replace("{to}", target)
            for name in (arguments.data, arguments.reference, arguments.document_ids)
        )
        opened = Corpus(path, source, target, reference, document_ids, arguments.encoding)
        opened.check()
        return opened

    corpora = [corpus(*direction) for direction in directions]
    for one, other in combinations(corpora, 2):
        if list(islice(one.sentences(), COMPARED)) == list(islice(other.sentences(), COMPARED)):
            raise InputError(
                f"{one.name} gives the same text for {'-'.join(one.languages)} and {'-'.join(other.languages)}. "
                "Name its one direction with --from and --to, or write {from} and {to} in the paths."
            )
    return corpora
