"""The Transformer against its paper."""

import math

import pytest
import torch
from naive import Naive, positions
from tiny import VOCAB, batch, examples, logits, same, transformer

from hf_mhnmt import TransformerConfig, TransformerForConditionalGeneration
from hf_mhnmt.layers.loss import translation_loss
from hf_mhnmt.layers.positions import sinusoids

ROWS = examples(with_context=False)


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize("radius", [None, 0, 1, 3])
def test_logits_follow_the_equations(radius):
    model = transformer(attention_radius=radius)
    assert same(logits(model, ROWS), torch.cat([Naive(model).logits(**row) for row in ROWS]))


def test_sinusoids():
    table = sinusoids(torch.arange(50), 32)
    assert same(table, positions(50, 32))
    assert table[0].tolist() == [0, 1] * 16
    assert same(table.square().sum(-1), torch.tensor(16.0))
    assert same(table[3] @ table[10], table[33] @ table[40])


def test_without_positions_the_encoder_is_permutation_equivariant():
    encoder = transformer(positions="none").get_encoder()
    ids, order = torch.tensor([[4, 9, 17, 23, 31]]), [3, 0, 4, 1, 2]
    assert same(encoder(ids[:, order]).last_hidden_state, encoder(ids).last_hidden_state[:, order])


def test_preset_sizes():
    with torch.device("meta"):
        base, big, tiny = (
            TransformerForConditionalGeneration(TransformerConfig.from_preset(name)) for name in ("base", "big", "tiny")
        )
    assert count(base.model.encoder.layers[0]) == 3_152_384
    assert count(base.model.decoder.layers[0]) == 4_204_032
    assert count(base) == 63_082_496
    assert (big.config.d_model, big.config.decoder_ffn_dim, big.config.num_attention_heads) == (1024, 4096, 16)
    assert count(tiny) < count(base) / 10


def test_a_wide_radius_is_full_attention():
    assert same(logits(transformer(attention_radius=11), ROWS), logits(transformer(), ROWS))


def test_restricted_layers_see_as_far_as_their_radii_add_up_to():
    encoder = transformer(attention_radius=2).get_encoder()
    ids = torch.arange(3, 15)[None]
    changed = ids.index_fill(1, torch.tensor([0]), 30)
    moved = (encoder(ids).last_hidden_state != encoder(changed).last_hidden_state).any(-1)[0]
    assert moved.tolist() == [True] * 5 + [False] * 7


def test_label_smoothing_applies_in_training_only():
    model, inputs = transformer(label_smoothing=0.2), batch(ROWS)
    log_p = logits(model, ROWS).log_softmax(-1)
    plain = -log_p.gather(1, inputs["labels"][inputs["labels"] >= 0][:, None]).mean()
    assert same(model(**inputs).loss, plain)
    assert same(model.train()(**inputs).loss, 0.8 * plain - 0.2 * log_p.mean())


@pytest.mark.parametrize("smoothing", [0.0, 0.1, 0.5])
def test_uniform_logits_cost_the_log_of_the_vocabulary(smoothing):
    loss = translation_loss(torch.zeros(1, 3, VOCAB), torch.tensor([[4, 5, -100]]), smoothing, None, None)
    assert loss.item() == pytest.approx(math.log(VOCAB))


def test_accumulated_losses_add_up_to_the_whole_batch():
    model, tokens = transformer(), sum(len(row["labels"]) for row in ROWS)
    parts = [model(**batch([row]), num_items_in_batch=tokens).loss for row in ROWS]
    assert same(sum(parts), model(**batch(ROWS)).loss)


def test_loss_weights_scale_each_label():
    model, row = transformer(), {"input_ids": [4, 5, 1], "labels": [6, 7, 1]}
    second = -logits(model, [row]).log_softmax(-1)[1, 7]
    assert same(model(**batch([row | {"loss_weights": [0.0, 6.0, 0.0]}])).loss, 6 * second / 3)


def test_learned_positions_refuse_a_longer_input():
    with pytest.raises(ValueError, match="9 tokens exceed this model's 8 positions"):
        transformer(positions="learned", max_position_embeddings=8)(torch.full((1, 9), 5))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"d_model": 30}, "divided among 8"), ({"attention_radius": -1}, "0 or more"), ({"norm": "batch"}, "norm")],
)
def test_bad_settings_fail_at_construction(options, message):
    with pytest.raises(Exception, match=message):
        TransformerConfig(**options)
