"""The trainer's shortcuts give the loss and gradients of the plain forward and backward pass."""

import copy

import pytest
import torch
from graphs import graph, with_trees
from tiny import LIGHT, MANY_TO_MANY, T5_LIKE, batch, examples, in_languages, multihop, transformer, without

from hf_mhnmt import MultiHopForConditionalGeneration
from hf_mhnmt.backbones.loading import load_into_stack
from hf_mhnmt.layers.low_rank import adapter_parameters
from hf_mhnmt.training.arguments import RecipeArguments
from hf_mhnmt.training.cpu import steps
from hf_mhnmt.training.cpu.frozen_pass import FrozenPass, has_frozen_backbone
from hf_mhnmt.training.cpu.steps import projected_loss, quick_layers
from hf_mhnmt.training.trainer import TranslationTrainer


def assert_same_step(model, reference, loss, expected, tolerance=1e-4):
    expected.backward()
    torch.testing.assert_close(loss, expected, atol=tolerance, rtol=tolerance)
    for (name, found), wanted in zip(model.named_parameters(), reference.parameters(), strict=True):
        torch.testing.assert_close(found.grad, wanted.grad, atol=tolerance, rtol=10 * tolerance, msg=name)


@pytest.mark.parametrize("options", [{}, {"output_bias": True, "scale_output": True, "label_smoothing": 0.0}])
def test_the_quick_loss_and_layers(options, monkeypatch):
    monkeypatch.setattr(steps, "LOGITS_AT_ONCE", 1)
    model = transformer(d_model=64, **options).train()
    reference, inputs = copy.deepcopy(model), batch(examples([0] * 30, with_context=False))
    inputs |= {"loss_weights": torch.rand(inputs["labels"].shape), "num_items_in_batch": 500}
    model.activation_checkpointing_enable()
    with quick_layers(model):
        assert "forward" in vars(model.model.encoder.layers[0].self_attn.q_proj)
        output = model(**inputs, _projected_loss=projected_loss)
        (3 * output.loss).backward()
    assert output.logits is None and not any("forward" in vars(module) for module in model.modules())
    assert_same_step(model, reference, 3 * output.loss, 3 * reference(**inputs).loss)


def test_the_quick_loss_and_layers_of_a_graph_model():
    model = graph(embedding_dim=64, decoder_dim=64).train()
    reference, inputs = copy.deepcopy(model), batch(with_trees(examples(with_context=False)))
    with quick_layers(model):
        output = model(**inputs, _projected_loss=projected_loss)
        output.loss.backward()
    assert output.logits is None
    assert_same_step(model, reference, output.loss, reference(**inputs).loss)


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


def test_each_kind_of_training_gets_its_engine(tmp_path):
    arguments = RecipeArguments(tmp_path, use_cpu=True)
    models = transformer(), graph(), context_weights(), transformer().bfloat16()
    engines = [type(TranslationTrainer(model, arguments).engine).__name__ for model in models]
    assert engines == ["_FullTraining", "_FullTraining", "_FrozenBackbone", "Engine"]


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


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_quick_dropout_drops_features_at_its_rate_and_keeps_the_mean(rate, dtype):
    torch.manual_seed(0)
    dropout, states = torch.nn.Dropout(rate), torch.ones(3, 9999, 7, dtype=dtype, requires_grad=True)
    with quick_layers(dropout):
        assert "forward" in vars(dropout)
        output = dropout(states)
        assert dropout.eval()(states) is states
    output.sum().backward()
    dropped = (output == 0).flatten().float()
    assert output.dtype == dtype and torch.equal(states.grad, output)
    assert output.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=0.004)
    for lane in range(4):  # of one random number
        assert dropped[lane::4].mean() == pytest.approx(rate, abs=0.01)
    assert (dropped[1:] * dropped[:-1]).mean() == pytest.approx(rate**2, abs=0.01)


def test_activation_checkpointing_repeats_quick_dropout():
    model, inputs, gradients = transformer(dropout=0.3).train(), batch(examples(with_context=False)), []
    for _ in range(2):
        torch.manual_seed(0)
        with quick_layers(model):
            model(**inputs).loss.backward()
        gradients.append([weight.grad for weight in model.parameters()])
        model.zero_grad()
        model.activation_checkpointing_enable()
    torch.testing.assert_close(*gradients)
