"""Score a model on a corpus of either kind, alone or against a baseline."""

import copy
from statistics import fmean
from typing import Any

from ..corpora.corpus import Corpus
from ..corpora.parse_checks import parse_errors_as_input_errors
from ..distributed import ShardedDecoder
from ..integration.pipeline import TranslationPipeline
from ..translation.checks import Reporter
from .contrastive import accuracy_scores, contrastive_outcomes, paired_p_value
from .parallel import bleu_counts, paired_p_values, parallel_scores


def evaluate_corpus(
    pipe: TranslationPipeline,
    corpus: Corpus,
    reporter: Reporter,
    baseline: TranslationPipeline | None = None,
    per_sentence: bool = False,
) -> dict[str, Any]:
    """With a `baseline`, the result has its scores under `baseline` and a paired bootstrap under `p_values`.

    Under several processes each must call this, and does its share.
    """
    pipes = [_for_corpus(each, corpus) for each in (pipe, baseline) if each]
    with parse_errors_as_input_errors():
        results, p_values = (_contrastive if corpus.is_contrastive() else _parallel)(pipes, corpus, reporter)
    for result in () if per_sentence else results:
        del result["per_sentence"]
    return results[0] | ({"baseline": results[1], "p_values": p_values} if baseline else {})


def across_languages(results: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The directions' `results` under `languages`, their plain means, and the `win_ratio` over the baseline."""
    each = list(results.values())
    metrics = [name for name in ("bleu", "chrf", "accuracy") if all(name in result for result in each)]
    summary: dict[str, Any] = {name: fmean(result[name] for result in each) for name in metrics}
    if metrics and "baseline" in each[0]:
        summary["baseline"] = {name: fmean(result["baseline"][name] for result in each) for name in metrics}
        summary["win_ratio"] = 100 * fmean(result[metrics[0]] > result["baseline"][metrics[0]] for result in each)
    return summary | {"languages": results}


def _for_corpus(pipe: TranslationPipeline, corpus: Corpus) -> TranslationPipeline:
    pipe = copy.copy(pipe)
    pipe.decoder_class = ShardedDecoder
    pipe.options = pipe.options | dict(zip(("src_lang", "tgt_lang"), corpus.languages, strict=True))
    return pipe


Outcome = tuple[list[dict[str, Any]], dict[str, float]]


def _parallel(pipes: list[TranslationPipeline], corpus: Corpus, reporter: Reporter) -> Outcome:
    documents, language = list(corpus.documents()), corpus.languages[1]
    sources, references = ([[pair[side] for pair in document] for document in documents] for side in (0, 1))
    translations = [pipe.translate_documents(sources, observer=reporter) for pipe in pipes]
    p_values = paired_p_values(translations[0], translations[1], references, language) if len(pipes) > 1 else {}
    counts = [{"per_sentence": {"bleu": bleu_counts(each, references, language)}} for each in translations]
    return [parallel_scores(t, references, language) | c for t, c in zip(translations, counts, strict=True)], p_values


def _contrastive(pipes: list[TranslationPipeline], corpus: Corpus, reporter: Reporter) -> Outcome:
    examples = list(corpus.contrastive_examples())
    outcomes = [
        contrastive_outcomes(p.build_decoder(), examples, p.options.get("context", True), reporter) for p in pipes
    ]
    p_values = {"accuracy": paired_p_value(outcomes[0].right, outcomes[1].right)} if len(pipes) > 1 else {}
    return [accuracy_scores(each, examples) | {"per_sentence": each.by_metric()} for each in outcomes], p_values
