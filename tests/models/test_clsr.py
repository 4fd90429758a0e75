"""Conditional language-specific routing."""

import random

import pytest
import torch
from naive_parts import NaiveParts
from tiny import SIZE, batch, clsr, examples, in_languages, logits, same, transformer, without
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback

from hf_mhnmt import ClsrConfig, ClsrForConditionalGeneration, set_routing_progress

WIDTH = SIZE["d_model"]
ONE_TO_MANY, MANY_TO_ONE = {"source_langs": None}, {"target_langs": None}


def rows_for(model):
    return in_languages(examples((0, 0, 0, 0), with_context=False), model.config)


@torch.no_grad()
def force_gates(model, score):
    for name, parameter in model.named_parameters():
        if ".gate.2." in name:
            parameter.fill_(score if name.endswith("bias") else 0.0)
    return model


def budget_term(model, inputs, **options):
    """What training adds to the translation loss."""
    output = model.train()(**inputs, **options)
    losses = torch.nn.functional.cross_entropy(
        output.logits.flatten(0, 1), inputs["labels"].flatten(), label_smoothing=0.1, reduction="sum"
    )
    return output.loss - losses / options.get("num_items_in_batch", (inputs["labels"] != -100).sum())


def naive(model, row, **options):
    source, target = row.get("source_lang_ids"), row.get("target_lang_ids")
    tables = {"encoder": target if source is None else source, "decoder": source if target is None else target}
    return NaiveParts(model, tables, tag=target, **options)


@pytest.mark.parametrize("options", [{}, ONE_TO_MANY, MANY_TO_ONE, {"pre_norm": True, "highway_form": "sdu"}])
def test_a_mixed_batch_follows_the_equations(options):
    model = clsr(**options)
    rows = rows_for(model)
    references = [naive(model, row) for row in rows]
    assert same(logits(model, rows), torch.cat([n.logits(**row) for n, row in zip(references, rows, strict=True)]))
    assert {gate for reference in references for gate in reference.gates} == {0.0, 1.0}


def test_training_starts_with_soft_gates_and_one_budget_for_the_batch():
    model, gates = clsr(), []
    rows = rows_for(model)
    for row in rows:
        (reference := naive(model, row, soft=True)).logits(**row)
        gates += reference.gates
    assert len(gates) == sum(2 * 2 * len(row["input_ids"]) + 3 * 2 * len(row["labels"]) for row in rows)
    assert budget_term(model, batch(rows)).item() == pytest.approx(abs(sum(gates) / len(gates) - 0.3), abs=1e-5)


@pytest.mark.parametrize(("score", "budget", "term"), [(-40.0, 0.3, 0.3), (40.0, 0.3, 0.7), (0.0, 0.5, 0.0)])
def test_the_budget_term_and_its_weight_in_an_accumulated_step(score, budget, term):
    model = force_gates(clsr(routing_budget=budget), score)
    inputs = batch(rows_for(model))
    assert budget_term(model, inputs).item() == pytest.approx(term, abs=1e-5)
    four_batches = 4 * int((inputs["labels"] != -100).sum())
    assert budget_term(model, inputs, num_items_in_batch=four_batches).item() == pytest.approx(term / 4, abs=1e-5)


def test_evaluation_has_hard_gates_that_open_at_zero_and_no_budget():
    model = force_gates(clsr(), 0.0)
    set_routing_progress(model, 1.0)
    inputs = batch(rows_for(model))
    output = model(**inputs)
    assert (output.encoder_gates == 1).all() and (output.decoder_gates == 1).all()
    assert same(output.loss, torch.nn.functional.cross_entropy(output.logits.flatten(0, 1), inputs["labels"].flatten()))


@pytest.mark.parametrize(("progress", "scale"), [(0.0, 0.0), (0.5, 2.5), (1.0, 5.0), (2.0, 5.0)])
def test_the_noise_grows_with_training(progress, scale):
    model = force_gates(clsr(), 0.0).double().train()
    set_routing_progress(model, progress)
    gates = model(**batch(rows_for(model) * 20)).decoder_gates
    assert gates.logit().std().item() == pytest.approx(scale, rel=0.05)


def test_with_the_gates_shut_it_is_a_transformer_in_any_language():
    model, plain = force_gates(clsr(**MANY_TO_ONE), -40.0), transformer()
    rows = rows_for(model)
    assert same(logits(model, rows), logits(model, [row | {"source_lang_ids": 0} for row in rows]))
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if ".shared." in name:
                parameter.copy_(torch.eye(WIDTH) if name.endswith("weight") else torch.zeros(WIDTH))
    assert not plain.load_state_dict(model.state_dict(), strict=False).missing_keys
    assert same(logits(model, rows), logits(plain, rows))


@torch.no_grad()
def test_the_gates_do_not_matter_when_both_paths_are_the_same():
    model, matrix = clsr(), torch.randn(WIDTH, WIDTH) / 4
    for name, parameter in model.named_parameters():
        if "language_table" in name:
            parameter.copy_(matrix)
        elif ".shared." in name or ".out_proj." in name:
            parameter.copy_(matrix.T if name.endswith("weight") else torch.zeros(WIDTH))
    rows = rows_for(model)
    assert same(logits(force_gates(model, -40.0), rows), logits(force_gates(model, 40.0), rows))


def test_an_absent_language_gets_no_gradient():
    model = clsr().train()
    model(**batch(rows_for(model)[:2])).loss.backward()
    assert model.model.decoder.language_table.weight.grad.flatten(1).any(1).tolist() == [False, True, True]


def test_the_number_of_added_weights():
    added = clsr(**MANY_TO_ONE, routing_gate_width=128).num_parameters() - transformer().num_parameters()
    assert added == 2 * 2 * WIDTH**2 + 10 * (128 * WIDTH + 257) + 4 * (WIDTH**2 + WIDTH)


@pytest.mark.parametrize(
    ("options", "opened"),
    [
        ({"routing": "shared"}, "000000 000000000"),
        ({"routing": "specific"}, "111111 111111111"),
        ({"routing": "top_bottom"}, "110011 111000111"),
        (
            {"routing": "dedicated", "dedicated_sublayers": ["encoder.1.ffn", "decoder.0.cross_attn"]},
            "000100 010000000",
        ),
    ],
)
def test_a_fixed_variant_uses_all_of_its_weights(options, opened):
    model = clsr(**options, encoder_layers=3, decoder_layers=3).train()
    output = model(**batch(rows_for(model)))
    shares = (gates.mean((0, 1)).tolist() for gates in (output.encoder_gates, output.decoder_gates))
    assert " ".join("".join(f"{share:g}" for share in stack) for stack in shares) == opened
    output.loss.backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_codes_choose_the_route_and_an_unknown_one_lists_the_known():
    model = clsr()
    inputs = batch(rows_for(model)[:2])
    unnamed, codes = without(inputs, "lang"), {"src_lang": ["de", "en"], "tgt_lang": ["fr", "ro"]}
    assert same(model(**unnamed, **codes).logits, model(**inputs).logits)
    assert not same(model(**unnamed, src_lang="en", tgt_lang="de").logits, model(**inputs).logits)
    search = {"num_beams": 3, "max_new_tokens": 4}
    assert torch.equal(
        model.generate(**without(unnamed, "labels"), **codes, **search),
        model.generate(**without(inputs, "labels"), **search),
    )
    with pytest.raises(ValueError, match=r"no target language 'es'. It knows: de, fr, ro"):
        model.generate(inputs["input_ids"], src_lang="en", tgt_lang="es")
    with pytest.raises(ValueError, match=r"needs tgt_lang. It knows: de, fr, ro"):
        model(**unnamed, src_lang="en")


def test_the_stock_trainer_keeps_the_budget_under_label_smoothing_and_the_noise_after_a_resume(tmp_path):
    noise = []

    class Listen(TrainerCallback):
        def on_step_end(self, *args, model, **kwargs):
            noise.append(model.model.encoder.language_table(torch.tensor([0])).noise)

    def train(**resume):
        model = force_gates(clsr(label_smoothing=0.0), -80.0)
        settings = {"label_smoothing_factor": 0.1, "gradient_accumulation_steps": 2, "per_device_train_batch_size": 2}
        arguments = Seq2SeqTrainingArguments(tmp_path, max_steps=4, save_steps=2, learning_rate=0, **settings)
        return model, Seq2SeqTrainer(model, arguments, batch, rows_for(model), callbacks=[Listen]).train(**resume)

    model, result = train()
    rows = rows_for(model)
    labels = torch.tensor([label for row in rows for label in row["labels"]])
    smoothed = torch.nn.functional.cross_entropy(logits(model.eval(), rows), labels, label_smoothing=0.1)
    assert result.training_loss == pytest.approx(smoothed.item() + 0.3, abs=1e-4)
    train(resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    assert noise == [0, 1.25, 2.5, 3.75, 2.5, 3.75]


@pytest.mark.parametrize("budget", [0.2, 0.6])
def test_it_learns_three_ciphers_and_its_hard_usage_lands_on_the_budget(budget):
    rng, words = random.Random(0), list(range(3, 13))
    ciphers = [dict(zip(words, rng.sample(words, len(words)), strict=True)) for _ in range(3)]

    def sample(count):
        pairs = [(rng.choices(words, k=4), rng.randrange(3)) for _ in range(count)]
        return batch([{"input_ids": s, "labels": [ciphers[k][w] for w in s], "target_lang_ids": k} for s, k in pairs])

    size = SIZE | {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "routing_gate_width": 16}
    model = ClsrForConditionalGeneration(ClsrConfig(**size, target_langs=["a", "b", "c"], routing_budget=budget))
    optimiser, steps = torch.optim.Adam(model.train().parameters(), 5e-3), 400
    for step in range(steps):
        set_routing_progress(model, step / steps)
        optimiser.zero_grad()
        model(**sample(48)).loss.backward()
        optimiser.step()

    inputs = sample(300)
    output = model.eval()(**inputs)
    assert (output.logits.argmax(-1) == inputs["labels"]).float().mean() > 0.95
    assert torch.cat([output.encoder_gates, output.decoder_gates], -1).mean().item() == pytest.approx(budget, abs=0.1)
