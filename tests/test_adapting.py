"""`mhnmt train adapt`, and PEFT's default modules."""

import json
import re

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import CORPUS, LIGHT, ROOT, batch, examples, multihop
from transformers import AutoModelForSeq2SeqLM

from hf_mhnmt.cli import main
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.layers.low_rank import adapter_parameters
from hf_mhnmt.training.adaptation.held_out import hold_out
from hf_mhnmt.training.cpu import FrozenEngine

PAIRS = CORPUS / "validation.en-de.jsonl"


def adapt(backbone, output, *overrides, recipe="adapt"):
    required = [f"model.backbone={backbone}", "target_lang=de", f"data.train={PAIRS}", f"output_dir={output}"]
    return main(["train", str(recipe), *required, *overrides])


def test_only_adapters_learn_and_the_printed_scores_are_those_of_the_two_models(smoke_multihop, tmp_path, capsys):
    longer = ["training.num_train_epochs=3", "training.batch_tokens=40", "training.learning_rate=1e-2"]
    assert adapt(smoke_multihop, tmp_path / "out", f"data.validation={PAIRS}", *longer) == 0
    before, after = map(float, re.search(r"chrF on .*: (\S+) before, (\S+) after", capsys.readouterr().out).groups())
    assert after > before
    for folder, printed in ((smoke_multihop, before), (tmp_path / "out", after)):
        assert main(["evaluate", str(PAIRS), "--to=de", f"--model={folder}", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["chrf"] == pytest.approx(printed, abs=0.01)

    old, new = (AutoModelForSeq2SeqLM.from_pretrained(folder) for folder in (smoke_multihop, tmp_path / "out"))
    assert all(torch.equal(new.state_dict()[name], value) for name, value in old.state_dict().items())
    assert {name for name, value in old.config.to_dict().items() if new.config.to_dict()[name] != value} <= {
        "adapter_rank",
        "_name_or_path",
    }


def test_a_model_with_adapters_is_where_training_starts_and_it_stops_without_a_gain(tokenizer, tmp_path, monkeypatch):
    steps, loss = [], FrozenEngine.loss
    monkeypatch.setattr(FrozenEngine, "loss", lambda *args: steps.append(1) or loss(*args))
    old = multihop(**LIGHT, adapter_rank=2, vocab_size=len(tokenizer), guidance=1.0).eval()
    for weight in adapter_parameters(old).values():
        torch.nn.init.normal_(weight, std=0.1)
    old.generation_config.max_length = 5
    for part in (old, tokenizer):
        part.save_pretrained(tmp_path / "old")
    recipe = ROOT / "training/recipes/adapt.yaml"
    assert adapt(tmp_path / "old", tmp_path / "new", "training.learning_rate=0.0", recipe=recipe) == 0

    new, inputs = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "new"), batch(examples())
    torch.testing.assert_close(new(**inputs).logits, old(**inputs).logits, atol=1e-4, rtol=1e-4)
    assert steps and new.config.guidance == 1.0
    assert json.loads((tmp_path / "new/trainer_state.json").read_text())["epoch"] == 2


@settings(max_examples=30)
@given(st.lists(st.integers(1, 90), min_size=1, max_size=8).filter(lambda sizes: sum(sizes) > 1), st.booleans())
def test_every_pair_is_either_trained_on_or_held_out(tmp_path_factory, sizes, has_ids):
    path = tmp_path_factory.mktemp("pairs") / "pairs.tsv"
    rows = [f"{d}\t" * has_ids + f"Source {d} {s}\tZiel\n" for d, size in enumerate(sizes) for s in range(size)]
    path.write_text("doc_id\t" * has_ids + "en\tde\n" + "".join(rows))
    corpus = Corpus(path, "en", "de")
    rest, held = hold_out(corpus, len(rows), 20, seed=0)
    assert sorted([*rest.sentences(), *held.sentences()]) == sorted(corpus.sentences())
    wanted = max(1, min(20, len(rows) // 10))
    assert wanted <= held.check() < 2 * wanted and rest.check() > 0
    assert all(len({pair.source.split()[1] for pair in passage}) == 1 for passage in held.documents())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.backbone=", "name the model to adapt"),
        ("model.architecture=multihop", "leave model.architecture out"),
        ("data.train=one.tsv", "has only one pair"),
        ("target_lang=fr", "fr"),
    ],
)
def test_a_mistake_is_named_before_any_work(override, message, smoke_multihop, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.tsv").write_text("en\tde\nThe lamp is on.\tDie Lampe ist an.\n")
    assert adapt(smoke_multihop, "out", override) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_lora_has_default_modules_and_leaves_the_context_weights():
    from peft import LoraConfig, get_peft_model

    model = get_peft_model(multihop(**LIGHT, adapter_rank=2), LoraConfig(task_type="SEQ_2_SEQ_LM"))
    model(**batch(examples())).loss.backward()
    trained = [name for name, weight in model.named_parameters() if weight.grad is not None]
    assert any("cross_attn" in name for name in trained) and not any(".context." in name for name in trained)
