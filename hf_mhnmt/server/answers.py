"""From the results of tasks to the fields of an answer."""

from collections.abc import Sequence
from typing import Any

from ..portable.sentence_translator import SentenceResult
from ..translation.confidence import LOW
from ..translation.report.words import WORD, changed_words
from .lanes import Task
from .schemas import Asked, Detection, Sentence, TextAnswer, TextRequest


def text_answer(asked: TextRequest, tasks: Sequence[Task], detections: Sequence[Detection | None]) -> TextAnswer:
    rows: list[dict[str, Any]] = []
    for task, detection in zip(tasks, detections, strict=True):
        best, *others = dict.fromkeys(task.result().texts)
        alternatives = {"alternatives": others[: asked.alternatives]} if asked.alternatives else {}
        rows.append({"translatedText": best} | alternatives | details(asked, task, detection))
    if isinstance(asked.q, str):
        return TextAnswer(**rows[0])
    names = {"translatedText"}.union(*rows)
    columns: dict[str, Any] = {name: [row.get(name, []) for row in rows] for name in names}
    return TextAnswer(**columns)


def details(asked: Asked, task: Task, detection: Detection | None) -> dict[str, Any]:
    """What the answers for a text and for a file share."""
    sentences, place = task.result().sentences, task.file.places()
    warnings = [f"{place(each.offset).name}: {warning}" for each in sentences for warning in each.warnings]
    found = {
        "detectedLanguage": detection,
        "sentences": list(map(_sentence, sentences)) if asked.sentences else None,
        "warnings": warnings or None,
    }
    return {name: value for name, value in found.items() if value is not None}


def _sentence(result: SentenceResult) -> Sentence:
    left, entered = changed_words(result.draft, result.translation)
    return Sentence(
        **result.as_dict(),
        doubtful=(result.confidence or 0) < LOW,
        removed=_spans(result.draft, left),
        added=_spans(result.translation, entered),
    )


def _spans(text: str, positions: set[int]) -> list[tuple[int, int]]:
    return [word.span() for index, word in enumerate(WORD.finditer(text)) if index in positions]
