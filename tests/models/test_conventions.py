"""Calls that programs written for other transformers models make."""

import pytest
import torch
from tiny import LIGHT, T5_LIKE, batch, examples, multihop, same, transformer, without
from transformers import AutoTokenizer, pipeline


@pytest.mark.parametrize("form", [{}, LIGHT], ids=["paper", "light"])
@pytest.mark.parametrize("context_sizes", [(3, 1, 0), (2,)])
def test_embeddings_give_what_their_ids_give_in_context(form, context_sizes):
    model, inputs = multihop(**form), batch(examples(context_sizes))
    if len(context_sizes) == 1:
        del inputs["attention_mask"]
    embeddings = model.get_input_embeddings()(inputs["input_ids"]).detach().requires_grad_()
    embedded = without(inputs, "input_ids") | {"inputs_embeds": embeddings}
    output = model(**embedded)
    assert same(output.logits, model(**inputs).logits)
    assert torch.autograd.grad(output.loss, embeddings)[0].any()
    searched = [model.generate(**without(each, "labels"), num_beams=2, max_new_tokens=4) for each in (inputs, embedded)]
    assert torch.equal(*searched)


def test_context_dropout_applies_to_embeddings_too():
    model, inputs = multihop(**LIGHT, context_dropout=1.0).train(), batch(examples())
    embedded = without(inputs, "input_ids") | {"inputs_embeds": model.get_input_embeddings()(inputs["input_ids"])}
    assert same(model(**embedded).logits, model(**without(inputs, "context", "draft")).logits)


def test_the_pipeline_takes_the_framework_of_transformers_4(request):
    folder = str(request.config.rootpath / "tests/checkpoints/format-1/multihop-light")
    plain, given = (pipeline("translation", model=folder, **more) for more in ({}, {"framework": "pt"}))
    assert given("A lamp.", max_new_tokens=4) == plain("A lamp.", max_new_tokens=4)
    with pytest.raises(ValueError, match="PyTorch"):
        pipeline("translation", plain.model, tokenizer=AutoTokenizer.from_pretrained(folder), framework="tf")


def test_relative_positions_tell_run_translation_that_long_inputs_fit():
    model = transformer(**T5_LIKE, max_position_embeddings=512)
    assert model.config.relative_attention_max_distance == 128
    assert model(torch.full((1, 1024), 5), labels=torch.tensor([[7, 1]])).loss.isfinite()
    assert not hasattr(transformer(positions="learned").config, "relative_attention_max_distance")
