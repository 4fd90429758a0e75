"""The language models against their equations, and as Hugging Face models."""

import naive_lm
import pytest
import torch
from tiny import scramble
from torch.testing import assert_close
from transformers import Trainer, TrainingArguments

from hf_mhnmt.layers.gates import SelfDependencyUnit
from hf_mhnmt.models.highway.configuration_highway_lm import HighwayLMConfig
from hf_mhnmt.models.highway.local_rnn import LocalRNN
from hf_mhnmt.models.highway.modeling_highway_lm import HighwayLMForCausalLM, HighwayLMModel

VOCAB, WIDTH = 30, 8
SIZE = {"vocab_size": VOCAB, "d_model": WIDTH, "ffn_dim": 12, "layers": 2, "attention_heads": 2, "rnn_window": 3}
SIGMOID_FORMS = ["sdu", "highway", "gated_attention"]
IDS = torch.randint(1, VOCAB, (2, 9), generator=torch.Generator().manual_seed(0))
CLOSE = {"atol": 2e-5, "rtol": 1e-4}

every_backbone = pytest.mark.parametrize("backbone", ["transformer", "xl", "r_transformer"])
every_form = pytest.mark.parametrize(
    "form",
    [*({"highway_form": form} for form in [None, *SIGMOID_FORMS]), {"highway_activation": "tanh"}],
    ids=lambda form: str(*form.values()),
)


def language_model(backbone="transformer", **options):
    torch.manual_seed(0)
    options = SIZE | {"dropout": 0.0, "pad_token_id": 0, "tie_word_embeddings": False} | options
    return scramble(HighwayLMForCausalLM(HighwayLMConfig(backbone=backbone, **options)))


def units(model):
    return {name: module for name, module in model.named_modules() if isinstance(module, SelfDependencyUnit)}


@torch.no_grad()
def fill(linear, weight, bias):
    linear.weight[:], linear.bias[:] = weight, bias


def assert_plain(model):
    plain = language_model(model.config.backbone, highway_form=None)
    assert not plain.load_state_dict(model.state_dict(), strict=False).missing_keys
    assert_close(model(IDS).logits, plain(IDS).logits, **CLOSE)


def generate(model, ids, **options):
    """The tokens, and the scores of all steps."""
    output = model.generate(ids, max_new_tokens=8, output_logits=True, return_dict_in_generate=True, **options)
    return output.sequences[:, -8:], torch.stack(output.logits, 1)


@every_backbone
@every_form
def test_the_model_follows_the_equations(backbone, form):
    model = language_model(backbone, **form)
    assert_close(model(IDS).logits[1], naive_lm.logits(model, IDS[1])[0], **CLOSE)


@pytest.mark.parametrize(
    "options",
    [
        {"pre_norm": True, "highway_form": "highway"},
        {"backbone": "r_transformer", "highway_identity_start": False},
        {"backbone": "xl", "max_distance": 3, "attn_implementation": "eager"},
        {"backbone": "r_transformer", "rnn_cell": "lstm", "pre_norm": False},
        {"backbone": "r_transformer", "rnn_window": 1},
        {"backbone": "r_transformer", "rnn_window": 12},
    ],
    ids=str,
)
def test_the_options_follow_the_equations(options):
    model = language_model(**options)
    assert_close(model(IDS).logits[0], naive_lm.logits(model, IDS[0])[0], **CLOSE)


@pytest.mark.parametrize("pre_norm", [False, True])
def test_a_short_memory_follows_the_equations_and_so_do_its_gradients(pre_norm):
    model = language_model("xl", segment_length=3, memory_length=4, pre_norm=pre_norm)
    memory = naive_memory = None
    for segment in IDS[:1].split(3, 1):
        output = model(segment, memory=memory, use_memory=True)
        expected, inputs = naive_lm.logits(model, segment[0], naive_memory)
        assert_close(output.logits[0], expected, **CLOSE)
        memory, naive_memory = output.memory, [states[-4:].detach() for states in inputs]
    gradients = [torch.autograd.grad(each.square().mean(), model.parameters()) for each in (output.logits, expected)]
    assert_close(*gradients, **CLOSE)


@every_backbone
@pytest.mark.parametrize(("activation", "zeroed"), [("sigmoid", "value_proj"), ("tanh", "gate_proj")])
def test_a_unit_with_a_zero_factor_gives_the_plain_model(backbone, activation, zeroed):
    model = language_model(backbone, highway_activation=activation)
    with pytest.raises(AssertionError, match="not close"):
        assert_plain(model)
    for unit in units(model).values():
        fill(getattr(unit, zeroed), 0, 0)
    assert_plain(model)


@every_backbone
@pytest.mark.parametrize("form", SIGMOID_FORMS)
def test_a_shut_gate_gives_the_plain_model(backbone, form):
    model = language_model(backbone, highway_form=form)
    for unit in units(model).values():
        fill(unit.gate_proj, 0, -50)
    assert_plain(model)


@every_backbone
def test_a_highway_gate_on_the_identity_gives_the_plain_model(backbone):
    model = language_model(backbone, highway_form="highway")
    for unit in units(model).values():
        fill(unit.value_proj, torch.eye(WIDTH), 0)
    assert_plain(model)


@pytest.mark.parametrize(
    ("form", "gate_bias", "expected"),
    [
        ("sdu", 0, lambda x, s, f: x + s + f / 2),
        ("highway", 50, lambda x, s, f: f + s),
        ("gated_attention", 50, lambda x, s, f: x + f),
    ],
)
def test_a_half_open_or_open_gate(form, gate_bias, expected):
    residual, (x, s) = language_model(highway_form=form).model.layers[0].ffn_residual, torch.randn(2, 1, 5, WIDTH)
    fill(residual.highway.gate_proj, 0, gate_bias)
    assert_close(residual.leave(x, s), residual.norm(expected(x, s, residual.highway.value_proj(x))), **CLOSE)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_a_unit_only_shrinks_its_value_and_reads_one_position(activation):
    unit, x = language_model(highway_activation=activation).model.layers[0].ffn_residual.highway, torch.randn(6, WIDTH)
    branch = unit(x, torch.zeros_like(x)) - x
    assert (branch.abs() <= unit.value_proj(x).abs() + 1e-6).all()
    assert_close(branch[3], unit(x[3], torch.zeros(WIDTH)) - x[3])


@every_backbone
@pytest.mark.parametrize(
    ("layers", "sublayers", "gated"),
    [
        (None, ["self_attn", "ffn"], ["0.self_attn", "0.ffn", "1.self_attn", "1.ffn"]),
        ([1], ["self_attn", "ffn"], ["1.self_attn", "1.ffn"]),
        (None, ["self_attn"], ["0.self_attn", "1.self_attn"]),
        ([], ["self_attn", "ffn"], []),
    ],
)
def test_only_the_chosen_sublayers_get_weights_and_all_are_used(backbone, layers, sublayers, gated):
    model = language_model(backbone, highway_layers=layers, highway_sublayers=sublayers)
    assert list(units(model)) == [f"model.layers.{name}_residual.highway" for name in gated]
    added = model.num_parameters() - language_model(backbone, highway_form=None).num_parameters()
    scales = WIDTH if backbone == "r_transformer" else 0  # it is pre-norm, so its gates start shut
    assert added == len(gated) * (2 * WIDTH * (WIDTH + 1) + scales)
    model(IDS, labels=IDS).loss.backward()
    assert all(weight.grad is not None for weight in model.parameters())


@pytest.mark.parametrize(("width", "deviation"), [(512, 0.02), (128, 0.04)])
def test_the_initial_weights(width, deviation):
    model = HighwayLMForCausalLM(HighwayLMConfig(backbone="xl", d_model=width, ffn_dim=64, layers=1))
    for name, weight in model.named_parameters():
        if name.endswith("bias"):
            assert not weight.any(), name
        elif ".norm." not in name:
            assert weight.std().item() == pytest.approx(deviation, rel=0.2), name


@every_backbone
@every_form
def test_the_model_is_causal_and_cached_steps_equal_one_pass(backbone, form):
    model, cache, steps = language_model(backbone, **form), None, []
    whole, changed = model(IDS).logits, model(IDS.index_fill(1, torch.tensor(5), 0)).logits
    assert_close(whole[:, :5], changed[:, :5])
    assert (whole - changed)[:, 6].abs().max() > 1e-3
    for ids in IDS.split([1, 1, 4, 2, 1], 1):
        logits, cache = model(ids, cache=cache).to_tuple()
        steps.append(logits)
    assert_close(torch.cat(steps, 1), whole, **CLOSE)


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_a_local_rnn_reads_exactly_its_window(cell):
    x = torch.randn(1, 9, WIDTH, requires_grad=True)
    LocalRNN(WIDTH, cell, window=3)(x, None)[0, 5].sum().backward()
    assert x.grad[0].any(-1).nonzero().flatten().tolist() == [3, 4, 5]


@every_form
def test_segments_with_unlimited_memory_equal_one_pass(form):
    model, memory, segments = language_model("xl", segment_length=4, memory_length=1000, **form), None, []
    for ids in IDS.split(4, 1):
        logits, memory = model(ids, memory=memory, use_memory=True).to_tuple()
        segments.append(logits)
    assert_close(torch.cat(segments, 1), model(IDS).logits, **CLOSE)
    assert not any(states.requires_grad for states in memory)


def test_xl_never_looks_further_back_than_in_training():
    model = language_model("xl", segment_length=2, memory_length=2, attn_implementation="eager")
    assert model(IDS, output_attentions=True).attentions[0][0, 0, 7].nonzero().flatten().tolist() == [4, 5, 6, 7]


@every_backbone
@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("segment_length", [3, 7, 100])
def test_generation_is_the_same_with_a_cache_and_with_left_padding(backbone, beams, segment_length):
    model, mask = language_model(backbone, segment_length=segment_length, memory_length=2), torch.ones(2, 5).long()
    mask[1, :3] = 0
    tokens, scores = generate(model, IDS[:, :5] * mask, attention_mask=mask, num_beams=beams)
    for row, prompt in enumerate([IDS[:1, :5], IDS[1:, 3:5]]):
        alone = generate(model, prompt, attention_mask=torch.ones_like(prompt), num_beams=beams, use_cache=False)
        assert_close((tokens[row : row + 1], scores[row * beams : (row + 1) * beams]), alone, **CLOSE)


@pytest.mark.parametrize("backbone", ["transformer", "r_transformer"])
def test_generation_past_the_segment_reads_the_last_segment(backbone):
    model = language_model(backbone, segment_length=4)
    assert_close(generate(model, IDS)[1][:, 0], model(IDS[:, -4:]).logits[:, -1])


@every_backbone
def test_generation_from_embeddings_and_with_a_cache_that_is_cropped(backbone):
    model = language_model(backbone)
    prompt = IDS[:1, :3].repeat(1, 3)
    expected = generate(model, prompt)[0]
    assert_close(generate(model, None, inputs_embeds=model.get_input_embeddings()(prompt))[0], expected)
    assert_close(generate(model, prompt, prompt_lookup_num_tokens=3)[0], expected)


@every_backbone
def test_saving_and_loading(backbone, tmp_path):
    model = language_model(backbone, tie_word_embeddings=backbone != "xl", highway_layers=[1])
    model.save_pretrained(tmp_path)
    for model_class, original in ((HighwayLMForCausalLM, model), (HighwayLMModel, model.model)):
        loaded, report = model_class.from_pretrained(tmp_path, output_loading_info=True)
        assert not any(report.values())
        assert_close(loaded(IDS)[0], original(IDS)[0])
    assert "pipeline_tag: text-generation" in loaded.model_card
    with pytest.raises(OSError, match="weights are missing"):
        HighwayLMModel.from_pretrained(tmp_path, highway_layers=[0, 1])


@every_backbone
def test_bfloat16_and_activation_checkpointing(backbone):
    model = language_model(backbone).train()

    def gradients():
        return torch.autograd.grad(model(IDS, labels=IDS).loss, model.parameters())

    expected, loss = gradients(), model(IDS, labels=IDS).loss
    model.activation_checkpointing_enable()
    calls = []
    model.model.layers[0].ffn.register_forward_pre_hook(lambda *_: calls.append(1))
    assert_close(gradients(), expected)
    assert len(calls) == 2  # the layer was computed again
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(model(IDS, labels=IDS).loss, loss, atol=0.05, rtol=0)
    assert_close(model.bfloat16()(IDS, labels=IDS).loss, loss, atol=0.05, rtol=0)


def test_the_stock_trainer_weighs_accumulated_batches_by_their_tokens(tmp_path):
    data = [{"input_ids": ids, "labels": ids.index_fill(0, torch.arange(5 * row), -100)} for row, ids in enumerate(IDS)]

    def trained(batch_size):
        sizes = {"per_device_train_batch_size": batch_size, "gradient_accumulation_steps": 2 // batch_size}
        quiet = {"save_strategy": "no", "disable_tqdm": True, "use_cpu": True}
        arguments = TrainingArguments(tmp_path, max_steps=3, optim="sgd", learning_rate=0.2, **sizes, **quiet)
        trainer = Trainer(language_model("xl"), arguments, train_dataset=data, eval_dataset=data)
        before = trainer.evaluate()["eval_loss"]
        trainer.train()
        assert trainer.evaluate()["eval_loss"] < before
        return trainer.model.state_dict()

    assert_close(trained(1), trained(2), **CLOSE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format_version": 2}, "Upgrade"),
        ({"attention_heads": 3}, "cannot be divided"),
        ({"segment_length": 0}, "segment_length must be 1 or more"),
        ({"dropout": 1.5}, "dropout must be"),
        ({"activation_function": "rleu"}, "no activation_function"),
        ({"highway_layers": [2]}, "no layer 2"),
        ({"highway_form": "highway", "highway_activation": "tanh"}, "must be sigmoid"),
    ],
)
def test_a_bad_config_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        HighwayLMConfig(**SIZE | options)


def test_a_memory_or_cache_that_cannot_be_used_is_refused():
    model = language_model("xl")
    memory = model(IDS, use_memory=True).memory
    with pytest.raises(ValueError, match="Only the xl backbone"):
        language_model()(IDS, memory=memory)
    with pytest.raises(ValueError, match="either a memory or a cache"):
        model(IDS, memory=memory, use_cache=True)
    with pytest.raises(ValueError, match="dynamic cache"):
        generate(model, IDS, cache_implementation="static")
