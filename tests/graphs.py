"""Tiny GraphSeq2Seq models, random trees, and spaCy's pipelines."""

import os
from importlib.util import find_spec

import pytest
import torch
from tiny import VOCAB, scramble

from hf_mhnmt import GraphSeq2SeqConfig, GraphSeq2SeqForConditionalGeneration

GRAPH_SIZE = {
    "vocab_size": VOCAB,
    "embedding_dim": 10,
    "relation_dim": 4,
    "graph_dim": 8,
    "graph_steps": 3,
    "highway_layers": 2,
    "encoder_dim": 6,
    "decoder_dim": 14,
    "dropout": 0.0,
}


def graph(**options):
    torch.manual_seed(0)
    return scramble(GraphSeq2SeqForConditionalGeneration(GraphSeq2SeqConfig(**GRAPH_SIZE | options)))


def random_tree(size, seed=0):
    """Edges with any relation but the self-loop's. Early nodes get many dependents."""
    generator = torch.Generator().manual_seed(seed)
    order = torch.randperm(size, generator=generator).tolist()
    draws = torch.randint(1000, (size, 2), generator=generator).tolist()
    return [[order[head % min(k, 3)], order[k], 1 + relation % 6] for k, (head, relation) in enumerate(draws) if k]


def with_trees(rows):
    return [row | {"edges": random_tree(len(row["input_ids"]) - 1, seed)} for seed, row in enumerate(rows)]


def require_parser(name="en_core_web_sm"):
    if not find_spec(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed. Run: make parsers")
