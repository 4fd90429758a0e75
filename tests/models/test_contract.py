"""What every architecture promises, in each of its forms."""

import copy
import json

import pytest
import torch
from graphs import graph, with_trees
from tiny import (
    LIGHT,
    MANY_TO_MANY,
    T5_LIKE,
    VOCAB,
    batch,
    clsr,
    examples,
    highway,
    in_languages,
    logits,
    multihop,
    same,
    transformer,
    without,
)
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM

from hf_mhnmt.layers.routing import Router

FORMS = {
    "transformer": lambda: transformer(),
    "transformer-restricted": lambda: transformer(attention_radius=2),
    "transformer-t5-like": lambda: transformer(**T5_LIKE, tie_word_embeddings=False),
    "transformer-learned": lambda: transformer(positions="learned", embedding_norm=True, output_bias=True),
    "multihop": lambda: multihop(),
    "multihop-separate-hops": lambda: multihop(share_hops=False, direction="right_to_left"),
    "multihop-concat": lambda: multihop(context_mode="concat", pre_norm=True),
    "multihop-light-concat": lambda: multihop(**LIGHT, context_mode="concat", distance_penalty=0.7),
    "multihop-light-adapted": lambda: multihop(**LIGHT, adapter_rank=2),
    "multihop-hierarchical": lambda: multihop(context_mode="hierarchical"),
    "multihop-light": lambda: multihop(**LIGHT, **T5_LIKE),
    "multihop-light-hierarchical": lambda: multihop(**LIGHT, context_mode="hierarchical"),
    "highway": lambda: highway(),
    "highway-gated-attention": lambda: highway(highway_form="gated_attention", pre_norm=True, highway_layers=[1]),
    "clsr": lambda: clsr(),
    "clsr-dedicated": lambda: clsr(routing="dedicated", dedicated_sublayers=["encoder.0.self_attn", "decoder.1.ffn"]),
    "all-together": lambda: multihop(
        **LIGHT, **MANY_TO_MANY, highway_form="highway", routing="learned", routing_on_top=True, routing_gate_width=8
    ),
    "graph": lambda: graph(),
    "graph-separate": lambda: graph(variant="separate", neighbour_sum="plain", tie_word_embeddings=True),
    "graph-without-bilstm": lambda: graph(encoder_layers=0, decoder_layers=1),
}
STACK_FORMS = [name for name in FORMS if not name.startswith("graph")]


@pytest.fixture(params=FORMS)
def model(request):
    return FORMS[request.param]()


@pytest.fixture
def rows(model):
    rows = in_languages(examples(with_context=hasattr(model.config, "window")), model.config)
    return with_trees(rows) if is_graph(model) else rows


def is_graph(model):
    return model.config.model_type == "mhnmt_graph"


def generate(model, rows, **options):
    inputs = without(batch(rows), "labels")
    return model.generate(**inputs, max_new_tokens=6, min_new_tokens=6, return_dict_in_generate=True, **options)


def test_both_auto_classes_load_a_checkpoint_whole(model, rows, tmp_path):
    model.save_pretrained(tmp_path)
    assert type(AutoConfig.from_pretrained(tmp_path)) is type(model.config)
    loaded, report = AutoModelForSeq2SeqLM.from_pretrained(tmp_path, output_loading_info=True)
    bare, bare_report = AutoModel.from_pretrained(tmp_path, output_loading_info=True)

    assert (type(loaded), type(bare)) == (type(model), type(model.model))
    assert not any(report.values()) and not any(bare_report.values())
    assert same(logits(loaded, rows), logits(model, rows))
    inputs = without(batch(rows), "labels")
    assert same(bare(**inputs).last_hidden_state, model.model(**inputs).last_hidden_state)
    assert (loaded.lm_head.weight is loaded.get_input_embeddings().weight) == model.config.tie_word_embeddings


def test_a_newer_format_is_refused(model, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(model.config.to_dict() | {"format_version": 99}))
    with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
        AutoConfig.from_pretrained(tmp_path)


def test_a_batch_gives_what_its_sentences_give_alone(model, rows):
    assert same(logits(model, rows), torch.cat([logits(model, [row]) for row in rows]))


def test_padding_and_what_it_holds_change_nothing(model, rows):
    inputs = batch(rows)
    padded = dict(inputs)
    for ids, mask in [("input_ids", "attention_mask")] + [
        (n, n[:-3] + "mask") for n in inputs if n[:-3] + "mask" in inputs
    ]:
        sides = (2, 3) if ids == "input_ids" else (0, 3)
        padded[mask] = torch.nn.functional.pad(inputs[mask], sides)
        padded[ids] = torch.nn.functional.pad(inputs[ids], sides).masked_fill(padded[mask] == 0, 7)
    assert same(model(**padded).logits, model(**inputs).logits)


def test_logits_ignore_later_decoder_inputs(model, rows):
    first, second = ({**rows[0], "labels": [5, 6, 7, *rest]} for rest in ([8, 9, 1], [20, 21, 1]))
    first, second = logits(model, [first]), logits(model, [second])
    assert same(first[:4], second[:4])
    assert not same(first[4], second[4])


def test_cached_steps_equal_the_full_pass(model, rows):
    inputs = without(batch(rows), "labels")
    target = torch.randint(3, VOCAB, (len(rows), 6))
    cache, steps = None, []
    for piece in target.split([2, 1, 3], dim=1):
        output = model(**inputs, decoder_input_ids=piece, cache=cache, use_cache=True)
        cache = output.cache
        steps.append(output.logits)
    assert same(torch.cat(steps, 1), model(**inputs, decoder_input_ids=target, use_cache=False).logits)


def test_the_cache_is_still_accepted_under_its_old_name(model, rows):
    inputs = without(batch(rows[:1]), "labels")
    cache = model(**inputs, decoder_input_ids=torch.tensor([[0, 5]])).cache
    with pytest.warns(FutureWarning, match="past_key_values"):
        step = model(**inputs, decoder_input_ids=torch.tensor([[6]]), past_key_values=cache)
    assert same(step.logits[:, 0], model(**inputs, decoder_input_ids=torch.tensor([[0, 5, 6]])).logits[:, 2])


def test_greedy_search_follows_the_forward_pass(model, rows):
    output = generate(model, rows, output_logits=True)
    full = model(**without(batch(rows), "labels"), decoder_input_ids=output.sequences[:, :-1]).logits
    assert same(torch.stack(output.logits, 1), full)


def test_beam_search_is_the_same_cached_uncached_and_alone(model, rows):
    options = {"num_beams": 3, "output_scores": True}
    cached, uncached = generate(model, rows, **options), generate(model, rows, **options, use_cache=False)
    alone = [generate(model, [row], **options) for row in rows]
    assert cached.sequences.tolist() == uncached.sequences.tolist() == [one.sequences[0].tolist() for one in alone]
    assert same(cached.sequences_scores, uncached.sequences_scores)
    assert same(cached.sequences_scores, torch.cat([one.sequences_scores for one in alone]))


def test_a_static_cache_gives_the_same_scores(model, rows):
    static = generate(model, rows, output_logits=True, cache_implementation="static")
    assert same(torch.stack(static.logits), torch.stack(generate(model, rows, output_logits=True).logits))


def test_sampling_varies_and_narrows_to_greedy(model, rows):
    torch.manual_seed(0)
    samples = generate(model, rows[:1], do_sample=True, temperature=3.0, num_return_sequences=4).sequences
    assert len({tuple(sample) for sample in samples.tolist()}) > 1
    assert torch.equal(generate(model, rows, do_sample=True, top_k=1).sequences, generate(model, rows).sequences)


def test_generation_does_not_stop_at_twenty_tokens(model, rows, tmp_path):
    model.model.save_pretrained(tmp_path)  # the bare model saves no generation config
    for candidate in (model, AutoModelForSeq2SeqLM.from_pretrained(tmp_path)):
        inputs = without(batch(rows[:1]), "labels")
        assert candidate.generate(**inputs, min_length=30, sequence_bias=[[[1], 99.0]]).shape[1] == 31


@pytest.mark.parametrize("model", STACK_FORMS, indirect=True)
def test_eager_attention_equals_sdpa_and_shows_its_weights(model, rows):
    expected = logits(model, rows)
    assert model.config._attn_implementation == "sdpa"
    model.set_attn_implementation("eager")
    assert same(logits(model, rows), expected)

    inputs = batch(rows)
    output = model(**inputs, output_attentions=True, output_hidden_states=True)
    assert len(output.encoder_hidden_states) == len(output.decoder_hidden_states) == 3
    assert len(output.encoder_attentions) == len(output.decoder_attentions) == len(output.cross_attentions) == 2
    for weights in output.cross_attentions:
        assert same(weights.sum(-1), torch.tensor(1.0))
        assert not weights.masked_select(inputs["attention_mask"][:, None, None] == 0).any()


@pytest.mark.parametrize(
    ("model", "attention"),
    [(name, "eager") for name in FORMS] + [(name, "sdpa") for name in STACK_FORMS],
    indirect=["model"],
)
def test_every_weight_gets_a_finite_gradient_with_or_without_checkpointing(model, rows, attention):
    model.set_attn_implementation(attention)
    checkpointed = copy.deepcopy(model)
    checkpointed.activation_checkpointing_enable()
    calls = []
    decoder = checkpointed.model.decoder
    (decoder.step.q_proj if is_graph(model) else decoder.layers[0].ffn).register_forward_pre_hook(
        lambda *_: calls.append(1)
    )
    loss = checkpointed.train()(**batch(rows)).loss
    forward_calls = len(calls)
    loss.backward()
    model.train()(**batch(rows)).loss.backward()

    assert len(calls) > forward_calls  # the layer was computed again
    for (name, plain), other in zip(model.named_parameters(), checkpointed.parameters(), strict=True):
        assert plain.grad.isfinite().all(), name
        assert same(plain.grad, other.grad), name


def test_bfloat16_stays_close(model, rows):
    def close(found, expected):
        return (found - expected).abs().mean() < 0.05 * expected.abs().mean()

    # Rounding may flip a hard gate whose score is near 0, so its score is compared and its decision is kept.
    in_fp32, in_bf16 = [], []

    def keep_decision(gate, inputs, scores):
        seen = in_fp32 if scores.dtype == torch.float32 else in_bf16
        seen.append(scores)
        return in_fp32[len(seen) - 1].to(scores.dtype)

    gates = [module.gate for module in model.modules() if isinstance(module, Router) and module.gate]
    hooks = [gate.register_forward_hook(keep_decision) for gate in gates]
    expected = logits(model, rows)
    model.to(torch.bfloat16)
    assert close(logits(model, rows), expected)
    assert bool(gates) == (getattr(model.config, "routing", None) == "learned")
    if gates:
        assert close(*(torch.cat([scores.flatten() for scores in seen]) for seen in (in_bf16, in_fp32)))
    for hook in hooks:
        hook.remove()
    assert generate(model, rows, num_beams=2).sequences.shape == (3, 7)


def test_embeddings_can_be_resized(model, rows, tmp_path):
    expected = logits(model, rows)
    model.resize_token_embeddings(VOCAB + 5, mean_resizing=False)
    model.save_pretrained(tmp_path)
    resized = logits(AutoModelForSeq2SeqLM.from_pretrained(tmp_path), rows)
    assert resized.shape[-1] == VOCAB + 5
    assert same(resized[:, :VOCAB], expected)


def test_a_tuple_is_returned_on_request(model, rows):
    loss, scores, *_ = model(**batch(rows), return_dict=False)
    output = model(**batch(rows))
    assert same(loss, output.loss) and same(scores, output.logits)
