"""Does the model prefer the correct translation to ones that differ only in what the context decides?"""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from torch import nn

from ..corpora.examples import encode_window, sources_to_draft
from ..corpora.readers import ContrastiveExample
from ..corpora.windows import Window, contrastive_window
from ..models.batching import pad_batch
from ..models.sentence_decoder import SentenceDecoder
from ..models.two_pass import Observer, reads_context


def evaluate_contrastive(
    decoder: SentenceDecoder, examples: Sequence[ContrastiveExample], context: bool, observer: Observer
) -> dict[str, Any]:
    """`accuracy` from 0 to 1, where a tie is wrong, overall and by category.

    A context model reads the example's reference context and its own draft, which is the same for all candidates.
    `wrong_context_accuracy` repeats that with another example's context, to show what context did not earn.
    """
    context = context and reads_context(decoder.model.config)
    windows = [contrastive_window(example, decoder.model.config.window if context else 0) for example in examples]
    drafts = _drafts(decoder, windows, observer) if context else None
    right = _prefers_correct(decoder, windows, drafts, observer)

    by_category: dict[str, list[bool]] = {}
    for example, outcome in zip(examples, right, strict=True):
        if example.category is not None:
            by_category.setdefault(example.category, []).append(outcome)
    result: dict[str, Any] = {"accuracy": fmean(right), "examples": len(right)}
    if context and len(windows) > 1:
        result["wrong_context_accuracy"] = fmean(_prefers_correct(decoder, swap_contexts(windows), drafts, observer))
    categories = {
        name: {"accuracy": fmean(found), "examples": len(found)} for name, found in sorted(by_category.items())
    }
    return result | {"categories": categories}


def swap_contexts(windows: Sequence[Window]) -> list[Window]:
    """Give every window another's context, by one fixed random cycle."""
    order = random.Random(0).sample(range(len(windows)), len(windows))
    donors = dict(zip(order, order[1:] + order[:1], strict=True))
    return [window._replace(context=windows[donors[index]].context) for index, window in enumerate(windows)]


def _drafts(decoder: SentenceDecoder, windows: list[Window], observer: Observer) -> dict[str, str]:
    sources = list(dict.fromkeys(sources_to_draft(windows)))
    observer.begin("drafting", len(sources))
    return decoder.draft(sources, observer.advance)


def _prefers_correct(
    decoder: SentenceDecoder, windows: list[Window], drafts: dict[str, str] | None, observer: Observer
) -> list[bool]:
    inputs = [encode_window(window, decoder.codec, drafts) for window in windows]
    candidates = [decoder.codec.encode_targets([window.target, *window.incorrect]) for window in windows]
    order = sorted(range(len(windows)), key=lambda index: len(candidates[index][0]))
    right = [False] * len(windows)
    observer.begin("scoring", len(windows))
    for start in range(0, len(order), decoder.batch_size):
        indices = order[start : start + decoder.batch_size]
        scores = candidate_scores(decoder, [inputs[i] for i in indices], [candidates[i] for i in indices])
        for index, (correct, *incorrect) in zip(indices, scores, strict=True):
            # Candidates that tokenise alike are a tie, whatever rounding says.
            right[index] = correct > max(incorrect) and candidates[index][0] not in candidates[index][1:]
        observer.advance(len(indices))
    return right


@torch.inference_mode()
def candidate_scores(
    decoder: SentenceDecoder, inputs: list[dict[str, Any]], candidates: list[list[list[int]]]
) -> list[list[float]]:
    """The summed log-probability of each input's candidates. An input is encoded once for all of them."""
    model, pad = decoder.model, decoder.codec.tokenizer.pad_token_id or 0
    batch = {name: tensor.to(model.device) for name, tensor in pad_batch(inputs, pad).items() if name != "labels"}
    encoded = (getattr(model.base_model, "encode", None) or model.get_encoder())(**batch)

    counts = [len(group) for group in candidates]
    repeats = torch.tensor(counts, device=model.device)
    encoded = type(encoded)(**{name: value.repeat_interleave(repeats, 0) for name, value in encoded.items()})
    labels = pad_batch([{"labels": ids} for group in candidates for ids in group], pad)["labels"].to(model.device)
    mask = batch["attention_mask"].repeat_interleave(repeats, 0)
    logits = model(encoder_outputs=encoded, attention_mask=mask, labels=labels).logits
    losses = nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
    return [group.tolist() for group in (-losses.view_as(labels).sum(-1)).split(counts)]
