"""A task that only the graph can solve.

A sentence is a few words and a question mark in random order, and its graph is a chain through them in another random
order. The translation is the question mark's head, and then that word's head.
"""

import pytest
import torch

from hf_mhnmt import GraphSeq2SeqConfig, GraphSeq2SeqForConditionalGeneration

WORDS, QUESTION, RELATION = 5, 2, 3
STEPS = 150


def task(count):
    tokens = QUESTION + torch.rand(count, WORDS + 1).argsort(-1)
    chain = (torch.rand(count, WORDS + 1) - (tokens == QUESTION).float()).argsort(-1)  # from the question mark upwards
    edges = torch.stack([chain[:, 1:], chain[:, :-1], torch.full((count, WORDS), RELATION)], -1)
    return {"input_ids": tokens, "edges": edges, "labels": tokens.gather(1, chain[:, 1:3])}


def train(**options):
    torch.manual_seed(0)
    widths = dict.fromkeys(("embedding_dim", "graph_dim", "encoder_dim", "decoder_dim"), 32)
    settings = {"vocab_size": QUESTION + WORDS + 1, "graph_steps": 2, "dropout": 0.0, "label_smoothing": 0.0}
    model = GraphSeq2SeqForConditionalGeneration(
        GraphSeq2SeqConfig.from_preset("tiny", **widths, **settings, **options)
    )
    optimiser = torch.optim.Adam(model.train().parameters(), lr=5e-3, betas=(0.9, 0.98), fused=True)
    for _ in range(STEPS):
        optimiser.zero_grad()
        model(**task(32)).loss.backward()
        optimiser.step()
    return model.eval()


def accuracy(model, true_graphs=True):
    """The share of new sentences with both words right. Chance is 1 in 20."""
    inputs = task(500)
    edges = inputs["edges"] if true_graphs else inputs["edges"].roll(1, 0)
    output = model.generate(inputs["input_ids"], edges=edges, max_new_tokens=2)
    return (output[:, 1:] == inputs["labels"]).all(-1).float().mean().item()


@pytest.mark.parametrize("options", [{}, {"variant": "separate", "neighbour_sum": "plain"}], ids=str)
def test_it_is_learnt_from_the_graph(options):
    model = train(**options)
    assert accuracy(model) > 0.95
    assert accuracy(model, true_graphs=False) < 0.15


def test_it_cannot_be_learnt_with_the_graph_off():
    assert accuracy(train(use_graph=False)) < 0.15
