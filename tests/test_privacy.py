"""What is saved and pushed names no folder and no user, goes to the right branch, and has a card that the Hub takes."""

import json
import shutil

import pytest
import yaml
from huggingface_hub import ModelCard
from loopback_hub import card_errors
from safetensors.torch import load_file, save_file
from tiny import CORPUS, ROOT, transformer
from transformers import AutoModelForSeq2SeqLM

from hf_mhnmt.bundled.context_weights import read_header
from hf_mhnmt.cli import main
from hf_mhnmt.hub.card import DataUse, write_card
from hf_mhnmt.local_paths import without_paths
from hf_mhnmt.training.recipe_file import load_recipe
from hf_mhnmt.training.trainer import TranslationTrainer

SMOKE = ROOT / "training/recipes/smoke"
STORED = ROOT / "tests/checkpoints/format-1"
USER = "jo_doe"
SAVING = ["training.max_steps=2", "training.save_strategy=steps", "training.save_steps=1", "training.eval_steps=1"]


@pytest.fixture
def hub(hub, monkeypatch):
    """This process's Hub."""
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub.url)
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    return hub


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "home" / USER
    shutil.copytree(STORED / "transformer", folder / "backbone")
    for path in (CORPUS / "validation.en-de.jsonl", ROOT / "examples/text/validation.txt"):
        shutil.copy(path, folder)
    return folder


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_private(files, home):
    assert "README.md" in files
    for name, content in files.items():
        for secret in (USER, USER.replace("_", r"\_"), str(home.parent), str(ROOT)):
            assert secret.encode() not in content, name


@pytest.mark.parametrize("kind", ["multihop", "highway-lm"])
def test_a_run_saves_and_pushes_no_path_and_leaves_main_alone(kind, hub, home):
    if kind == "multihop":
        data, own = home / "validation.en-de.jsonl", [f"model.backbone={home}/backbone", f"data.cache_dir={home}"]
        own += ["model.config={}", "sentence_training=null", "target_lang=de-CH", "drafts.num_beams=1"]
    else:
        data, own = home / "validation.txt", ["language=pt-BR"]
    push = ["push_to_hub=true", "hub_model_id=team/model", "hub_revision=trial", "hub_strategy=checkpoint"]
    command = ["train", str(SMOKE / f"{kind}.yaml"), f"output_dir={home}/run", *own, *SAVING]
    command += [f"data.train={data}", f"data.validation={data}", "card.license=Apache 2.0"]
    command += [f"training.{setting}" for setting in (*push, "load_best_model_at_end=true")]
    hub.repositories["team/model"] = {"notes.txt": b"main"}
    assert main(command) == 0

    assert hub.repositories["team/model"] == {"notes.txt": b"main"}
    pushed = hub.branches["team/model", "trial"]
    assert {"model.safetensors", "last-checkpoint/optimizer.pt"} <= pushed.keys() and "optimizer.pt" not in pushed
    assert pushed["README.md"] == (home / "run/README.md").read_bytes()
    assert ModelCard(pushed["README.md"].decode()).data.license == "apache-2.0"
    assert_private(pushed, home)
    assert_private(files_in(home / "run"), home)


def test_a_converted_model_names_no_path(home):
    assert main(["convert", str(home / "backbone"), "-o", str(home / "converted")]) == 0
    assert_private(files_in(home / "converted"), home)


def test_a_stopped_run_finds_its_best_checkpoint_and_knows_its_recipe(home, monkeypatch):
    other = shutil.copy(home / "validation.en-de.jsonl", home / "backbone")
    command = ["train", str(SMOKE / "transformer.yaml"), f"output_dir={home}/run", f"model.backbone={home}/backbone"]
    command += ["model.config={}", *SAVING, "training.load_best_model_at_end=true"]
    command += ["training.metric_for_best_model=loss", "training.greater_is_better=true", "training.warmup_steps=0"]
    command += ["training.learning_rate=1e-4", f"data.train={home}/validation.en-de.jsonl"]
    step = TranslationTrainer.training_step

    def stopped(self, *args):
        if self.state.global_step == 1:
            raise KeyboardInterrupt
        return step(self, *args)

    with monkeypatch.context() as patch:
        patch.setattr(TranslationTrainer, "training_step", stopped)
        assert main(command) != 0
    assert main([*command, f"data.train={other}"]) == 2  # a file of the same name in another folder
    (home / "run/recipe.yaml").write_text(load_recipe(SMOKE / "transformer.yaml", command[2:]).to_yaml())
    assert main(command) == 0
    assert json.loads((home / "run/trainer_state.json").read_text())["best_model_checkpoint"] == "checkpoint-1"
    best, final = (
        load_file(home / "run" / folder / "model.safetensors") for folder in ("checkpoints/checkpoint-1", "")
    )
    assert all(value.equal(final[name]) for name, value in best.items())


@pytest.fixture
def folder_with_paths(home):
    """As the first release wrote it."""
    folder = shutil.copytree(STORED / "multihop-light", home / "run")
    context, corpus = folder / "context.safetensors", f"{USER}/my data.tsv"
    header = read_header(context) | {"backbone": str(home / "backbone")}
    save_file({k: v.clone() for k, v in load_file(context).items()}, context, {"hf_mhnmt": json.dumps(header)})
    recipe = {"format_version": 1, "output_dir": f"{USER}/run", "model": {"backbone": f"{USER}/backbone"}}
    recipe["data"] = {"train": [{"path": corpus}], "validation": [{"path": corpus}], "cache_dir": f"home/{USER}"}
    model, results = transformer(), {corpus: {"bleu": 1.0}, f"{corpus} (2)": {"bleu": 2.0}}
    write_card(model, "run", None, "mit", [DataUse(corpus, 1)], results, yaml.safe_dump(recipe, sort_keys=False))
    card = model.model_card.replace("license: mit", "license: CC BY 4.0\nlanguage: [en, pt_BR]")
    (folder / "README.md").write_text(card)
    return folder


def test_a_folder_that_holds_paths_is_pushed_without_them(hub, home, folder_with_paths):
    before = files_in(folder_with_paths)
    assert main(["push", str(folder_with_paths), "team/command"]) == 0
    AutoModelForSeq2SeqLM.from_pretrained(folder_with_paths).push_to_hub("team/method")
    assert files_in(folder_with_paths) == before
    for files in (hub.repositories["team/command"], hub.repositories["team/method"]):
        assert_private(files, home)
        card = ModelCard(files["README.md"].decode())
        assert (card.data.license, card.data.language) == ("cc-by-4.0", ["en", "pt"])
        assert [result.dataset_name for result in card.data.eval_results] == ["my data.tsv", "my data.tsv (2)"]
    (home / "pushed").write_bytes(hub.repositories["team/command"]["context.safetensors"])
    stored, pushed = load_file(folder_with_paths / "context.safetensors"), load_file(home / "pushed")
    assert all(value.equal(pushed[name]) for name, value in stored.items())


def test_every_push_goes_to_its_branch(hub, home):
    model = AutoModelForSeq2SeqLM.from_pretrained(home / "backbone")
    assert main(["push", str(home / "backbone"), "team/model", "--revision=command"]) == 0
    model.push_to_hub("team/model", revision="try/method")
    model.save_pretrained(home / "saved", push_to_hub=True, repo_id="team/model", revision="saved")
    assert hub.repositories == {"team/model": {}}
    assert all("model.safetensors" in hub.branches["team/model", name] for name in ("command", "try/method", "saved"))


@pytest.mark.parametrize(
    ("card", "message"),
    [
        (b"---\ntags: 3\n---\n", '"tags" must be an array'),
        (b"---\ntags: [\n---\n", "Invalid YAML"),
        (b"Gr\xfc\xdfe", "not UTF-8"),
    ],
)
def test_a_card_that_the_hub_rejects_gives_one_message(card, message, hub, home, capsys):
    (home / "backbone/README.md").write_bytes(card)
    assert main(["push", str(home / "backbone"), "team/model"]) == 2
    assert message in capsys.readouterr().err and not hub.repositories.get("team/model")


def test_a_licence_that_only_the_hub_knows_is_kept(hub, home):
    (home / "backbone/README.md").write_bytes(card := b"---\nlicense: grok2-community\n---\n")
    assert main(["push", str(home / "backbone"), "team/model"]) == 0
    assert hub.repositories["team/model"]["README.md"] == card


def test_a_refused_repository_shows_before_the_training(hub, home, capsys):
    push = ["training.push_to_hub=true", "training.hub_model_id=forbidden/model"]
    assert main(["train", str(SMOKE / "transformer.yaml"), f"output_dir={home}/run", *push]) == 2
    assert "hf auth login" in capsys.readouterr().err and not (home / "run").exists()


@pytest.mark.parametrize(
    ("language", "license", "expected"),
    [
        ("pt-BR", "MIT License", ("pt", "mit")),
        ("zh_Hans", "CC-BY-SA-4.0", ("zh", "cc-by-sa-4.0")),
        ("deu_Latn", "Proprietary (ACME)", ("deu", "other")),
        ("no", "版权所有", ("no", "other")),
        ("DE", "Apache License 2.0", ("de", "apache-2.0")),
    ],
)
def test_a_card_is_written_as_the_hub_wants_it(language, license, expected):
    model = transformer()
    model.config.target_lang = language
    write_card(model, "model", license=license)
    data = ModelCard(model.model_card).data
    assert not card_errors(model.model_card) and (data.language[-1], data.license) == expected


@pytest.mark.parametrize(
    ("key", "value", "public"),
    [
        ("path", r"C:\Users\jo\a.tsv", "a.tsv"),
        ("path", "/data/jo/text8:train", "text8:train"),
        ("path", "hf:/home/jo/set:train", "hf:set:train"),
        ("path", "hf:team/set:de-en:train", "hf:team/set:de-en:train"),
        ("cache_dir", "/Users/jo/", "home"),
        ("backbone", "../jo/model", "model"),
        ("backbone", "google-t5/t5-small", "google-t5/t5-small"),
        ("parser", "/home/jo/spacy", "spacy"),
        ("deepspeed", "/home/jo/zero.json", "zero.json"),
        ("extra_special_tokens", ["/a/b", "</s>"], ["/a/b", "</s>"]),
    ],
)
def test_paths_are_cut_and_names_are_kept(key, value, public):
    assert without_paths({key: value}) == {key: public}
