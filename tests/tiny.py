"""Tiny random models and inputs."""

from pathlib import Path

import torch

from hf_mhnmt import (
    ClsrConfig,
    ClsrForConditionalGeneration,
    HighwayConfig,
    HighwayForConditionalGeneration,
    MultiHopConfig,
    MultiHopForConditionalGeneration,
    TransformerConfig,
    TransformerForConditionalGeneration,
)
from hf_mhnmt.models.multihop.configuration_multihop import LIGHT_FORM
from hf_mhnmt.portable.batching import pad_batch

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "examples" / "corpus"
VOCAB = 40
SIZE = {
    "vocab_size": VOCAB,
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "dropout": 0.0,
}
T5_LIKE = {"positions": "relative", "norm": "rms", "pre_norm": True, "bias": False, "gated_ffn": True}
MANY_TO_MANY = {"source_langs": ["en", "de"], "target_langs": ["de", "fr", "ro"]}
LIGHT = LIGHT_FORM | {"hop_rank": 2, "gate_rank": 2}


def scramble(model):
    """Move every weight off its initial value, so that no zero or one hides a fault."""
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.2 * torch.randn(parameter.shape, generator=generator)
    return model.eval()


def transformer(**options):
    torch.manual_seed(0)
    return scramble(TransformerForConditionalGeneration(TransformerConfig(**SIZE | options)))


def multihop(**options):
    torch.manual_seed(0)
    return scramble(MultiHopForConditionalGeneration(MultiHopConfig(**SIZE | options)))


def highway(**options):
    torch.manual_seed(0)
    return scramble(HighwayForConditionalGeneration(HighwayConfig(**SIZE | options)))


def clsr(**options):
    torch.manual_seed(0)
    settings = SIZE | MANY_TO_MANY | {"routing_gate_width": 8} | options
    return scramble(ClsrForConditionalGeneration(ClsrConfig(**settings)))


def in_languages(rows, config):
    """The rows, each in other languages of those that the model has."""
    sides = {side: len(config.languages(side)) for side in ("source", "target")}
    return [
        row | {f"{side}_lang_ids": (index + 1) % count for side, count in sides.items() if count > 1}
        for index, row in enumerate(rows)
    ]


def examples(context_sizes=(3, 1, 0), with_context=True, seed=0):
    """Sentences of different lengths, with so many sentences of context each."""
    generator = torch.Generator().manual_seed(seed)

    def sentence():
        length = int(torch.randint(2, 12, (), generator=generator))
        return [*torch.randint(3, VOCAB, (length,), generator=generator).tolist(), 1]

    found = [
        {
            "input_ids": sentence(),
            "labels": sentence(),
            "draft_ids": sentence(),
            "source_context_ids": [sentence() for _ in range(size)],
            "target_context_ids": [sentence() for _ in range(size)],
        }
        for size in context_sizes
    ]
    return found if with_context else [without(e, "draft", "context") for e in found]


def without(inputs, *words):
    return {name: value for name, value in inputs.items() if not any(word in name for word in words)}


def batch(rows):
    return pad_batch(rows, pad_token_id=0)


@torch.no_grad()
def logits(model, rows):
    """The logits at the real labels of all rows, one after another."""
    inputs = batch(rows)
    return model(**inputs).logits[inputs["labels"] != -100]


def same(first, second):
    return torch.allclose(first, second, atol=1e-4)
