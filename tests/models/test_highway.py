"""Self-dependency units in the translation stack."""

import warnings

import pytest
import torch
from naive_parts import NaiveParts
from tiny import SIZE, examples, highway, logits, same, transformer

from hf_mhnmt import HighwayConfig, HighwayForConditionalGeneration
from hf_mhnmt.layers.gates import SelfDependencyUnit

ROWS = examples(with_context=False)
WIDTH = SIZE["d_model"]
FORMS = ["sdu", "highway", "gated_attention"]


def units(model):
    return {name: module for name, module in model.named_modules() if isinstance(module, SelfDependencyUnit)}


@torch.no_grad()
def fill(unit, projection, weight=0.0, bias=0.0):
    getattr(unit, projection).weight.copy_(torch.as_tensor(weight))
    getattr(unit, projection).bias.fill_(bias)


def is_plain(model):
    plain = transformer()
    assert not plain.load_state_dict(model.state_dict(), strict=False).missing_keys
    return same(logits(model, ROWS), logits(plain, ROWS))


@pytest.mark.filterwarnings("ignore:Under pre_norm")
@pytest.mark.parametrize("options", [{}, {"pre_norm": True}, {"pre_norm": True, "highway_identity_start": False}])
@pytest.mark.parametrize(("form", "activation"), [*((form, "sigmoid") for form in FORMS), ("sdu", "tanh")])
def test_the_model_follows_the_equations(form, activation, options):
    sublayers = ["self_attn", "cross_attn", "ffn"]
    model = highway(highway_form=form, highway_activation=activation, highway_sublayers=sublayers, **options)
    assert same(logits(model, ROWS), torch.cat([NaiveParts(model).logits(**row) for row in ROWS]))


@pytest.mark.parametrize(
    ("options", "projection", "values"),
    [
        ({}, "value_proj", {}),
        ({"highway_activation": "tanh"}, "gate_proj", {}),
        *(({"highway_form": form}, "gate_proj", {"bias": -40.0}) for form in FORMS),
        ({"highway_form": "highway"}, "value_proj", {"weight": torch.eye(WIDTH)}),
    ],
)
def test_weights_that_give_the_plain_model(options, projection, values):
    model = highway(**options)
    assert not is_plain(model)
    for unit in units(model).values():
        fill(unit, projection, **values)
    assert is_plain(model)


def test_a_gate_of_one_half_and_one_that_is_fully_open():
    x, s = torch.randn(2, 2, 5, WIDTH)
    sdu, mixed, gated = (SelfDependencyUnit(WIDTH, form, "sigmoid") for form in FORMS)
    fill(sdu, "gate_proj")
    fill(mixed, "gate_proj", bias=40.0)
    fill(gated, "gate_proj", bias=40.0)
    assert same(sdu(x, s), x + s + sdu.value_proj(x) / 2)
    assert same(mixed(x, s), mixed.value_proj(x) + s)
    assert same(gated(x, s), x + gated.value_proj(x))


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_a_unit_is_bounded_by_its_value_and_reads_one_position(activation):
    unit, x = SelfDependencyUnit(WIDTH, "sdu", activation), torch.randn(2, 5, WIDTH)
    added = unit(x, -x)
    assert (added.abs() <= unit.value_proj(x).abs() + 1e-6).all()
    assert same(added[:, 3], unit(x[:, 3], -x[:, 3]))


def test_only_the_chosen_sublayers_get_weights():
    chosen = highway(highway_layers=[1], highway_sublayers=["self_attn"], highway_stacks=["decoder"])
    assert list(units(chosen)) == ["model.decoder.layers.1.self_attn_residual.highway"]
    assert not is_plain(chosen)  # although the layer below it has no gate
    for model, count in ((chosen, 1), (highway(), 8), (highway(highway_layers=[]), 0)):
        assert model.num_parameters() - transformer().num_parameters() == count * 2 * WIDTH * (WIDTH + 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"highway_form": "highway", "highway_activation": "tanh"}, "sigmoid"), ({"highway_layers": [6]}, "no layer 6")],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        HighwayConfig(**options)


def test_only_gates_that_can_swamp_a_pre_norm_stream_are_warned_about():
    with pytest.warns(UserWarning, match="highway_identity_start"):
        HighwayConfig(pre_norm=True, highway_identity_start=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Under pre_norm")
        HighwayConfig()
        HighwayConfig(pre_norm=True)
        HighwayForConditionalGeneration.from_backbone(transformer(pre_norm=True))
