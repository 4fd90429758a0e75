"""Recipes, drafts and `mhnmt train`."""

import json

import pytest
import torch
from tiny import CORPUS, LIGHT, ROOT, batch, examples, multihop, same, without
from transformers import AutoModelForSeq2SeqLM, pipeline

from hf_mhnmt import InputError
from hf_mhnmt.backbones.codec import Codec
from hf_mhnmt.bundled.context_weights import assemble, read_header
from hf_mhnmt.cli import main
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.dataset import DatasetBuilder, DocumentCollator, Selection
from hf_mhnmt.corpora.drafts import DraftStore
from hf_mhnmt.layers.low_rank import adapter_parameters
from hf_mhnmt.portable.sentence_decoder import SentenceDecoder
from hf_mhnmt.training.arguments import RecipeArguments, training_arguments
from hf_mhnmt.training.recipe_file import load_recipe
from hf_mhnmt.training.trainer import TranslationTrainer

SMOKE = ROOT / "training/recipes/smoke/transformer.yaml"


@pytest.fixture
def train_context(smoke_transformer, tmp_path):
    def run(name, *overrides):
        settings = ["model.architecture=multihop", f"model.backbone={smoke_transformer}", "model.config={}"]
        places = [f"output_dir={tmp_path / name}", f"data.cache_dir={tmp_path / 'cache'}"]
        assert main(["train", str(SMOKE), *settings, *places, "training.max_steps=6", *overrides]) == 0
        return AutoModelForSeq2SeqLM.from_pretrained(tmp_path / name)

    return run


def test_the_smoke_recipe_learns_its_corpus(smoke_transformer, capsys):
    assert (
        main(["evaluate", str(CORPUS / "train.en-de.jsonl"), "--to=de", f"--model={smoke_transformer}", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["bleu"] > 90
    assert AutoModelForSeq2SeqLM.from_pretrained(smoke_transformer).config.use_cache


def test_context_training_leaves_the_backbone_and_saves_weights_that_rebuild_the_model(
    train_context, smoke_transformer, tmp_path
):
    model = train_context("model", "training.distillation=1")
    trained = model.state_dict()
    backbone = AutoModelForSeq2SeqLM.from_pretrained(smoke_transformer).state_dict()
    assert all(torch.equal(trained[name], value) for name, value in backbone.items())
    assert all(value.any() for value in model.context_parameters().values())

    rebuilt, _ = assemble(tmp_path / "model/context.safetensors", str(smoke_transformer))
    assert all(torch.equal(trained[name], value) for name, value in rebuilt.state_dict().items())
    assert pipeline("translation", model=str(tmp_path / "model"))("I bought a lamp.")[0]["translation_text"].startswith(
        "Ich"
    )


def test_a_sentence_stage_of_adapters_goes_into_the_context_file(train_context, smoke_transformer, tmp_path):
    settings = ["model.config.adapter_rank=2", "sentence_training.max_steps=4", "model.context_preset=ca-han"]
    model = train_context("model", *settings, "training.frozen_int8=true", "drafts.precision=int8")
    trained, file = model.state_dict(), tmp_path / "model/context.safetensors"
    assert model.config.context_mode == "hierarchical" and not model.config.draft_attention
    assert all(value.any() for value in adapter_parameters(model).values()) and adapter_parameters(model)
    for earlier in (smoke_transformer, tmp_path / "model/sentence_model"):
        weights = AutoModelForSeq2SeqLM.from_pretrained(earlier).state_dict()
        assert all(torch.equal(trained[name], value) for name, value in weights.items())
    assert read_header(file)["backbone"] == f"./{smoke_transformer.name}"
    rebuilt, _ = assemble(file, str(smoke_transformer))
    assert all(torch.equal(trained[name], value) for name, value in rebuilt.state_dict().items())


def test_adapter_strength_interpolates_the_weights_that_the_context_stage_starts_from(train_context):
    settings = ["model.config.adapter_rank=2", "sentence_training.max_steps=2", "training.max_steps=1"]
    models = (
        train_context("full", *settings),
        train_context("part", *settings, "sentence_training.adapter_strength=0.25"),
    )
    full, part = (
        torch.cat([m.adapter(torch.eye(m.in_features)).flatten() for m in model.modules() if hasattr(m, "adapter")])
        for model in models
    )
    assert full.any() and torch.allclose(part, full / 4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["training.adapter_strength=0.5"], "belongs to a sentence-level stage"),
        (["training.adapter_strength=2", "model.config={adapter_rank: 2}"], "must be above 0, and at most 1"),
    ],
)
def test_adapter_strength_is_a_share_of_adapters(settings, message):
    with pytest.raises(InputError, match=message):
        training_arguments(load_recipe(SMOKE, ["model.backbone=a/b", *settings]), "bleu")


@pytest.mark.parametrize("features", [{"avx512_bf16": True}, {"amx_bf16": True}, {"avx2": True, "amx_bf16": False}])
def test_automatic_bf16_follows_the_processor(features, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features, raising=False)
    recipe = load_recipe(SMOKE, ["training.bf16=auto", "training.use_cpu=true"])
    assert training_arguments(recipe, "bleu").bf16 is ("avx2" not in features)


@pytest.mark.parametrize("memory", ["backbone", "encoders"])
def test_a_batch_with_no_context_to_read_does_not_stop_training(memory, train_context):
    settings = ["model.context_preset=ca-transformer", f"model.config.context_memory={memory}"]
    model = train_context("model", *settings, "training.batch_tokens=1", "training.max_steps=12")
    scales = [value for name, value in model.context_parameters().items() if name.endswith("scale.weight")]
    assert scales and all(value.any() for value in scales)


def test_the_papers_form_trains_every_weight(train_context, smoke_transformer, tmp_path):
    trained = train_context("model", "model.form=paper").state_dict()
    backbone = AutoModelForSeq2SeqLM.from_pretrained(smoke_transformer).state_dict()
    assert not any(torch.equal(trained[name], value) for name, value in backbone.items() if name.endswith("weight"))
    assert not (tmp_path / "model/context.safetensors").exists()


def test_drafts_are_generated_once(train_context, monkeypatch):
    drafted, draft = [], SentenceDecoder.draft
    monkeypatch.setattr(
        SentenceDecoder, "draft", lambda self, texts, *rest: drafted.extend(texts) or draft(self, texts, *rest)
    )
    train_context("first")
    once = len(drafted)
    assert once == len(set(drafted)) > 0
    train_context("second", "model.config.window=1")
    assert len(drafted) == once
    train_context("third", "drafts.num_beams=1")
    assert len(drafted) == 2 * once


@pytest.mark.parametrize("target_context", ["drafts", "references"])
def test_windows_stay_in_their_document_and_never_show_the_reference_as_the_draft(
    target_context, tokenizer, example_documents, tmp_path
):
    class Shouting(DraftStore):
        def __init__(self):
            self.path = tmp_path

        def drafts(self, sources):
            return {source: source.upper() for source in sources}

    config, corpus = multihop().config, Corpus(CORPUS / "train.en-de.jsonl", "en", "de")
    codec = Codec(config, tokenizer)
    rows = iter(DatasetBuilder(config, codec, tmp_path, Shouting()).build(corpus, Selection(target_context)))
    for document in example_documents:
        for index, (source, target) in enumerate(document):
            row, earlier = next(rows), document[:index]
            texts = [codec.decode(row[name]) for name in ("input_ids", "labels", "draft_ids")]
            assert texts == [source, target, source.upper()]
            assert list(map(codec.decode, row["source_context_ids"])) == [pair.source for pair in earlier]
            expected = [pair.source.upper() if target_context == "drafts" else pair.target for pair in earlier]
            assert list(map(codec.decode, row["target_context_ids"])) == expected


@pytest.mark.parametrize("target_context", ["drafts", "references"])
def test_a_model_without_draft_attention_gets_only_the_drafts_that_it_reads(
    target_context, tokenizer, example_documents, tmp_path
):
    asked = set()

    class Listening(DraftStore):
        def __init__(self):
            self.path = tmp_path

        def drafts(self, sources):
            asked.update(sources)
            return {source: source.upper() for source in sources}

    def rows(**options):
        config, corpus = multihop(**options).config, Corpus(CORPUS / "train.en-de.jsonl", "en", "de")
        builder = DatasetBuilder(config, Codec(config, tokenizer), tmp_path, Listening())
        return builder.build(corpus, Selection(target_context)).to_list()

    found = rows(draft_attention=False)
    earlier = {pair.source for document in example_documents for pair in document[:-1]}
    assert asked == (earlier if target_context == "drafts" else set())
    with_drafts = rows()
    assert all(row["draft_ids"] for row in with_drafts)
    assert found == [row | {"draft_ids": []} for row in with_drafts]


def test_contrastive_examples_weight_the_words_in_dispute(tokenizer, tmp_path):
    config, corpus = multihop().config, Corpus(CORPUS / "contrastive.en-de.jsonl", "en", "de")
    codec = Codec(config, tokenizer)
    rows = DatasetBuilder(config, codec, tmp_path, None).build(corpus, Selection(weight=0.5, contrast_weight=8))
    assert len(rows) == 6
    for row in rows:
        heavy = [label for label, weight in zip(row["labels"], row["loss_weights"], strict=True) if weight == 8]
        assert set(row["loss_weights"]) == {0.5, 8}
        assert codec.decode(heavy) and codec.decode(heavy) in codec.decode(row["labels"]).split()[0]


def test_distillation_adds_the_divergence_from_the_backbone(tmp_path):
    model, inputs = multihop(**LIGHT, label_smoothing=0.0).train(), batch(examples())
    arguments = RecipeArguments(str(tmp_path), distillation=2.0, use_cpu=True)
    trainer = TranslationTrainer(model=model, args=arguments, data_collator=DocumentCollator(None))
    real, output = inputs["labels"] != -100, model(**inputs)
    teacher = torch.distributions.Categorical(logits=model(**without(inputs, "context", "draft")).logits[real])
    divergence = torch.distributions.kl_divergence(teacher, torch.distributions.Categorical(logits=output.logits[real]))
    assert same(trainer.compute_loss(model, inputs), output.loss + 2 * divergence.mean())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.backbon=x", "model: unknown key 'backbon'. Did you mean 'backbone'?"),
        ("training.learning_rat=1", "Did you mean 'learning_rate'?"),
        ("training.seed=1", "training.seed cannot be set. Set seed at the top level"),
        ("training.output_dir=elsewhere", "Set output_dir at the top level"),
        ("training.remove_unused_columns=true", "cannot be set. Leave it out."),
        ("model.config.d_modle=8", "Did you mean 'd_model'?"),
        ("model.config.d_model=wide", "model.config"),
        ("model.config.d_model=30", "cannot be divided"),
        ("training.label_smoothing_factor=0.1", "model.config.label_smoothing"),
        ("data.train.0=missing.jsonl", "there is no file missing.jsonl"),
        ("data.train.0=$NOT_SET_ANYWHERE/a.jsonl", "NOT_SET_ANYWHERE is not set"),
        ("data.train.7=x", "Cannot apply"),
        ("format_version=99", "format_version"),
        ("training.learning_rate=fast", "training.learning_rate: Input should be a valid number"),
        ("training.average_checkpoints=3", "needs checkpoints"),
        ("sentence_training.max_steps=3", "only a multi-hop model"),
        ("target_lang=german", "not a language code"),
        ("training.hub_token=hf_secret", "hf auth login"),
        ("model.backbone=./no/such/folder", "Cannot get the model"),
        ("seed", "dotted.key=value"),
    ],
)
def test_a_bad_recipe_stops_before_any_work(override, message, tmp_path, capsys):
    assert main(["train", str(SMOKE), f"output_dir={tmp_path / 'out'}", override]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_folder_with_files_is_not_overwritten(smoke_transformer, capsys):
    assert main(["train", str(SMOKE), f"output_dir={smoke_transformer}"]) == 2
    assert "not an empty folder" in capsys.readouterr().err


def test_an_override_reaches_into_lists_and_makes_the_sections_that_it_needs():
    path = CORPUS / "train.en-de.jsonl"
    overrides = [f"data.train=[{{path: '{path}'}}]", "data.train.0.repeat=3", "card.limits=['${price} * 2']"]
    recipe = load_recipe(SMOKE, overrides)
    assert (recipe.data.train[0].repeat, recipe.card.limits) == (3, ["${price} * 2"])
    for override in ("data.train.1.repeat=2", "data.train.first=x", "data.train.0.repeat.times=2", "seed=[1"):
        with pytest.raises(InputError, match="Cannot apply"):
            load_recipe(SMOKE, [*overrides, override])


def test_yaml_means_what_people_mean(tmp_path):
    recipe = load_recipe(
        SMOKE, ["target_lang=no", "training.learning_rate=3e-4", "training.bf16=true", "output_dir=2024"]
    )
    assert (recipe.target_lang, recipe.training["learning_rate"], recipe.training["bf16"]) == ("no", 3e-4, True)
    (tmp_path / "broken.yaml").write_text("seed: 1\n\tmodel: x\n")
    with pytest.raises(InputError, match=r"broken.yaml, line 2"):
        load_recipe(tmp_path / "broken.yaml")
