"""Score a model on a corpus of either kind, alone or against a baseline."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from ..corpora.corpus import Corpus
from ..corpora.parse_checks import parse_errors_as_input_errors
from ..decoding.sharded import ShardedDecoder
from ..portable.options import Options
from ..portable.two_pass import Observer
from ..translation.translator import Translator
from .contrastive import accuracy_scores, contrastive_outcomes, paired_p_value
from .parallel import bleu_counts, paired_p_values, parallel_scores

logger = logging.getLogger(__name__)


class System(NamedTuple):
    translator: Translator
    options: Options


def evaluate_corpus(
    systems: Sequence[System], corpus: Corpus, observer: Observer | None = None, per_sentence: bool = False
) -> dict[str, Any]:
    """The first system's scores. A second's are under `baseline`, and a paired bootstrap is under `p_values`.

    Warnings about sentences are logged if there is an `observer`. Under several processes each must call this.
    """
    source, target = corpus.languages
    systems = [
        System(replace(translator, decoder_class=ShardedDecoder), options.updated(src_lang=source, tgt_lang=target))
        for translator, options in systems
    ]
    for translator, options in systems:
        translator.decoder(options)  # a direction that the baseline lacks fails before any work
    with parse_errors_as_input_errors():
        results, p_values = (_contrastive if corpus.is_contrastive() else _parallel)(systems, corpus, observer)
    for result in () if per_sentence else results:
        del result["per_sentence"]
    return results[0] | ({"baseline": results[1], "p_values": p_values} if len(systems) > 1 else {})


def across_languages(results: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The directions' `results` under `languages`, their plain means, and the `win_ratio` over the baseline."""
    each = list(results.values())
    metrics = [name for name in ("bleu", "chrf", "accuracy") if all(name in result for result in each)]
    summary: dict[str, Any] = {name: fmean(result[name] for result in each) for name in metrics}
    if metrics and "baseline" in each[0]:
        summary["baseline"] = {name: fmean(result["baseline"][name] for result in each) for name in metrics}
        summary["win_ratio"] = 100 * fmean(result[metrics[0]] > result["baseline"][metrics[0]] for result in each)
    return summary | {"languages": results}


Outcome = tuple[list[dict[str, Any]], dict[str, float]]


def _parallel(systems: Sequence[System], corpus: Corpus, observer: Observer | None) -> Outcome:
    documents, language = list(corpus.documents()), corpus.languages[1]
    sources, references = ([[pair[side] for pair in document] for document in documents] for side in (0, 1))
    translations = [_translated(system, sources, corpus.name, observer) for system in systems]
    p_values = paired_p_values(translations[0], translations[1], references, language) if len(systems) > 1 else {}
    counts = [{"per_sentence": {"bleu": bleu_counts(each, references, language)}} for each in translations]
    return [parallel_scores(t, references, language) | c for t, c in zip(translations, counts, strict=True)], p_values


def _translated(system: System, sources: list[list[str]], name: str, observer: Observer | None) -> list[list[str]]:
    documents = system.translator.translate(sources, system.options, observer)
    for d, document in enumerate(documents if observer else (), 1):
        for s, result in enumerate(document, 1):
            for warning in (warning for sentence in result.sentences for warning in sentence.warnings):
                logger.warning(f"warning: {name}, document {d}, segment {s}: {warning}")
    return [[result.texts[0] for result in document] for document in documents]


def _contrastive(systems: Sequence[System], corpus: Corpus, observer: Observer | None) -> Outcome:
    examples = list(corpus.contrastive_examples())
    outcomes = [
        contrastive_outcomes(translator.decoder(options), examples, options.context, observer or Observer())
        for translator, options in systems
    ]
    p_values = {"accuracy": paired_p_value(outcomes[0].right, outcomes[1].right)} if len(systems) > 1 else {}
    return [accuracy_scores(each, examples) | {"per_sentence": each.by_metric()} for each in outcomes], p_values
