"""A task that only a chain of two hops can solve.

The older context sentence maps keys to links, the nearer one maps links to values, and both maps are new in every
example. The source is a key and its translation is the value.
"""

import torch
from tiny import SIZE

from hf_mhnmt import MultiHopConfig, MultiHopForConditionalGeneration

N = 4
KEYS, VALUES, FIRST_MAP, SECOND_MAP = 2, 2 + N, 2 + 2 * N, 2 + 2 * N + N * N


def task(count):
    links, values = torch.rand(2, count, N).argsort(-1)
    key = torch.randint(N, (count, 1))
    entries = torch.arange(N) * N  # a token stands for one entry of a map
    return {
        "input_ids": KEYS + key,
        "source_context_ids": torch.stack([FIRST_MAP + entries + links, SECOND_MAP + entries + values], 1),
        "labels": VALUES + values.gather(1, links.gather(1, key)),
    }


def train(window):
    """Until the task is learnt, which takes about 400 steps, or for 1,500."""
    torch.manual_seed(0)
    size = {"d_model": 64, "encoder_attention_heads": 4, "encoder_layers": 1, "decoder_layers": 1}
    parts = {"window": window, "target_hops": False, "draft_attention": False, "positions": "none"}
    config = MultiHopConfig(**SIZE | size | {"vocab_size": SECOND_MAP + N * N}, **parts, label_smoothing=0.0)
    model = MultiHopForConditionalGeneration(config).train()
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, betas=(0.9, 0.98), fused=True)
    for _ in range(1500):
        optimiser.zero_grad()
        loss = model(**task(64)).loss
        loss.backward()
        optimiser.step()
        if loss < 0.01:
            break
    return model.eval()


def accuracy(model, context=True):
    inputs = task(1000)
    labels = inputs.pop("labels")
    output = model.generate(**inputs if context else {"input_ids": inputs["input_ids"]}, max_new_tokens=1)
    return (output[:, 1:] == labels).float().mean().item()


def test_two_hops_learn_it_and_fail_with_the_context_off():
    model = train(window=2)
    assert accuracy(model) > 0.95
    assert accuracy(model, context=False) < 1 / N + 0.1


def test_one_hop_cannot_learn_it():
    assert accuracy(train(window=1)) < 1 / N + 0.1
