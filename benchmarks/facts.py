"""How often the checks of facts object to a human translation, and what they do to the model's.

    python benchmarks/facts.py --to de [--most N] [--translate] [--show] wmt_news/validation ted/validation ...

Each name is a corpus under $MHNMT_DATA. Only --translate needs a model.
"""

import argparse
import os
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from quality import sample
from sacrebleu import corpus_bleu

from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.translation.wishes.facts.advisor import FactAdvisor, FactFinder, KeepFacts


def alarms(pairs: list, language: str, show: bool) -> str:
    checked, kinds, flagged, start = 0, Counter(), 0, time.process_time()
    for pair in pairs:
        facts = FactFinder(("en", language))(pair.source)
        repaired = KeepFacts(facts).repaired(pair.target)
        lost = [fact for fact in facts if not (fact.is_kept(repaired) and fact.is_kept(pair.target))]
        checked, flagged = checked + bool(facts), flagged + bool(lost)
        kinds.update({type(fact).__name__ for fact in lost})
        if lost and show:
            print([fact.said for fact in lost], pair.source, pair.target, sep="\n  ")
    each = 1000 * (time.process_time() - start) / len(pairs)
    return f"{len(pairs)} references, {checked} with facts, {flagged} flagged {dict(kinds)}, {each:.2f} ms each"


def effect(pairs: list, arguments: argparse.Namespace) -> str:
    translator, options, found = open_translator(arguments), options_of(arguments), []

    def translate() -> str:
        start = time.process_time()
        (results,) = translator.translate([[pair.source for pair in pairs]], options)
        seconds = time.process_time() - start
        found.append([result.texts[0] for result in results])
        return f"BLEU {corpus_bleu(found[-1], [[pair.target for pair in pairs]]).score:.2f} in {seconds:.1f} s"

    with mock.patch.object(FactAdvisor, "__call__", lambda self, document, goes_on: [None] * len(document)):
        before = translate()
    after = translate()
    changed = [(pair.source, old, new) for pair, old, new in zip(pairs, *found, strict=True) if old != new]
    for texts in changed * arguments.show:
        print(*texts, sep="\n  ")
    return f"{len(pairs)} segments, {before} without the checks, {after} with them, {len(changed)} changed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    add_model_options(parser)
    parser.add_argument("--most", type=int, help="segments of each corpus")
    parser.add_argument("--translate", action="store_true", help="translate with and without the checks")
    parser.add_argument("--show", action="store_true", help="print what was flagged or changed")
    arguments = parser.parse_args()
    for name in arguments.corpora:
        path = Path(os.environ["MHNMT_DATA"], f"{name}.en-{arguments.target}.jsonl.gz")
        pairs = [pair for document in Corpus(path, "en", arguments.target).documents() for pair in document]
        pairs = sample(pairs, arguments.most)
        result = effect(pairs, arguments) if arguments.translate else alarms(pairs, arguments.target, arguments.show)
        print(f"{name}: {result}", flush=True)


if __name__ == "__main__":
    main()
