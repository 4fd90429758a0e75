"""A trained model's card describes that model, and says what it inherits."""

import shutil

import pytest
from datasets import Dataset, DatasetInfo
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from peft import LoraConfig, get_peft_model
from tiny import ROOT, batch, examples, transformer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, Seq2SeqTrainer, Seq2SeqTrainingArguments

from hf_mhnmt import DocumentCollator
from hf_mhnmt.hub.card import write_card

BUNDLED_CARD = ROOT / "hf_mhnmt/bundled/en-de-small.md"
ROWS = Dataset.from_list(examples((2, 1, 1, 1)), info=DatasetInfo(dataset_name="manuals"))


@pytest.fixture
def base(tmp_path):
    """A tiny model where a bundled one would lie, and with its card."""
    folder = tmp_path / "hf_mhnmt/default/bundled/en-de-small-0123456789ab"
    shutil.copytree(ROOT / "tests/checkpoints/format-1/multihop-light", folder)
    shutil.copy(BUNDLED_CARD, folder / "README.md")
    return folder


def trainer_of(model, base, **options):
    tokenizer = AutoTokenizer.from_pretrained(base)
    arguments = Seq2SeqTrainingArguments(base.parents[3] / "tuned", max_steps=2, use_cpu=True, **options)
    return Seq2SeqTrainer(model, arguments, DocumentCollator(tokenizer), ROWS, ROWS, tokenizer)


def scores(card):
    return {result.metric_type: result.metric_value for result in card.data.eval_results or ()}


def check_lineage(card, tmp_path):
    assert (card.data.base_model, card.data.license) == ("google-t5/t5-small", "apache-2.0")
    assert "| bundled:en-de-small | apache-2.0 |" in card.text
    assert "| BConTrasT (Farajian et al. 2020) | CC BY-SA 4.0 |" in card.text
    assert "NTREX" not in card.content and str(tmp_path) not in card.content and "0123456789ab" not in card.content


def test_the_stock_trainer_gives_the_new_model_its_own_card(base, tmp_path):
    trainer = trainer_of(AutoModelForSeq2SeqLM.from_pretrained(base), base)
    trainer.evaluate()
    trainer.train()
    trainer.save_model()
    card = ModelCard.load(tmp_path / "tuned/README.md")
    check_lineage(card, tmp_path)
    assert "# tuned\n" in card.text and "| manuals | 4 |" in card.text and not scores(card)

    loss = trainer.evaluate()["eval_loss"]
    trainer.create_model_card(finetuned_from=str(base), tasks="translation", dataset_tags="team/manuals")
    card = ModelCard.load(tmp_path / "tuned/README.md")
    check_lineage(card, tmp_path)
    assert scores(card) == {"loss": round(loss, 4)} and card.data.datasets == ["team/manuals"]

    names = {"MODEL": str(tmp_path / "tuned")}
    exec(next(token.content for token in MarkdownIt().parse(card.text) if token.info == "python"), names)
    assert names["translate"].model.model_card == (tmp_path / "tuned/README.md").read_text()


@pytest.mark.parametrize("keeps_best", [False, True])
def test_scores_are_those_of_the_saved_weights(base, tmp_path, keeps_best):
    options = {"eval_strategy": "steps", "eval_steps": 1, "save_steps": 1, "learning_rate": 1e-2}
    options |= {"load_best_model_at_end": keeps_best, "metric_for_best_model": "loss", "greater_is_better": True}
    trainer = trainer_of(AutoModelForSeq2SeqLM.from_pretrained(base), base, **options)
    trainer.train()
    trainer.save_model()
    first, last = (round(entry["eval_loss"], 4) for entry in trainer.state.log_history if "eval_loss" in entry)
    assert first > last and scores(ModelCard.load(tmp_path / "tuned/checkpoint-1/README.md")) == {"loss": first}
    assert scores(ModelCard.load(tmp_path / "tuned/README.md")) == {"loss": first if keeps_best else last}


def test_a_merged_lora_model_has_its_own_card(base, tmp_path):
    model = get_peft_model(AutoModelForSeq2SeqLM.from_pretrained(base), LoraConfig(target_modules=["up_proj"]))
    trainer_of(model, base, remove_unused_columns=False).train()
    model.merge_and_unload().save_pretrained(tmp_path / "merged")
    check_lineage(card := ModelCard.load(tmp_path / "merged/README.md"), tmp_path)
    assert "| manuals | 4 |" in card.text


def test_a_loop_of_ones_own_renews_the_card_unless_the_user_wrote_it(base, tmp_path):
    model, theirs = (AutoModelForSeq2SeqLM.from_pretrained(base) for _ in range(2))
    theirs.model_card = "---\nlicense: mit\n---\n\n# My own words\n"
    for name, each in (("ours", model), ("theirs", theirs)):
        each.train()(**batch(examples()))
        each.save_pretrained(tmp_path / name)
    check_lineage(card := ModelCard.load(tmp_path / "ours/README.md"), tmp_path)
    assert "not recorded" in card.text and "# My own words" in (tmp_path / "theirs/README.md").read_text()


def test_terms_are_handed_down_through_every_generation(tmp_path):
    model = transformer()
    write_card(model, "child", "bundled:en-de-small", license="Only <b>ours</b> | 2")
    model.save_pretrained(tmp_path / "child")
    write_card(model, "grandchild", str(tmp_path / "child"), license="apache-2.0")
    check_lineage(card := ModelCard(model.model_card), tmp_path)
    assert "made from child" in card.text and "| child | only-b-ours-b-2 |" in card.text
