"""An importer is right if the logits are the original's."""

import pytest
import torch
from families import FAMILIES, original
from tiny import same
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from hf_mhnmt import InputError, MultiHopForConditionalGeneration, import_model
from hf_mhnmt.backbones.importer import can_import
from hf_mhnmt.cli import main

importable = pytest.mark.parametrize("family", [family for family in FAMILIES if family != "pegasus"])


def inputs_for(model):
    ids, labels = torch.randint(4, 50, (2, 2, 20))
    ids[1, 7:], labels[1, 5:] = model.config.pad_token_id, -100
    return {"input_ids": ids, "attention_mask": (ids != model.config.pad_token_id).long(), "labels": labels}


def assert_same_outputs(ours, theirs, inputs, **context):
    found, expected, real = ours(**inputs, **context), theirs(**inputs), inputs["labels"] != -100
    assert torch.allclose(found.logits[real], expected.logits[real], atol=2e-4)
    assert same(found.loss, expected.loss)


@importable
def test_logits_and_search_equal_the_originals(family):
    theirs = original(family)
    ours, inputs = import_model(theirs), inputs_for(theirs)
    assert_same_outputs(ours, theirs, inputs)
    del inputs["labels"]
    options = {"num_beams": 3, "max_length": 10, "decoder_start_token_id": 2}
    # T5's own cache cannot serve a decoder that is deeper than the encoder.
    assert torch.equal(ours.generate(**inputs, **options), theirs.generate(**inputs, **options, use_cache=False))


@importable
def test_context_weights_on_any_family_start_as_the_identity_and_survive_saving(family, tmp_path):
    theirs = original(family)
    MultiHopForConditionalGeneration.from_backbone(import_model(theirs)).save_pretrained(tmp_path)
    ours, report = AutoModelForSeq2SeqLM.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(report.values())
    earlier = torch.randint(4, 50, (2, 3, 6))
    context = {"source_context_ids": earlier, "target_context_ids": earlier, "draft_ids": earlier[:, 0]}
    assert_same_outputs(ours, theirs, inputs_for(theirs), **context)


def test_the_original_shares_nothing_with_its_import():
    theirs = original("marian")
    before = {name: value.clone() for name, value in theirs.state_dict().items()}
    ours = import_model(theirs)
    with torch.no_grad():
        for parameter in ours.parameters():
            parameter.zero_()
    ours.generation_config.num_beams = 9
    assert all(torch.equal(value, before[name]) for name, value in theirs.state_dict().items())
    assert theirs.generation_config.num_beams != 9


def test_other_families_and_altered_models_are_refused():
    with pytest.raises(InputError, match="Cannot import a PegasusForConditionalGeneration"):
        import_model(original("pegasus"))

    class Adapter(torch.nn.Identity):
        pass

    altered = original("t5")
    altered.encoder.dropout = Adapter()
    assert not can_import(altered)


@pytest.mark.parametrize(
    ("name", "architecture"), [("google-t5/t5-small", "multihop"), ("google/flan-t5-small", "transformer")]
)
def test_convert_on_real_weights(name, architecture, tmp_path):
    assert main(["convert", name, "-o", str(tmp_path), "--architecture", architecture]) == 0
    ours, theirs = (AutoModelForSeq2SeqLM.from_pretrained(source) for source in (tmp_path, name))
    assert ours.config.model_type == f"mhnmt_{architecture}"
    assert not any(AutoModel.from_pretrained(tmp_path, output_loading_info=True)[1].values())

    texts = {
        "text": ["translate English to German: " + text for text in ("The ferry leaves at noon. " * 25, "Good night.")],
        "text_target": ["Die Fähre fährt um zwölf. " * 20, "Gute Nacht."],
    }
    inputs, expected = (AutoTokenizer.from_pretrained(source)(**texts, padding=True) for source in (tmp_path, name))
    assert inputs == expected
    inputs = {key: torch.tensor(value) for key, value in inputs.items()}
    with torch.no_grad():
        assert_same_outputs(ours, theirs, inputs)
