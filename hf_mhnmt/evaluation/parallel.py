"""BLEU and chrF, by sacreBLEU."""

from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import PairedTest

from ..languages import base_language

Documents = Sequence[Sequence[str]]


def sacrebleu_metrics(target_lang: str) -> dict[str, Metric]:
    # sacreBLEU's own choices for Japanese and Korean need MeCab.
    tokenizer = {"zh": "zh", "ja": "char", "ko": "char"}.get(base_language(target_lang))
    return {"bleu": BLEU(tokenize=tokenizer), "chrf": CHRF()}


def _segments(documents: Documents) -> list[str]:
    return [segment for document in documents for segment in document]


def parallel_scores(translations: Documents, references: Documents, target_lang: str) -> dict[str, Any]:
    """`bleu` and `chrf` over segments, and `document_bleu` and `document_chrf` over whole documents, from 0 to 100."""
    metrics, result = sacrebleu_metrics(target_lang), {}
    for prefix, units in (("", _segments), ("document_", lambda documents: list(map(" ".join, documents)))):
        for name, metric in metrics.items():
            result[prefix + name] = metric.corpus_score(units(translations), [units(references)]).score
    signatures = {name: str(metric.get_signature()) for name, metric in metrics.items()}
    return {**result, "signatures": signatures, "documents": len(references), "segments": len(_segments(references))}


def bleu_counts(translations: Documents, references: Documents, target_lang: str) -> list[list[int]]:
    """All that BLEU needs of each segment: its length, the reference's, and the matching n-grams of orders 1 to 4."""
    metric = sacrebleu_metrics(target_lang)["bleu"]
    pairs = zip(_segments(translations), _segments(references), strict=True)
    scores = (metric.corpus_score([translation], [[reference]]) for translation, reference in pairs)
    return [[score.sys_len, score.ref_len, *score.counts] for score in scores]


def paired_p_values(
    translations: Documents, baseline: Documents, references: Documents, target_lang: str
) -> dict[str, float]:
    """sacreBLEU's paired bootstrap over segments, with 1,000 resamples."""
    metrics = sacrebleu_metrics(target_lang)
    systems: list[tuple[str, Sequence[str]]] = [("baseline", _segments(baseline)), ("model", _segments(translations))]
    if systems[0][1] == systems[1][1]:  # sacreBLEU would call no difference at all significant
        return dict.fromkeys(metrics, 1.0)
    _, table = PairedTest(systems, metrics, [_segments(references)], test_type="bs")()
    columns: list[Any] = list(table.values())[1:]  # the first holds the systems' names
    return {name: float(column[1].p_value) for name, column in zip(metrics, columns, strict=True)}
