"""The trainer's shortcuts give the loss and gradients of the plain forward and backward pass."""

import copy

import pytest
import torch
from graphs import graph
from tiny import LIGHT, MANY_TO_MANY, T5_LIKE, batch, examples, in_languages, multihop, transformer, without

from hf_mhnmt import MultiHopForConditionalGeneration
from hf_mhnmt.backbones.loading import load_into_stack
from hf_mhnmt.layers.low_rank import adapter_parameters
from hf_mhnmt.training.arguments import RecipeArguments
from hf_mhnmt.training.cpu import loss as frozen_loss
from hf_mhnmt.training.cpu.frozen_pass import FrozenPass, has_frozen_backbone
from hf_mhnmt.training.trainer import TranslationTrainer


def assert_same_step(model, reference, loss, expected, tolerance=1e-4):
    expected.backward()
    torch.testing.assert_close(loss, expected, atol=tolerance, rtol=tolerance)
    for (name, found), wanted in zip(model.named_parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(found.grad, wanted.grad, atol=tolerance, rtol=10 * tolerance, msg=name)


def test_training_in_bf16_on_a_cpu_avoids_the_fused_attention(monkeypatch):
    model, inputs = transformer().train(), batch(examples(with_context=False))
    expected = model(**inputs).loss
    monkeypatch.delattr(torch.nn.functional, "scaled_dot_product_attention")
    with torch.autocast("cpu"):
        torch.testing.assert_close(model(**inputs).loss, expected, atol=0, rtol=0.02)


def context_weights(**options):
    model = multihop(**LIGHT | options).train()
    assert not has_frozen_backbone(model)
    model.freeze_backbone()
    return model


def adapters(**options):
    model = transformer(adapter_rank=2, **options).train().requires_grad_(False)
    for parameter in adapter_parameters(model).values():
        parameter.requires_grad_(True)
    return model


def inputs_for(model):
    inputs = batch(in_languages(examples(with_context=hasattr(model.config, "window")), model.config))
    return inputs | {"loss_weights": torch.rand(inputs["labels"].shape)}


FROZEN = {
    "t5": lambda: context_weights(**T5_LIKE, share_hops=False, direction="right_to_left"),
    "multilingual": lambda: context_weights(**MANY_TO_MANY, source_hops=False),
    "concat": lambda: context_weights(context_mode="concat", distance_penalty=2, identity_start=False),
    "hierarchical": lambda: context_weights(context_mode="hierarchical"),
    "own attention": lambda: context_weights(hop_rank=None, gate_rank=None),
    "on adapters": lambda: context_weights(adapter_rank=2, output_bias=True, scale_output=True),
    "adapters": adapters,
    "t5 adapters": lambda: adapters(**T5_LIKE, scale_attention=False, label_smoothing=0.0),
}


@pytest.mark.parametrize("form", FROZEN)
def test_the_frozen_pass_gives_the_models_own_loss_and_gradients(form):
    model = FROZEN[form]()
    assert has_frozen_backbone(model)
    reference, inputs = copy.deepcopy(model), inputs_for(model)
    (loss := FrozenPass(model)(inputs, 50)).backward()
    expected = reference(**inputs, num_items_in_batch=50).loss
    assert_same_step(model, reference, loss, expected, tolerance=2e-3)  # states are stored in fp16


def test_the_frozen_loss_is_the_same_when_taken_a_few_rows_at_a_time(monkeypatch):
    monkeypatch.setattr(frozen_loss, "LOGITS_AT_ONCE", 1)
    model = adapters()
    reference, inputs = copy.deepcopy(model), batch(examples([0] * 60, with_context=False))
    assert (inputs["labels"] != -100).sum() > 128
    (loss := FrozenPass(model)(inputs)).backward()
    assert_same_step(model, reference, loss, reference(**inputs).loss, tolerance=2e-3)


def test_each_kind_of_training_gets_the_engine_only_with_a_frozen_backbone(tmp_path):
    arguments = RecipeArguments(tmp_path, use_cpu=True)
    models = transformer(), graph(), context_weights(), context_weights().bfloat16()
    engines = [TranslationTrainer(model, arguments).engine is not None for model in models]
    assert engines == [False, False, True, False]


def test_the_frozen_pass_follows_the_weights_and_computes_a_sentences_states_once():
    model = context_weights(**T5_LIKE)
    frozen_pass, inputs = FrozenPass(model), inputs_for(model)
    frozen_pass(inputs).backward()
    kept = {pair: known.states for pair, known in frozen_pass.frozen.known.items()}
    torch.optim.SGD(model.context_parameters().values(), lr=1).step()
    torch.testing.assert_close(frozen_pass(inputs), model(**inputs).loss, atol=2e-3, rtol=2e-3)
    assert kept and all(known.states is kept[pair] for pair, known in frozen_pass.frozen.known.items())


def test_distillation_adds_the_divergence_from_the_sentence_level_prediction():
    model = context_weights(adapter_rank=2, scale_output=True)
    reference, inputs = copy.deepcopy(model), inputs_for(model)
    (loss := FrozenPass(model, distillation=3.0)(inputs)).backward()
    output, real = reference(**inputs), inputs["labels"] != -100
    teacher = reference(**without(inputs, "context", "draft")).logits[real].detach().softmax(-1)
    divergence = torch.nn.functional.kl_div(output.logits[real].log_softmax(-1), teacher, reduction="batchmean")
    assert_same_step(model, reference, loss, output.loss + 3 * divergence, tolerance=2e-3)


def test_int8_gradients_point_the_same_way():
    backbone, tokenizer = load_into_stack("google-t5/t5-small")
    no_dropout = dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), 0.0)
    model = MultiHopForConditionalGeneration.from_backbone(backbone, **no_dropout).train()
    source = tokenizer("translate English to German: Where is the key?").input_ids
    draft, labels = tokenizer(["Wo ist der Schlüssel?", "Wo steckt denn die Taste?"]).input_ids
    context = {"draft_ids": draft, "source_context_ids": [source], "target_context_ids": [draft]}
    inputs, weights = (
        batch([{"input_ids": source, "labels": labels, **context}]),
        list(model.context_parameters().values()),
    )
    exact, rounded = (
        torch.cat([part.flatten() for part in torch.autograd.grad(FrozenPass(model, int8=int8)(inputs), weights)])
        for int8 in (False, True)
    )
    assert torch.cosine_similarity(exact, rounded, 0) > 0.95


@pytest.mark.parametrize("kind", ["dropout", "attention_dropout", "activation_dropout", "context_dropout"])
def test_the_frozen_pass_applies_dropout(kind):
    model = context_weights(**{kind: 0.5})
    frozen_pass, inputs = FrozenPass(model), inputs_for(model)
    assert len({frozen_pass(inputs).item() for _ in range(5)}) > 1


@pytest.mark.parametrize(("options", "is_slowed"), [({"scale_attention": False}, True), ({}, False)])
def test_unscaled_hop_scores_learn_more_slowly(options, is_slowed, tmp_path):
    model = context_weights(**options)
    arguments = RecipeArguments(tmp_path, learning_rate=0.1, use_cpu=True)
    groups = TranslationTrainer(model, arguments).create_optimizer().param_groups
    rates = {weight: group["lr"] for group in groups for weight in group["params"]}
    slow = 0.1 / model.model.decoder.layers[0].self_attn.head_dim ** 0.5 if is_slowed else 0.1
    assert (min(rates.values()) < 0.1) == is_slowed
    for name, weight in model.named_parameters():
        makes_scores = ".updates.q_proj" in name or ".updates.k_proj" in name
        assert rates.get(weight) == (pytest.approx(slow if makes_scores else 0.1) if weight.requires_grad else None)
