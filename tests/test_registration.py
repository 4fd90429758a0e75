"""Importing the package, and the internals of transformers that this leans on."""

import subprocess
import sys
from collections import Counter

import evaluate
import pytest
import torch
from tiny import ROOT, clsr
from transformers import PreTrainedConfig, Trainer, TrainingArguments, pipelines

import hf_mhnmt
from hf_mhnmt.translation import default_models

REGISTERED = """
from transformers import AutoConfig, pipelines
assert type(AutoConfig.for_model("mhnmt_multihop")).__name__ == "MultiHopConfig"
assert pipelines.check_task("translation_en_to_de")[1]["impl"].__name__ == "TranslationPipeline"
import sys
assert not {"datasets", "evaluate", "spacy"} & sys.modules.keys()
"""


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "first",
    [
        "import hf_mhnmt, importlib.util; importlib.util.find_spec('transformers')",
        "from transformers import pipeline; import hf_mhnmt",
        "import hf_mhnmt.models.multihop.hops",
        "from hf_mhnmt import TranslationPipeline",
    ],
)
def test_any_order_of_imports_registers_everything(first):
    assert python(first + REGISTERED + "print('registered')") == "registered\n"


def test_help_loads_neither_torch_nor_transformers():
    code = "import sys; from hf_mhnmt.cli import build_parser; print(build_parser().format_help(), *sys.modules)"
    words = python(code).split()
    assert "translate" in words and "torch" not in words and "transformers" not in words


def test_the_task_is_listed_and_other_tasks_are_untouched():
    assert "translation" in pipelines.get_supported_tasks()
    assert pipelines.check_task("sentiment-analysis")[0] == "text-classification"
    for task in ("summarization", "translation_en"):
        with pytest.raises(KeyError):
            pipelines.check_task(task)


def test_the_default_model_is_resolved_only_when_it_is_needed(monkeypatch):
    asked = []
    monkeypatch.setattr(default_models, "default_model", lambda *pair: asked.append(pair) or "folder")
    _, task, options = pipelines.check_task("translation_fr_to_de")
    assert not asked
    assert pipelines.get_default_model_and_revision(task, options)[0] == "folder"
    assert set(asked) == {("fr", "de")}


def test_a_trainer_of_another_model_is_left_as_it_is(tmp_path):
    def built(model):
        return Trainer(model, TrainingArguments(tmp_path, label_smoothing_factor=0.1, use_cpu=True))

    other = torch.nn.Linear(1, 1)
    other.config = PreTrainedConfig(routing="learned")
    for model, is_ours in ((other, False), (clsr(), True)):
        trainer = built(model)
        assert (trainer.label_smoother is None) == is_ours
        assert ("create_model_card" in vars(trainer)) == is_ours
        assert ("RoutingNoise" in trainer.callback_handler.callback_list) == is_ours


def test_only_the_trainers_constructor_is_wrapped():
    def our_methods(cls):
        files = {name: getattr(getattr(item, "__code__", None), "co_filename", "") for name, item in vars(cls).items()}
        return [name for name, file in files.items() if file.startswith(str(ROOT / "hf_mhnmt"))]

    assert our_methods(Trainer) == ["__init__"]
    assert our_methods(evaluate.TranslationEvaluator) == our_methods(evaluate.Evaluator) == []


def test_only_a_translation_pipeline_explains_a_missing_tokenizer(monkeypatch):
    def fail(*args, **kwargs):
        raise LookupError("transformers' own error")

    monkeypatch.setattr(pipelines.AutoTokenizer, "from_pretrained", fail)
    for task, error in (("translation_en_to_de", hf_mhnmt.InputError), ("text-generation", LookupError)):
        with pytest.raises(error):
            pipelines._resolve_tokenizer(None, True, True, "folder", None, task, {}, {})


def test_every_public_name_exists():
    assert all(getattr(hf_mhnmt, name).__name__ == name for name in hf_mhnmt.__all__)


def test_no_folder_has_more_than_twenty_source_files():
    counts = Counter(path.parent for path in (ROOT / "hf_mhnmt").rglob("*.py"))
    assert 0 < max(counts.values()) <= 20, counts.most_common(1)
