"""The context pass as one graph, run by the snippets of docs/export.md and checked against eager mode."""

import os

import pytest
import torch
from markdown_it import MarkdownIt
from tiny import LIGHT, MANY_TO_MANY, ROOT, T5_LIKE, batch, examples, in_languages, multihop, same, without

EXPORT, ONNX, COMPILE = (
    token.content for token in MarkdownIt().parse((ROOT / "docs/export.md").read_text()) if token.info == "python"
)
ONE_LAYER = {"encoder_layers": 1, "decoder_layers": 1}
LIKE_BUNDLED = LIGHT | T5_LIKE | {"context_mode": "concat", "distance_penalty": 0.5, "adapter_rank": 2}
PAPER = {"window": 2, "positions": "learned"} | MANY_TO_MANY | {"routing": "learned", "routing_gate_width": 8}
SLIM = {"context_memory": "backbone", "context_mode": "concat", "source_hops": False, "draft_attention": False}
SLIM |= {"positions": "none", "context_gate": False, "bias": False}
slow = pytest.mark.skipif("MHNMT_SLOW_TESTS" not in os.environ, reason="tracing a whole form takes a minute")
FORMS = pytest.mark.parametrize(
    "form", [SLIM, pytest.param(LIKE_BUNDLED, marks=slow), pytest.param(PAPER, marks=slow)], ids=["slim", "t5", "paper"]
)


def inputs_of(model, context_sizes, seed=0):
    inputs = batch(in_languages(examples(context_sizes, seed=seed), model.config))
    return without(inputs, "labels") | {
        "decoder_input_ids": model.prepare_decoder_input_ids_from_labels(inputs["labels"])
    }


@torch.no_grad()
def cases(model):
    """Inputs of other shapes than the example's, and their logits in eager mode."""
    found = [inputs_of(model, sizes, seed) for seed, sizes in enumerate([(3, 1, 0), (1,), (5, 0, 2, 4)], 1)]
    alone = without(found[0], "context", "draft")
    blank = {name: alone.get(name, torch.zeros_like(tensor)) for name, tensor in found[0].items()}
    assert not same(model(**alone).logits, model(**found[0]).logits)
    return [(inputs, model(**inputs).logits) for inputs in found] + [(blank, model(**alone).logits)]


def check_onnx(names, cases):
    exec(ONNX, names)
    for inputs, expected in cases:
        found = names["session"].run(None, {name: tensor.numpy() for name, tensor in inputs.items()})[0]
        assert same(torch.from_numpy(found), expected)


@pytest.fixture(autouse=True)
def quiet_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch._logging._internal.trace_log, "handlers", [])  # or pytest has it log every step


@FORMS
def test_an_exported_graph_gives_the_eager_logits_at_any_size(form):
    model = multihop(**form | ONE_LAYER)
    names = {"model": model, "inputs": inputs_of(model, (2, 1, 0, 2, 2))}
    exec(EXPORT, names)
    exported = names["program"].module()
    for inputs, expected in cases(model):
        assert same(exported(**inputs).logits, expected)
    if form is LIKE_BUNDLED:
        check_onnx(names, cases(model))


def test_onnx_runtime_gives_the_eager_logits_with_and_without_context():
    model = multihop(**SLIM | ONE_LAYER)
    first, *_, blank = cases(model)
    check_onnx(
        {"torch": torch, "program": torch.export.export(model, (), first[0]), "inputs": first[0]}, [first, blank]
    )


@FORMS
@torch.no_grad()
def test_the_context_pass_compiles_as_one_graph(form):
    model = multihop(**form | ONE_LAYER)
    (inputs, expected), *_, (blank, alone) = cases(model)
    names = {"torch": torch, "model": model, "inputs": inputs}
    exec(COMPILE.replace("fullgraph=True", 'fullgraph=True, backend="eager"'), names)
    assert same(names["logits"], expected) and same(names["compiled"](**blank).logits, alone)
