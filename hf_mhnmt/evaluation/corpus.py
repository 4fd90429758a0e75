"""Score a model on a corpus of either kind, alone or against a baseline."""

from typing import Any

from ..corpora.corpus import Corpus
from ..distributed import ShardedDecoder
from ..translation.checks import Reporter
from ..translation.pipeline import TranslationPipeline
from .contrastive import accuracy_scores, contrastive_outcomes, paired_p_value
from .parallel import paired_p_values, parallel_scores


def evaluate_corpus(
    pipe: TranslationPipeline, corpus: Corpus, reporter: Reporter, baseline: TranslationPipeline | None = None
) -> dict[str, Any]:
    """With a `baseline`, the result has its scores under `baseline` and a paired bootstrap under `p_values`.

    Under several processes each must call this, and does its share.
    """
    pipes = [pipe, baseline] if baseline else [pipe]
    for each in pipes:
        each.decoder_class = ShardedDecoder
    results, p_values = (_contrastive if corpus.is_contrastive() else _parallel)(pipes, corpus, reporter)
    return results[0] | ({"baseline": results[1], "p_values": p_values} if baseline else {})


Outcome = tuple[list[dict[str, Any]], dict[str, float]]


def _parallel(pipes: list[TranslationPipeline], corpus: Corpus, reporter: Reporter) -> Outcome:
    documents, language = list(corpus.documents()), corpus.languages[1]
    sources, references = ([[pair[side] for pair in document] for document in documents] for side in (0, 1))
    translations = [pipe.translate_documents(sources, observer=reporter) for pipe in pipes]
    p_values = paired_p_values(translations[0], translations[1], references, language) if len(pipes) > 1 else {}
    return [parallel_scores(each, references, language) for each in translations], p_values


def _contrastive(pipes: list[TranslationPipeline], corpus: Corpus, reporter: Reporter) -> Outcome:
    examples = list(corpus.contrastive_examples())
    outcomes = [
        contrastive_outcomes(p.build_decoder(), examples, p.options.get("context", True), reporter) for p in pipes
    ]
    p_values = {"accuracy": paired_p_value(outcomes[0].right, outcomes[1].right)} if len(pipes) > 1 else {}
    return [accuracy_scores(each, examples) for each in outcomes], p_values
