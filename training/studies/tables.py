"""A study's table, from the scores of single sentences alone. It needs no model and no corpus.

python training/studies/tables.py training/studies/STUDY.yaml
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from study import Study, load_study

RESAMPLES = 1000


def scores(items: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """BLEU or percent right, for each row of `uses` [samples, items], which says how often each item is drawn."""
    if items.ndim == 1:
        return 100 * (uses @ items) / len(items)
    length, reference_length = (uses @ items[:, :2]).T
    precisions = (uses @ items[:, 2:]) / (uses @ np.maximum(items[:, :1] - np.arange(4), 0))
    return 100 * np.exp(np.minimum(0, 1 - reference_length / length)) * precisions.prod(1) ** 0.25


def gain_interval(items: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the gain under a paired bootstrap."""
    uses = np.random.default_rng(0).multinomial(len(items), np.full(len(items), 1 / len(items)), RESAMPLES)
    low, high = np.percentile(scores(items, uses) - scores(baseline, uses), [2.5, 97.5])
    return low, high


def cell(result: dict[str, Any] | None, baseline: dict[str, Any] | None) -> str:
    if result is None:
        return ""
    metric, digits = ("bleu", 2) if "bleu" in result else ("accuracy", 1)
    items = np.array(result["per_sentence"][metric])
    text = f"{scores(items, np.ones((1, len(items))))[0]:.{digits}f}"
    if baseline is not None and baseline is not result:
        low, high = gain_interval(items, np.array(baseline["per_sentence"][metric]))
        text += f" ({low:+.1f} to {high:+.1f})"
    if "wrong_context_accuracy" in result:
        text += f" / {100 * result['wrong_context_accuracy']:.1f}"
    return text


def table(study: Study) -> str:
    """A cell has the score, the interval of its gain over the first run, and the score with wrong context."""
    results = {name: found for name in study.runs if (found := study.results(name))["tests"]}
    first = results.get(next(iter(study.runs)), {"tests": {}})["tests"]
    sizes = ["Trained weights"] if study.recipe else []
    rows = [["Run", *sizes, *study.tests], ["---"] * (1 + len(sizes) + len(study.tests))]
    for name, found in results.items():
        training = found.get("training")
        size = f"{(training['added_weights'] or training['weights']) / 1e6:.2f}M" if training else ""
        rows.append([name, *[size] * len(sizes), *(cell(found["tests"].get(t), first.get(t)) for t in study.tests)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    print(table(load_study(Path(sys.argv[1]))))
