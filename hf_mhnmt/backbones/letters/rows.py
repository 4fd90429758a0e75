"""The embedding and output rows of new tokens.

A fine-tuning's learning rate hardly moves a row of T5, whose entries are in the tens, so the rows are fitted first.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ...layers.loss import IGNORED
from ...portable.batching import Example, pad_batch
from ...portable.sentence_decoder import position_limit

RELATIVE_SHARE = 0.25
PENALTY = 1e-3
BATCH_SIZE = 8
MOST_TOKENS = 128


@torch.no_grad()
def start_rows(model: PreTrainedModel, rows: range, unknown: int, relatives: Sequence[int]) -> None:
    """Each row starts near the unknown token's, which the model already reads and writes in that letter's place."""
    if rows.stop > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(rows.stop, mean_resizing=False)
    head = model.get_output_embeddings()
    for table in {model.get_input_embeddings().weight, head.weight, head.bias} - {None}:
        table[rows.start : rows.stop] = table[unknown].lerp(table[list(relatives)], RELATIVE_SHARE)


def fit_rows(model: PreTrainedModel, rows: range, examples: Sequence[Example]) -> None:
    """Move the output rows to where they best predict the examples' labels: a logistic regression on fixed states."""
    limit = min(MOST_TOKENS, position_limit(model))
    short = [example for example in examples if max(len(example["input_ids"]), len(example["labels"])) <= limit]
    if not short:
        return
    states, logits, classes = _observe(model, rows, sorted(short, key=lambda example: len(example["labels"])))
    scale = states.norm(dim=-1).mean()
    change = states.new_zeros(len(rows), states.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        moved = logits + nn.functional.pad(states @ change.T / scale, (1, 0))
        total = nn.functional.cross_entropy(moved, classes, reduction="sum") + PENALTY * change.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    with torch.no_grad():
        model.get_output_embeddings().weight[rows.start : rows.stop] += change / scale


@torch.no_grad()
def _observe(model: PreTrainedModel, rows: range, examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
    """At each label: the state [t, d], the logits [t, 1 + rows] and the class [t]. Class 0 is all the old tokens."""
    seen: list[Tensor] = []
    found = []
    training = model.training
    try:
        with model.eval().get_output_embeddings().register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            for start in range(0, len(examples), BATCH_SIZE):
                padded = pad_batch(examples[start : start + BATCH_SIZE], model.config.pad_token_id)
                batch = {name: tensor.to(model.device) for name, tensor in padded.items()}
                real = batch["labels"] != IGNORED
                logits = model(**batch).logits[real].float()
                old = logits[:, : rows.start].logsumexp(-1, keepdim=True)
                classes = (batch["labels"][real] - rows.start + 1).clamp(min=0)
                found.append(
                    (seen.pop()[real].float(), torch.cat([old, logits[:, rows.start : rows.stop]], 1), classes)
                )
    finally:
        model.train(training)
    states, logits, classes = map(torch.cat, zip(*found, strict=True))
    return states, logits, classes
