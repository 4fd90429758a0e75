"""How often CLSR's hard gates choose the language's own path, found by scoring given translations."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from ..backbones.codec import Codec
from ..corpora.corpus import Corpus
from ..corpora.examples import encode_windows
from ..corpora.windows import Window
from ..errors import InputError
from ..layers.loss import IGNORED
from ..portable.batching import pad_batch

BATCH_SIZE = 32


def gate_usage(model: Any, tokenizer: Any, corpora: Sequence[Corpus]) -> dict[str, Any]:
    """The share of open gates: overall (`usage`), by sub-layer (`sublayers`), and so for each of the `languages`."""
    config = model.config
    counts = {"-".join(c.languages): _counts(model, Codec(config, tokenizer, *c.languages), c) for c in corpora}

    def shares(found: Tensor) -> dict[str, float]:
        return dict(zip(config.sublayer_names(), (found[0] / found[1]).tolist(), strict=True))

    total = torch.stack(list(counts.values())).sum(0)
    return {
        "budget": config.routing_budget if config.routing == "learned" else None,
        "usage": float(total[0].sum() / total[1].sum()),
        "sublayers": shares(total),
        "languages": {direction: shares(found) for direction, found in counts.items()},
    }


def with_ls_scores(usages: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """LSScore is a sub-layer's usage less the budget, averaged over the `models` whose gates are learned."""
    learned = [usage for usage in usages.values() if usage["budget"] is not None]
    if len({tuple(usage["sublayers"]) for usage in learned}) > 1:
        raise InputError("The models have different numbers of layers, so their sub-layers cannot be compared.")
    names = learned[0]["sublayers"] if learned else []
    scores = {name: fmean(usage["sublayers"][name] - usage["budget"] for usage in learned) for name in names}
    return {"models": usages, "ls_score": scores, "dedicated_sublayers": [n for n, s in scores.items() if s > 0]}


@torch.inference_mode()
def _counts(model: Any, codec: Codec, corpus: Corpus) -> Tensor:
    """[2, sub-layers]: the open gates, and all gates. End tokens count, and padding does not."""
    if corpus.is_contrastive():
        raise InputError(f"{corpus.name} is a contrastive set. Gates are counted on parallel text.")
    windows = [Window(*pair, []) for document in corpus.document_streams() for pair in document]
    examples = sorted(encode_windows(windows, codec, None), key=lambda example: len(example["labels"]))
    total = torch.zeros(2, len(model.config.sublayer_names()), dtype=torch.float64)
    for start in range(0, len(examples), BATCH_SIZE):
        batch = pad_batch(examples[start : start + BATCH_SIZE], model.config.pad_token_id)
        output = model(**{name: tensor.to(model.device) for name, tensor in batch.items()})
        masks = batch["attention_mask"].bool(), batch["labels"] != IGNORED
        for_stacks = zip((output.encoder_gates, output.decoder_gates), masks, strict=True)
        stacks = [gates.cpu().double()[mask] for gates, mask in for_stacks]  # [tokens, sub-layers]
        total += torch.cat([torch.stack([gates.sum(0), torch.ones_like(gates).sum(0)]) for gates in stacks], 1)
    return total
