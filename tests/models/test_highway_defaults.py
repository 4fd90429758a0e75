"""No default leads to gates that swamp a pre-norm stream, and models that have such gates keep them."""

import json

import pytest
from tiny import ROOT, examples, highway, logits, same
from transformers import AutoModelForSeq2SeqLM

from hf_mhnmt import ClsrConfig, HighwayConfig, HighwayLMConfig, HighwayLMForCausalLM, MultiHopConfig, TransformerConfig
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.layers.configuration import PRESETS
from hf_mhnmt.training.arguments import CHECKPOINTS
from hf_mhnmt.training.initial_model import initial_model
from hf_mhnmt.training.recipe_file import load_recipe

pytestmark = pytest.mark.filterwarnings("ignore:Under pre_norm")


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("config_class", [HighwayConfig, TransformerConfig, MultiHopConfig, ClsrConfig])
def test_pre_norm_gates_start_as_the_identity(config_class, preset):
    assert config_class.from_preset(preset, highway_form="sdu", pre_norm=True).highway_identity_start is True
    assert config_class.from_preset(preset, highway_form="sdu").highway_identity_start is False


def test_the_gates_of_a_pre_norm_language_model_start_shut():
    model = HighwayLMForCausalLM(HighwayLMConfig(backbone="r_transformer", d_model=16, ffn_dim=16, layers=1))
    assert not model.model.layers[0].ffn_residual.highway.scale.weight.any()
    assert not HighwayLMConfig().highway_identity_start


def test_a_checkpoint_without_the_identity_start_keeps_its_logits(tmp_path):
    model, rows = highway(pre_norm=True, highway_identity_start=False), examples(with_context=False)
    model.save_pretrained(tmp_path)
    assert same(logits(AutoModelForSeq2SeqLM.from_pretrained(tmp_path), rows), logits(model, rows))


def test_a_stopped_run_goes_on_with_the_gates_that_it_had(tmp_path):
    overrides = [f"output_dir={tmp_path}", "model.config.pre_norm=true"]
    recipe = load_recipe(ROOT / "training/recipes/smoke/highway.yaml", overrides)
    corpora = [Corpus(recipe.data.train[0].path, "en", "de")]
    assert initial_model(recipe, None, corpora)[0].config.highway_identity_start

    checkpoint = tmp_path / CHECKPOINTS / "checkpoint-5"
    HighwayConfig(pre_norm=True, highway_identity_start=False).save_pretrained(checkpoint)
    (checkpoint / "trainer_state.json").write_text(json.dumps({"global_step": 5}))
    assert not initial_model(recipe, None, corpora)[0].config.highway_identity_start
