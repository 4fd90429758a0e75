"""Whatever is added to a trained model leaves its logits as they were, and can then learn."""

import pytest
import torch
from tiny import MANY_TO_MANY, T5_LIKE, batch, examples, highway, in_languages, logits, same, transformer
from transformers import AutoModelForSeq2SeqLM

from hf_mhnmt import (
    ClsrForConditionalGeneration,
    HighwayForConditionalGeneration,
    MultiHopForConditionalGeneration,
    TransformerForConditionalGeneration,
    import_model,
)

ADDITIONS = {
    "sdu": (HighwayForConditionalGeneration, {}),
    "tanh": (HighwayForConditionalGeneration, {"highway_activation": "tanh"}),
    "highway": (HighwayForConditionalGeneration, {"highway_form": "highway"}),
    "gated-attention": (HighwayForConditionalGeneration, {"highway_form": "gated_attention"}),
    "clsr": (ClsrForConditionalGeneration, MANY_TO_MANY),
    "top-bottom": (ClsrForConditionalGeneration, {"routing": "top_bottom"}),
    "adapters": (TransformerForConditionalGeneration, {"adapter_rank": 2}),
    "ca-transformer": (MultiHopForConditionalGeneration, {"context_preset": "ca-transformer"}),
    "ca-han": (MultiHopForConditionalGeneration, {"context_preset": "ca-han"}),
    "cadec": (MultiHopForConditionalGeneration, {"context_preset": "cadec"}),
    "all": (MultiHopForConditionalGeneration, {"highway_form": "sdu", "routing": "learned", **MANY_TO_MANY}),
}


@pytest.mark.parametrize("form", [{}, T5_LIKE | {"head_dim": 6}], ids=["paper", "t5-like"])
@pytest.mark.parametrize(("model_class", "options"), ADDITIONS.values(), ids=ADDITIONS)
def test_added_parts_start_as_the_identity_and_then_move(model_class, options, form):
    backbone = transformer(**form)
    model = model_class.from_backbone(backbone, **options)
    rows, expected = in_languages(examples(), model.config), logits(backbone, examples(with_context=False))
    assert same(logits(model, rows), expected)

    added = [parameter for name, parameter in model.named_parameters() if name not in backbone.state_dict()]
    model.train()(**batch(rows)).loss.backward()
    torch.optim.Adam(added, 0.05).step()
    assert not same(logits(model.eval(), rows), expected)


def test_all_three_fit_onto_t5_small():
    original = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
    model_class, options = ADDITIONS["all"]
    model = model_class.from_backbone(import_model(original), **options)
    rows = in_languages(examples(), model.config)
    assert torch.allclose(logits(model, rows), logits(original, examples(with_context=False)), atol=1e-3)


def test_a_trained_part_is_kept_and_cannot_be_dropped():
    backbone, rows = highway(), examples(with_context=False)
    assert same(logits(ClsrForConditionalGeneration.from_backbone(backbone), rows), logits(backbone, rows))
    with pytest.raises(ValueError, match="change the backbone itself"):
        TransformerForConditionalGeneration.from_backbone(backbone, highway_form=None)


def test_what_would_change_the_logits_is_refused():
    with pytest.raises(ValueError, match="cannot start as the identity"):
        HighwayForConditionalGeneration.from_backbone(highway(highway_layers=[0]), highway_layers=[0, 1])
    with pytest.raises(ValueError, match="in that order"):
        ClsrForConditionalGeneration.from_backbone(transformer(**MANY_TO_MANY), target_langs=["ro", "fr", "de"])
