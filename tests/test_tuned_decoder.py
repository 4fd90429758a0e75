"""The tuned decoder against `generate()`, and its kernels against plain PyTorch."""

import copy
import os
import subprocess
import sys

import pytest
import torch
from stand_in import decoder_of
from test_contract import FORMS
from tiny import LIGHT, T5_LIKE, VOCAB, batch, examples, in_languages, multihop, transformer, without
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from hf_mhnmt import bundled_model
from hf_mhnmt.decoding import decoder as tuning
from hf_mhnmt.decoding import kernels, revision, sentence_states
from hf_mhnmt.decoding.attending import Lookup, Memory
from hf_mhnmt.decoding.decoder import TunedDecoder
from hf_mhnmt.decoding.precision import with_precision
from hf_mhnmt.evaluation.contrastive import candidate_scores
from hf_mhnmt.portable.sentence_decoder import SentenceDecoder

STACK_FORMS = [name for name in FORMS if "graph" not in name]
SENTENCES = [
    "I bought a lamp.",
    "It is bright.",
    "Mr. Brzezinski moved to Quixeramobim in 1987, after the old mill had closed for good.",
    "Thank you.",
]


class Ids:
    """A codec for models that have no tokenizer."""

    generate_options = {}  # noqa: RUF012
    graphs = None
    tokenizer = type("Tokenizer", (), {"pad_token_id": 0})

    def decode(self, ids, clean_up_spaces=False):
        return " ".join(map(str, ids))


def talkative(model, ending=2.0):
    """A random model repeats one token for ever. This one varies, and ends at different lengths."""
    head = torch.nn.Linear(model.config.d_model, VOCAB)
    with torch.no_grad():
        head.weight.normal_(generator=torch.Generator().manual_seed(3)).mul_(0.4)
        head.bias.zero_()[1] = ending
    model.lm_head = head
    return model


def rows_for(model, sizes=(3, 1, 0, 2, 0, 3)):
    rows = examples(sizes, with_context=hasattr(model.config, "window"))
    return [without(row, "labels") for row in in_languages(rows, model.config)]


def written(found):
    """Without the log-probabilities, whose last digits differ."""
    return [[hypothesis._replace(chosen=()) for hypothesis in hypotheses] for hypotheses in found]


def assert_as_generate(model, rows, **options):
    tuned = TunedDecoder(model, Ids(), **options)
    assert tuned.settings is not None
    found = tuned(rows)
    assert written(found) == written(SentenceDecoder(model, Ids(), **options)(rows))
    return found


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("form", STACK_FORMS)
def test_every_architecture_gives_the_tokens_of_generate(form, beams):
    model = talkative(FORMS[form]())
    assert_as_generate(model, rows_for(model), num_beams=beams, num_return_sequences=beams)


@pytest.mark.parametrize("decoder_class", [TunedDecoder, SentenceDecoder])
@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("start", [[], [7, 8]])
def test_log_probabilities_are_those_of_a_plain_forward_pass_at_the_chosen_tokens(decoder_class, beams, start):
    model = talkative(transformer())
    rows = [row | {"start_ids": start} for row in rows_for(model)]
    found = decoder_class(model, Ids(), num_beams=beams, num_return_sequences=beams, max_new_tokens=9)(rows)
    for row, hypotheses in zip(rows, found, strict=True):
        for each in hypotheses:
            logits = model(torch.tensor([row["input_ids"]]), decoder_input_ids=torch.tensor([each.ids[:-1]])).logits
            expected = logits[0].log_softmax(1)[range(len(each.ids) - 1), each.ids[1:]]
            tokens, log_probs = map(list, zip(*each.chosen, strict=True))
            assert tokens == each.ids[1 + len(start) :]
            assert log_probs == pytest.approx(expected[len(start) :].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"early_stopping": True},
        {"length_penalty": 2.0},
        {"length_penalty": 0.0, "batch_size": 2},
        {"max_new_tokens": 5},
        {"max_new_tokens": 5, "forced_eos_token_id": 1},
        {"forced_bos_token_id": 7, "decoder_start_token_id": 1},
        {"eos_token_id": [1, 9]},
        {"no_repeat_ngram_size": 2},
        {"no_repeat_ngram_size": 3, "renormalize_logits": True},
        {"bad_words_ids": [[0], [5]], "suppress_tokens": [6, 8]},
        {"bad_words_ids": [[0], [5]], "renormalize_logits": True},
    ],
    ids=lambda options: "-".join(options),
)
def test_every_supported_option_means_what_it_does_to_generate(options):
    model = talkative(transformer(**T5_LIKE), ending=1.0)
    found = assert_as_generate(model, rows_for(model, [0] * 12), num_beams=3, num_return_sequences=3, **options)
    assert len({hypothesis.text for hypotheses in found for hypothesis in hypotheses}) > 3


@pytest.mark.parametrize(
    "options", [{"do_sample": True}, {"repetition_penalty": 1.5}, {"min_new_tokens": 3}, {"bad_words_ids": [[4, 5]]}]
)
def test_other_options_are_left_to_generate(options):
    model = talkative(transformer())
    decoder, reference = TunedDecoder(model, Ids(), **options), SentenceDecoder(model, Ids(), **options)
    results = [(torch.manual_seed(0), each(rows_for(model)))[1] for each in (decoder, reference)]
    assert decoder.settings is None and results[0] == results[1]


def test_the_defaults_that_a_trainer_writes_into_a_generation_config_are_understood():
    model = transformer()
    model.generation_config.update(**model.generation_config._get_default_generation_params())
    assert TunedDecoder(model, Ids()).settings is not None


@pytest.mark.parametrize("form", STACK_FORMS)
def test_scores_of_given_translations_are_the_models(form):
    model = FORMS[form]()
    rows, labels = rows_for(model), [[5, 6, 7, 1], [8, 1]]
    losses = [[model(**batch([row | {"labels": ids}])).loss.item() * len(ids) for ids in labels] for row in rows]
    found = candidate_scores(TunedDecoder(model, Ids()), rows, [labels] * len(rows))
    torch.testing.assert_close(torch.tensor(found), -torch.tensor(losses), atol=1e-3, rtol=1e-4)


def test_changed_weights_are_packed_again():
    model = talkative(transformer())
    before = assert_as_generate(model, rows_for(model))
    with torch.no_grad():
        model.model.decoder.layers[1].self_attn.v_proj.weight[3, 1:] += 5
    changed = assert_as_generate(model, rows_for(model))
    assert changed != before
    model.lm_head.weight.data[changed[0][0].ids[1]] *= -1
    assert assert_as_generate(model, rows_for(model)) != changed


def test_int8_takes_a_bf16_model_and_its_fallback_can_be_copied(tokenizer):
    model = transformer(vocab_size=len(tokenizer)).bfloat16()
    pipe = pipeline("translation_en_to_de", model=model, tokenizer=tokenizer, precision="int8", device="cpu")
    assert decoder_of(pipe).int8 and model.dtype == torch.bfloat16
    converted, inputs = with_precision(model, "int8"), batch(examples(with_context=False))
    assert torch.equal(converted(**inputs).logits, copy.deepcopy(converted)(**inputs).logits)


def revising(model, **options):
    """A decoder that has drafted some sentences, and the examples that have those drafts."""
    decoder, rows = TunedDecoder(model, Ids(), **options), rows_for(model)
    drafts = decoder([without(row, "context", "draft") for row in rows])
    return decoder, [row | {"draft_ids": found[0].ids[1:]} for row, found in zip(rows, drafts, strict=True)]


@pytest.mark.parametrize("most_bytes", [0, 2**20], ids=["forgotten", "kept"])
def test_a_greedy_revision_from_the_first_dispute_is_the_whole_revision(most_bytes, monkeypatch):
    monkeypatch.setattr(revision, "DISPUTE", 0.0)
    monkeypatch.setattr(sentence_states, "MOST_BYTES", most_bytes)
    model = talkative(multihop(**LIGHT, **T5_LIKE))
    decoder, rows = revising(model, num_beams=1, approximate=True)
    found = decoder(rows)
    assert [h.ids for (h,) in found] == [h.ids for (h,) in SentenceDecoder(model, Ids(), num_beams=1)(rows)]
    assert any(h.ids[1:] != row["draft_ids"] for (h,), row in zip(found, rows, strict=True))


def test_a_token_that_the_first_pass_never_favoured_is_not_disputed(monkeypatch):
    monkeypatch.setattr(revision, "DISPUTE", 0.0)
    decoder, rows = revising(talkative(multihop(**LIGHT, **T5_LIKE)), num_beams=1, approximate=True)

    def disputed_positions():
        verdicts = revision.check_drafts(decoder.states, rows, decoder.states.readings(rows))
        return [position for verdict in verdicts.values() for position, _ in verdict.disputes]

    with torch.inference_mode():
        assert disputed_positions()
        for row in rows:
            rivals = decoder.states.known[sentence_states.draft_of(row)].rivals
            rivals.scores[:, 0] = rivals.scores[:, -1] - 100  # the draft's own tokens
        assert not disputed_positions()


@pytest.mark.parametrize("beams", [1, 3])
def test_a_translation_begins_with_its_start_ids_as_in_generate(beams):
    model = talkative(transformer())
    rows = [row | {"start_ids": [5, 6, 7][: index % 4]} for index, row in enumerate(rows_for(model))]
    for row, (found,) in zip(rows, assert_as_generate(model, rows, num_beams=beams), strict=True):
        assert found.ids[1 : 1 + len(row["start_ids"])] == row["start_ids"]


def test_states_kept_from_drafting_give_the_revision_of_generate():
    model = talkative(multihop(**LIGHT, **T5_LIKE))
    decoder, rows = revising(model)
    assert sum(known.rivals is not None for known in decoder.states.known.values()) == len(rows)
    assert written(decoder(rows)) == written(SentenceDecoder(model, Ids())(rows))


def test_pruning_goes_from_greedy_search_to_better_translations_whatever_the_batch(monkeypatch):
    model = talkative(transformer())
    rows = rows_for(model, [0] * 12)

    def search(margin, **options):
        monkeypatch.setattr(tuning, "BEAM_MARGIN", margin)
        return TunedDecoder(model, Ids(), approximate=True, length_penalty=0.0, **options)(rows)

    def score(found):
        return sum(s for (s,) in candidate_scores(TunedDecoder(model, Ids()), rows, [[h.ids[1:]] for (h,) in found]))

    assert written(search(1e-6)) == written(SentenceDecoder(model, Ids(), num_beams=1)(rows))
    assert written(search(3.0)) == written(search(3.0, batch_size=1))
    assert score(search(3.0)) > score(search(1e-6))


def test_a_strong_length_penalty_is_honoured_by_the_approximate_search():
    model = talkative(transformer(**T5_LIKE), ending=1.0)
    rows = rows_for(model, [0] * 12)
    found = written(TunedDecoder(model, Ids(), approximate=True, length_penalty=2.0)(rows))
    assert found == written(SentenceDecoder(model, Ids(), length_penalty=2.0)(rows))
    assert found != written(TunedDecoder(model, Ids(), approximate=True)(rows))


@pytest.mark.parametrize("form", ["plain", "hops"])
def test_a_batch_of_very_unequal_sentences_is_padded_in_bands_and_gives_the_tokens_of_generate(form):
    model = talkative(transformer(**T5_LIKE) if form == "plain" else multihop(**LIGHT, **T5_LIKE))
    lengths = [150, 90, 70, 30, 4, 2]
    rows = [row | {"input_ids": (row["input_ids"] * n)[:n]} for row, n in zip(rows_for(model), lengths, strict=True)]
    assert_as_generate(model, rows, num_beams=3, max_new_tokens=8)
    bands = Memory([torch.ones(1, sum(lengths), 2)], lengths).bands()
    assert [tuple(band.rows.shape) for band in bands] == [(2, 150), (1, 70), (3, 30)]


def test_t5_small_writes_what_transformers_does_and_int8_keeps_rare_names():
    name = "google-t5/t5-small"
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    inputs = tokenizer([f"translate English to German: {s}" for s in SENTENCES], padding=True, return_tensors="pt")
    ids = model.generate(**inputs, num_beams=4, early_stopping=True, max_new_tokens=60)

    def translate(**options):
        return decoder_of(pipeline("translation_en_to_de", model=model, tokenizer=tokenizer, device="cpu", **options))

    assert list(translate(precision="fp32").draft(SENTENCES).values()) == tokenizer.decode(
        ids, skip_special_tokens=True
    )
    assert translate().settings is not None
    quick = translate(precision="int8").draft(SENTENCES)
    assert "Brzezinski" in quick[SENTENCES[2]] and "Quixeramobim" in quick[SENTENCES[2]]


@pytest.mark.parametrize("int8", [False, True])
def test_a_prepared_product_is_close_to_linear_whatever_the_batch(int8):
    weight, bias, states = torch.randn(300, 256), torch.randn(300), torch.randn(21, 256) * torch.rand(21, 1) * 100
    states[3] = 0
    product, expected = kernels.product(weight, bias, int8), torch.nn.functional.linear(states, weight, bias)
    if torch.backends.cpu.get_cpu_capability().startswith("AVX"):  # so the private operators are still there
        assert type(product) in ((kernels.Int8Product, kernels.FbgemmProduct) if int8 else (kernels.OneDnnProduct,))
    assert ((product(states) - expected).norm(dim=1) <= (0.03 if int8 else 1e-5) * expected.norm(dim=1)).all()
    torch.testing.assert_close(product(states[5:6]), product(states)[5:6], atol=1e-3, rtol=1e-5)


@pytest.mark.skipif(not kernels.has_fast_int8(), reason="needs an x86 processor")
def test_the_two_integer_products_agree():
    weight, bias, states = torch.randn(40, 64), torch.randn(40), torch.randn(5, 64)
    first, second = kernels.Int8Product(weight, bias), kernels.FbgemmProduct(weight, bias)
    for inputs in (states, kernels.quantised(states)):
        torch.testing.assert_close(second(inputs), first(states), atol=0.05, rtol=0)


def test_int8_does_not_overflow_without_vnni():
    code = "import torch; from hf_mhnmt.decoding.kernels import product; x = torch.ones(8, 512)\n"
    code += "assert (product(x, None, True)(x) - 512).abs().max() < 0.1"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)


def test_a_missing_operator_falls_back_to_linear(monkeypatch):
    monkeypatch.setattr(kernels, "_works", lambda route: False)
    weight, states = torch.randn(256, 256), torch.randn(3, 256)
    assert torch.equal(kernels.product(weight, int8=True)(states), states @ weight.T)


def test_the_scores_that_accelerators_use_are_those_of_the_cpu(monkeypatch):
    def attend():
        return Lookup(torch.tensor([[0, 2], [1, 4]]), bias, heads=2).attend(query, keys, values)

    query, keys, values, bias = torch.randn(2, 8), torch.randn(5, 8), torch.randn(5, 8), torch.randn(1, 2, 2)
    expected = attend()
    monkeypatch.setattr(Lookup, "sampled_scores", Lookup.gathered_scores)
    torch.testing.assert_close(attend(), expected)


def test_context_can_bring_in_a_token_that_the_draft_never_considered():
    pipe = pipeline("translation", model=bundled_model("en-de-small"), precision="int8", device="cpu")
    assert pipe.translate_documents([["A neighbour brought us a cake.", "It was still warm."]])[0][1].startswith("Er ")
