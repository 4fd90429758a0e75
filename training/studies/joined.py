"""The usual rival of a context model: a sentence model that is given the earlier sentences joined on, on both sides."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_mhnmt.atomic import write_file
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.windows import Window, contrastive_window, document_windows
from hf_mhnmt.evaluation.parallel import bleu_counts, parallel_scores


@dataclass
class Joining:
    """A model that was not fine-tuned knows no `separator` but the space, so its output cannot be taken apart."""

    window: int
    separator: str = " "

    def source(self, window: Window) -> str:
        return self.separator.join([*(pair.source for pair in window.context), window.source])

    def write(self, corpus: Corpus, path: Path, pipe: Any = None) -> Path:
        """The corpus with its context joined on. `pipe` translates context that has no reference."""
        write_file(
            path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in self._rows(corpus, pipe)).encode()
        )
        return path

    def _rows(self, corpus: Corpus, pipe: Any) -> Iterator[dict[str, Any]]:
        if not corpus.is_contrastive():
            for number, document in enumerate(corpus.documents()):
                for window in document_windows(document, self.window):
                    texts = self.source(window), self._target(window, window.target, {})
                    yield {"doc_id": str(number), "translation": dict(zip(corpus.languages, texts, strict=True))}
            return
        examples = list(corpus.contrastive_examples())
        windows = [contrastive_window(example, self.window) for example in examples]
        lacking = sorted({pair.source for window in windows for pair in window.context if not pair.target})
        drafts = dict(zip(lacking, pipe.translate_documents([lacking])[0], strict=True)) if lacking else {}
        for example, window in zip(examples, windows, strict=True):
            correct, *incorrect = (self._target(window, text, drafts) for text in (window.target, *window.incorrect))
            yield {
                "source": self.source(window),
                "correct": correct,
                "incorrect": incorrect,
                "category": example.category,
            }

    def _target(self, window: Window, text: str, drafts: dict[str, str]) -> str:
        return self.separator.join([*(pair.target or drafts[pair.source] for pair in window.context), text])

    def translation_scores(self, corpus: Corpus, pipe: Any) -> dict[str, Any]:
        """As from `mhnmt evaluate --per-sentence`. A sentence's translation is what follows the last separator."""
        documents, language = list(corpus.documents()), corpus.languages[1]
        sources = [list(map(self.source, document_windows(document, self.window))) for document in documents]
        joined = pipe.translate_documents(sources, split_sentences=False)
        translations = [[text.rpartition(self.separator.strip())[2].strip() for text in texts] for texts in joined]
        references = [[pair.target for pair in document] for document in documents]
        counts = bleu_counts(translations, references, language)
        return parallel_scores(translations, references, language) | {"per_sentence": {"bleu": counts}}
