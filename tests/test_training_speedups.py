"""The trainer's shortcuts give the loss and gradients of the plain forward and backward pass."""

import copy

import pytest
import torch
from tiny import LIGHT, MANY_TO_MANY, T5_LIKE, batch, examples, in_languages, multihop, transformer

from hf_mhnmt.training import cpu_steps
from hf_mhnmt.training.cpu_steps import projected_loss, quick_linear_layers
from hf_mhnmt.training.frozen_states import FrozenStates, has_frozen_states


def assert_same_step(model, reference, loss, expected, tolerance=1e-4):
    expected.backward()
    torch.testing.assert_close(loss, expected, atol=tolerance, rtol=tolerance)
    for (name, found), wanted in zip(model.named_parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(found.grad, wanted.grad, atol=tolerance, rtol=10 * tolerance, msg=name)


@pytest.mark.parametrize("options", [{}, {"output_bias": True, "scale_output": True, "label_smoothing": 0.0}])
def test_the_quick_loss_and_layers(options, monkeypatch):
    monkeypatch.setattr(cpu_steps, "LOGITS_AT_ONCE", 1)
    model = transformer(d_model=64, **options).train()
    reference, inputs = copy.deepcopy(model), batch(examples([0] * 30, with_context=False))
    inputs |= {"loss_weights": torch.rand(inputs["labels"].shape), "num_items_in_batch": 500}
    model.activation_checkpointing_enable()
    with quick_linear_layers(model):
        assert "forward" in vars(model.model.encoder.layers[0].self_attn.q_proj)
        output = model(**inputs, _projected_loss=projected_loss)
        (3 * output.loss).backward()
    assert output.logits is None and not any("forward" in vars(module) for module in model.modules())
    assert_same_step(model, reference, 3 * output.loss, 3 * reference(**inputs).loss)


@pytest.mark.parametrize("options", [T5_LIKE, MANY_TO_MANY | {"source_hops": False}])
def test_frozen_states_are_computed_once_and_are_the_backbones(options):
    model = multihop(**LIGHT, **options).train()
    assert not has_frozen_states(model)
    model.freeze_backbone()
    assert has_frozen_states(model)
    reference, inputs = copy.deepcopy(model), batch(in_languages(examples(), model.config))
    model.model.context = FrozenStates(model)
    model(**inputs)
    kept = {pair: known.states for pair, known in model.model.context.states.known.items()}
    (loss := model(**inputs).loss).backward()
    assert kept and all(known.states is kept[pair] for pair, known in model.model.context.states.known.items())
    assert_same_step(model, reference, loss, reference(**inputs).loss, tolerance=2e-3)  # they are stored in fp16
