"""Our metrics as `evaluate` modules, which unlike `evaluate.load("sacrebleu")` need no download."""

from typing import Any

import datasets
import evaluate

from ..errors import InputError
from .parallel import sacrebleu_metrics

_TEXT = datasets.Value("string")
_SCORE = datasets.Value("float64")


class _SacrebleuMetric(evaluate.Metric):
    key: str

    def _info(self) -> evaluate.MetricInfo:
        features = [datasets.Features(predictions=_TEXT, references=kind) for kind in (_TEXT, datasets.List(_TEXT))]
        description = f"Corpus {self.key} by sacreBLEU, from 0 to 100. A segment may have several references."
        return evaluate.MetricInfo(description=description, citation="", features=features)

    def _compute(self, predictions: list[str], references: list[Any], target_lang: str = "en") -> dict[str, Any]:
        groups = [[reference] if isinstance(reference, str) else reference for reference in references]
        streams = [[group[k] if k < len(group) else None for group in groups] for k in range(max(map(len, groups)))]
        metric: Any = sacrebleu_metrics(target_lang)[self.key]
        score = metric.corpus_score(predictions, streams).score
        return {self.key: score, f"{self.key}_signature": str(metric.get_signature())}


class Bleu(_SacrebleuMetric):
    key = "bleu"


class Chrf(_SacrebleuMetric):
    key = "chrf"


class ContrastiveAccuracy(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        description = "A prediction is the candidates' scores, and a reference the correct one's index. A tie is wrong."
        features = datasets.Features(predictions=datasets.List(_SCORE), references=datasets.Value("int32"))
        return evaluate.MetricInfo(description=description, citation="", features=features)

    def _compute(self, predictions: list[list[float]], references: list[int]) -> dict[str, float]:
        right = [
            all(scores[correct] > score for index, score in enumerate(scores) if index != correct)
            for scores, correct in zip(predictions, references, strict=True)
        ]
        return {"accuracy": sum(right) / len(right)}


_MODULES = {"bleu": Bleu, "chrf": Chrf, "contrastive_accuracy": ContrastiveAccuracy}


def load_metric(name: str, **options: Any) -> evaluate.Metric:
    """`bleu`, `chrf` or `contrastive_accuracy`. `options` are those of `evaluate.load`, such as `keep_in_memory`."""
    if name not in _MODULES:
        raise InputError(f"There is no metric {name!r}. Choose one of: {', '.join(_MODULES)}.")
    return _MODULES[name](**options)
