"""Translate parallel documents and score the result with sacreBLEU."""

from typing import Any

from sacrebleu.metrics import BLEU, CHRF

from ..corpora.readers import Corpus
from ..languages import base_language
from ..translation.pipeline import TranslationPipeline


def corpus_scores(translations: list[str], references: list[str], target_lang: str) -> dict[str, Any]:
    """`bleu` and `chrf` from 0 to 100, with the signatures that make them reproducible."""
    # sacreBLEU's own choices for Japanese and Korean need MeCab.
    tokenizer = {"zh": "zh", "ja": "char", "ko": "char"}.get(base_language(target_lang))
    metrics = {"bleu": BLEU(tokenize=tokenizer), "chrf": CHRF()}
    scores = {name: metric.corpus_score(translations, [references]).score for name, metric in metrics.items()}
    return scores | {"signatures": {name: str(metric.get_signature()) for name, metric in metrics.items()}}


def evaluate_parallel(pipe: TranslationPipeline, corpus: Corpus, **options: Any) -> dict[str, Any]:
    documents = list(corpus.documents())
    translated = pipe.translate_documents([[pair.source for pair in document] for document in documents], **options)
    translations = [text for document in translated for text in document]
    references = [pair.target for document in documents for pair in document]
    counts = {"documents": len(documents), "segments": len(references)}
    return corpus_scores(translations, references, corpus.target_lang) | counts
