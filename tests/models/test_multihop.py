"""The Multi-Hop Transformer against its equations and what follows from them."""

import pytest
import torch
from naive import Naive
from tiny import LIGHT, T5_LIKE, batch, examples, logits, multihop, same, scramble, transformer, without

from hf_mhnmt import MultiHopConfig, MultiHopForConditionalGeneration
from hf_mhnmt.models.multihop.hops import ContextGate

SIDES = ("source_context_ids", "target_context_ids")
MODES = ("multihop", "concat", "hierarchical")
ROWS = examples()
FULL = examples(context_sizes=(3, 3))
OTHER = examples(context_sizes=(3, 3), seed=1)

both_forms = pytest.mark.parametrize("form", [{}, LIGHT | T5_LIKE], ids=["paper", "light"])


def rearranged(rows, change):
    return [row | {side: change(row[side]) for side in SIDES} for row in rows]


def borrowing(rows, *fields):
    return [row | {field: other[field] for field in fields} for row, other in zip(rows, OTHER, strict=True)]


def gates(model):
    return [module for module in model.modules() if isinstance(module, ContextGate)]


def test_the_defaults_are_the_papers():
    config = MultiHopConfig()
    assert (config.window, config.direction, config.context_mode) == (3, "left_to_right", "multihop")
    assert config.source_hops and config.target_hops and config.draft_attention and config.context_gate


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"direction": "right_to_left"},
        {"share_hops": False},
        {"context_mode": "concat"},
        {"context_mode": "concat", "distance_penalty": 0.7},
        {"context_mode": "hierarchical"},
        {"context_gate": False},
        {"sentence_encoder_layers": 2},
    ],
    ids=str,
)
def test_logits_follow_the_equations(options):
    model = multihop(**options)
    assert same(logits(model, ROWS), torch.cat([Naive(model).logits(**row) for row in ROWS]))


def test_a_low_rank_hop_is_its_layers_self_attention_plus_the_update():
    low, full = multihop(hop_rank=2), multihop()
    weights = low.state_dict()
    for name in [name for name in full.state_dict() if ".attention.attn." in name]:
        hop, rest = name.split(".attention.attn.")
        weights[name] = weights[f"{hop.split('.context.')[0]}.self_attn.{rest}"]
        if rest.endswith("weight"):
            update = f"{hop}.attention.updates.{rest.split('.')[0]}"
            weights[name] = weights[name] + weights[f"{update}.up.weight"] @ weights[f"{update}.down.weight"]
    assert not full.load_state_dict(weights, strict=False).missing_keys
    assert same(logits(low, ROWS), logits(full, ROWS))


def test_backbone_memory_holds_the_states_of_the_first_pass():
    model, row = multihop(**LIGHT), FULL[0]
    earlier = {"input_ids": row["source_context_ids"][-1], "labels": row["target_context_ids"][-1]}
    first_pass = model(**batch([earlier]), output_hidden_states=True).decoder_hidden_states[:-1]
    nearest = model.encode(**without(batch([row]), "labels")).memories.earlier.states[0, :, -1]
    assert not nearest[:, 0].any()  # the null key
    assert same(nearest[:, 1 : 1 + len(earlier["labels"])], torch.cat(first_pass))


@both_forms
def test_with_no_context_and_no_draft_it_is_a_plain_transformer(form):
    model, plain = multihop(**form), transformer(**T5_LIKE if form else {})
    assert not plain.load_state_dict(model.state_dict(), strict=False).missing_keys
    inputs = batch(ROWS)
    expected = plain(**without(inputs, "context", "draft")).logits
    masked = inputs | {
        name: torch.zeros_like(inputs[name]) for name in inputs if name.endswith(("context_mask", "t_mask"))
    }
    assert same(model(**masked).logits, expected)
    assert same(model(**without(inputs, "context", "draft")).logits, expected)
    ids = inputs["input_ids"][:1]
    assert torch.equal(model.generate(ids, max_new_tokens=5), plain.generate(ids, max_new_tokens=5))


@both_forms
def test_shut_gates_hide_both_contexts_but_not_the_draft(form):
    model = multihop(**form)
    assert not same(logits(model, FULL), logits(model, borrowing(FULL, *SIDES)))
    for gate in gates(model):
        gate.opening.register_forward_hook(lambda module, inputs, opening: torch.zeros_like(opening))
    assert same(logits(model, FULL), logits(model, borrowing(FULL, *SIDES)))
    assert not same(logits(model, FULL), logits(model, borrowing(FULL, "draft_ids")))


@both_forms
def test_a_gates_output_lies_between_its_inputs(form):
    bypass, hopped = torch.randn(2, 3, 5, 16)
    mixed = gates(multihop(**form))[0](bypass, hopped)
    assert (mixed >= bypass.minimum(hopped) - 1e-6).all() and (mixed <= bypass.maximum(hopped) + 1e-6).all()


@both_forms
def test_right_to_left_is_left_to_right_on_the_reversed_context(form):
    backwards = logits(multihop(**form, direction="right_to_left"), FULL)
    assert same(backwards, logits(multihop(**form), rearranged(FULL, lambda window: window[::-1])))
    assert not same(backwards, logits(multihop(**form), FULL))


@both_forms
@pytest.mark.parametrize("options", [{"direction": "right_to_left"}, {"context_mode": "concat"}], ids=str)
def test_with_a_window_of_one_the_directions_and_concat_coincide(form, options):
    assert same(logits(multihop(**form, window=1, **options), FULL), logits(multihop(**form, window=1), FULL))


@both_forms
@pytest.mark.parametrize("mode", MODES)
def test_only_hops_notice_the_order_of_sentences(form, mode):
    model = multihop(**form, context_mode=mode)
    swapped = rearranged(FULL, lambda window: [window[1], window[0], window[2]])
    assert same(logits(model, FULL), logits(model, swapped)) == (mode != "multihop")


@both_forms
@pytest.mark.parametrize("mode", MODES)
def test_a_missing_oldest_sentence_is_a_smaller_window(form, mode):
    three, two = (multihop(**form, context_mode=mode, window=window) for window in (3, 2))
    assert three.num_parameters() == two.num_parameters()
    assert same(logits(three, rearranged(FULL, lambda window: [[], *window[1:]])), logits(two, FULL))


@both_forms
def test_sentences_before_the_window_are_not_read(form):
    model = multihop(**form)
    assert same(logits(model, rearranged(FULL, lambda window: [[9, 8, 1], *window])), logits(model, FULL))


@both_forms
def test_the_encoder_reads_only_the_source_side(form):
    def encoded(rows):
        return multihop(**form)(**batch(rows)).encoder_last_hidden_state

    assert same(encoded(FULL), encoded(borrowing(FULL, "draft_ids", "target_context_ids")))
    assert not same(encoded(FULL), encoded(borrowing(FULL, "source_context_ids")))


@both_forms
def test_the_first_step_sees_every_word_of_the_draft(form):
    model, row = multihop(**form), FULL[0]
    for position in range(len(row["draft_ids"]) - 1):
        draft = [2 if index == position else token for index, token in enumerate(row["draft_ids"])]
        assert not same(logits(model, [row])[0], logits(model, [row | {"draft_ids": draft}])[0])


@pytest.mark.parametrize(
    ("switch", "ignored"),
    [
        ({"source_hops": False}, ["source_context_ids"]),
        ({"target_hops": False}, ["target_context_ids"]),
        ({"draft_attention": False}, ["draft_ids"]),
        ({"window": 0}, SIDES),
    ],
    ids=str,
)
def test_a_part_that_is_off_has_no_weights_and_no_effect(switch, ignored):
    model = multihop(**switch)
    assert model.num_parameters() < multihop().num_parameters()
    for field in (*SIDES, "draft_ids"):
        assert same(logits(model, FULL), logits(model, borrowing(FULL, field))) == (field in ignored)


@pytest.mark.parametrize(
    "stack", [{}, T5_LIKE, {"target_vocab_size": 50}], ids=["post-norm", "t5-like", "two-vocabularies"]
)
@pytest.mark.parametrize(
    "options",
    [{}, {"context_mode": "hierarchical"}, {"context_memory": "encoders", "hop_rank": None, "gate_rank": None}],
    ids=["light", "hierarchical", "full-rank"],
)
def test_added_context_weights_start_as_the_identity_and_are_all_that_trains(stack, options):
    backbone = transformer(**stack)
    model = MultiHopForConditionalGeneration.from_backbone(backbone, **options)
    expected = logits(backbone, examples(with_context=False))
    assert same(logits(model, ROWS), expected)

    trainable = {name for name, parameter in model.named_parameters() if parameter.requires_grad}
    assert trainable == model.context_parameters().keys() == model.state_dict().keys() - backbone.state_dict().keys()
    model(**batch(ROWS)).loss.backward()
    torch.optim.SGD(model.parameters(), lr=1).step()
    assert not same(logits(model, ROWS), expected)
    assert same(logits(model, examples(with_context=False)), expected)
    assert all(parameter.requires_grad for parameter in backbone.parameters())


@pytest.mark.parametrize("layers", [1, 3])
def test_options_may_not_drop_or_add_layers_of_the_backbone(layers):
    with pytest.raises(ValueError, match="change the backbone itself"):
        MultiHopForConditionalGeneration.from_backbone(transformer(), decoder_layers=layers)


def test_the_source_sentence_encoder_starts_from_the_backbones():
    backbone = scramble(transformer())
    model = MultiHopForConditionalGeneration.from_backbone(backbone, context_memory="encoders")
    copied, original = model.model.context.source_encoder.layers[0], backbone.model.encoder.layers[0]
    assert torch.equal(copied.ffn.up_proj.weight, original.ffn.up_proj.weight)


def test_masks_default_to_everything_but_padding():
    model, inputs = multihop(**LIGHT), batch(ROWS)
    assert same(model(**without(inputs, "context_mask", "draft_mask")).logits, model(**inputs).logits)


def test_context_that_cannot_be_read_is_refused_rather_than_dropped():
    model, inputs = multihop(**LIGHT), batch(ROWS)
    with pytest.raises(ValueError, match="needs its source sentence"):
        model(**without(inputs, "source_context"))
    with pytest.raises(ValueError, match="encoder_outputs"):
        model(**inputs, encoder_outputs=model.get_encoder()(inputs["input_ids"]))
    with pytest.raises(ValueError, match=r"\[batch, sentences, length\]"):
        model(inputs["input_ids"], source_context_ids=inputs["input_ids"])


def test_context_dropout_hides_the_draft_and_the_context_together_in_training_only():
    model, rows = multihop(context_dropout=0.5), [FULL[0]] * 40
    seeing, blind = logits(model, FULL[:1]), logits(model, [without(FULL[0], "context", "draft")])
    assert all(same(found, seeing) for found in logits(model, rows).chunk(40))
    outcomes = [(same(found, seeing), same(found, blind)) for found in logits(model.train(), rows).chunk(40)]
    assert set(outcomes) == {(True, False), (False, True)}


@both_forms
@pytest.mark.parametrize("mode", MODES)
def test_training_skips_the_contexts_padding_and_has_the_same_gradients(form, mode):
    model = multihop(**form, context_mode=mode, dropout=0.0, label_smoothing=0.0)
    found = [
        torch.autograd.grad(model.train(training)(**batch(ROWS)).loss, list(model.parameters()), materialize_grads=True)
        for training in (False, True)
    ]
    assert all(map(same, *found))
