"""GraphSeq2Seq from end to end: recipes, the pipeline, the commands, and a checkpoint without the package."""

import json
import shutil
import subprocess
import sys

import pytest
import torch
from graphs import require_parser
from tiny import CORPUS, ROOT
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from hf_mhnmt import DocumentCollator, InputError, prepare_dataset
from hf_mhnmt.cli import main

RECIPES = ROOT / "training/recipes"
PAIRS = {"We sing": "Wir singen", "They run fast": "Sie laufen schnell", "Go": "Geh"}
LAMP = "I bought a lamp.", "Ich habe eine Lampe gekauft."

WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["hf_mhnmt", "sentencex", "langcodes", "datasets", "sacrebleu", "spacy"]))
from transformers import AutoModel, pipeline

folder, sentence = sys.argv[1:]
assert not any(AutoModel.from_pretrained(folder, trust_remote_code=True, output_loading_info=True)[1].values())
pipeline("translation", model=folder, trust_remote_code=True).save_pretrained("again")
pipe = pipeline("translation_en_to_de", model="again", trust_remote_code=True)
try:
    pipe(sentence)
except ValueError as error:
    message = str(error)
del sys.modules["spacy"], sys.modules["langcodes"]  # which spaCy 3.8.2 imports
print(json.dumps([message, pipe(sentence)[0]["translation_text"]]))
"""


def write_chains(path, sentences, relation="next"):
    """CoNLL-U in which each word depends on the one before."""
    rows = (
        "".join(f"{k + 1}\t{word}\t_\t_\t_\t_\t{k}\t{relation}\t_\t_\n" for k, word in enumerate(sentence.split()))
        for sentence in sentences
    )
    path.write_text("\n".join(rows))
    return path


def train(output, *overrides, recipe="smoke/graph"):
    return main(["train", str(RECIPES / f"{recipe}.yaml"), f"output_dir={output}", *overrides])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    (folder / "data.tsv").write_text("en\tde\n" + "".join(f"{en}\t{de}\n" for en, de in PAIRS.items()))
    (folder / "vectors.txt").write_text("1 64\ne " + "0.25 " * 64)
    write_chains(folder / "all.conllu", PAIRS)
    write_chains(folder / "some.conllu", list(PAIRS)[:1])
    return folder


@pytest.fixture(scope="module")
def own_data(files):
    return [f"data.train={files}/data.tsv", f"data.validation={files}/data.tsv", "training.max_steps=2"]


@pytest.fixture(scope="module")
def from_conllu(files, own_data):
    """A model that has no spaCy pipeline and has learnt `PAIRS`."""
    settings = [f"data.parses={files}/all.conllu", "model.config={}", "training.max_steps=30"]
    assert train(files / "model", *own_data, *settings) == 0
    return files / "model"


def test_plain_text_goes_through_the_pipeline_the_command_and_generate(smoke, example_documents, tmp_path, capsys):
    folder = str(smoke("graph"))
    sources, references = ([[pair[side] for pair in pairs] for pairs in example_documents] for side in (0, 1))
    pipe = pipeline("translation", model=folder)
    assert pipe.translate_documents(sources) == references
    assert pipeline("translation", model=folder, precision="int8")(LAMP[0]) == [{"translation_text": LAMP[1]}]

    (tmp_path / "in.txt").write_text(" ".join(sources[0]) + "\n")
    assert main(["translate", str(tmp_path / "in.txt"), "--to=de", f"--model={folder}"]) == 0
    assert capsys.readouterr().out == " ".join(references[0]) + "\n"

    output = pipe.model.generate(**pipe.model.parse_and_tokenize(pipe.tokenizer, sources[1]), num_beams=2)
    assert pipe.tokenizer.batch_decode(output, skip_special_tokens=True) == references[1]


def test_training_rows_hold_the_graph_that_translation_reads(smoke, example_documents):
    model, tokenizer = (auto.from_pretrained(smoke("graph")) for auto in (AutoModelForSeq2SeqLM, AutoTokenizer))
    rows = prepare_dataset(CORPUS / "train.en-de.jsonl", model, tokenizer)
    edges = model.parse_and_tokenize(tokenizer, [pair.source for pairs in example_documents for pair in pairs])["edges"]
    assert torch.equal(DocumentCollator(tokenizer)(list(rows))["edges"], edges)
    assert 3 + model.config.relations.index("nsubj") in edges[0, :, 2] and "sb" not in model.config.relations


def test_contrastive_scoring_reads_the_graph(smoke, capsys):
    command = ["evaluate", str(CORPUS / "contrastive.en-de.jsonl"), "--to=de", f"--model={smoke('graph')}", "--json"]
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["examples"] == 6


def test_a_checkpoint_loads_without_the_package_or_spacy_and_translates_once_it_has_spacy(smoke, hub, tmp_path):
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE, str(smoke("graph")), LAMP[0]]
    options = {"cwd": tmp_path, "env": hub.environment(tmp_path / "home"), "stdin": subprocess.DEVNULL}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-4000:]
    message, translation = json.loads(done.stdout)
    assert message.endswith("pip install spacy && python -m spacy download en_core_web_sm") and translation == LAMP[1]


def test_the_command_names_a_missing_parser(from_conllu, files, tmp_path, capsys):
    config = shutil.copytree(from_conllu, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"parser": "en_absent_sm"}))
    (tmp_path / "in.txt").write_text("Go\n")
    assert main(["translate", str(tmp_path / "in.txt"), "--to=de", f"--model={config.parent}"]) == 2
    output = capsys.readouterr()
    assert "python -m spacy download en_absent_sm" in output.err and not output.out


def test_a_model_trained_on_conllu_translates_from_conllu(from_conllu, files, capsys):
    config = json.loads((from_conllu / "config.json").read_text())
    assert (config["parser"], config["relations"], "parses" in config) == (None, ["next"], False)
    with pytest.raises(InputError, match="names no spaCy pipeline"):
        pipeline("translation", model=str(from_conllu))("Go")
    pipe = pipeline("translation_en_to_de", model=str(from_conllu), model_kwargs={"parses": files / "all.conllu"})
    assert pipe.translate_documents([list(PAIRS)]) == [list(PAIRS.values())]
    assert pipe("Go") == [{"translation_text": "Geh"}]  # a graph with no arcs

    command = ["evaluate", str(files / "data.tsv"), "--to=de", f"--model={from_conllu}", "--json"]
    assert main([*command, f"--parses={files}/all.conllu"]) == 0
    assert json.loads(capsys.readouterr().out)["chrf"] == 100
    assert main([*command, f"--parses={files}/some.conllu"]) == 2
    assert "no parse of 'They run fast'" in capsys.readouterr().err


def test_prepared_data_is_made_again_when_the_parses_change(from_conllu, files, tmp_path):
    path, tokenizer = tmp_path / "parses.conllu", AutoTokenizer.from_pretrained(from_conllu)
    model = AutoModelForSeq2SeqLM.from_pretrained(from_conllu, parses=path, relations=["next"])
    write_chains(path, PAIRS)
    first = prepare_dataset(files / "data.tsv", model, tokenizer)
    assert prepare_dataset(files / "data.tsv", model, tokenizer).cache_files == first.cache_files
    path.write_text(path.read_text().replace("\t2\tnext", "\t1\tnext:far"))
    assert prepare_dataset(files / "data.tsv", model, tokenizer)[1]["edges"] != first[1]["edges"]


def test_a_sentence_over_the_limit_is_skipped_before_it_is_parsed(from_conllu, files, tmp_path, caplog):
    (tmp_path / "data.tsv").write_text(f"en\tde\nGo\tGeh\n{'far ' * 300}\tweit\n")
    model = AutoModelForSeq2SeqLM.from_pretrained(from_conllu, parses=files / "all.conllu")
    assert len(prepare_dataset(tmp_path / "data.tsv", model, AutoTokenizer.from_pretrained(from_conllu))) == 1
    assert "skipped 1 examples" in caplog.text


def test_training_goes_on_from_a_checkpoint(from_conllu, files, own_data, tmp_path):
    settings = [f"model.backbone={from_conllu}", f"data.parses={files}/all.conllu", "model.config={}"]
    assert train(tmp_path, *own_data, *settings, "training.learning_rate=0") == 0
    old, new = (AutoModelForSeq2SeqLM.from_pretrained(folder).state_dict() for folder in (from_conllu, tmp_path))
    torch.testing.assert_close(old, new)


def test_the_baseline_needs_no_parser_and_starts_from_word_vectors(files, own_data, tmp_path):
    settings = ["model.config.use_graph=false", "model.config.parser=xx_absent_sm", "training.learning_rate=0"]
    assert train(tmp_path, *own_data, *settings, f"model.word_vectors={files}/vectors.txt") == 0
    pipe = pipeline("translation_en_to_de", model=str(tmp_path))
    assert pipe.model.get_input_embeddings().weight[pipe.tokenizer.get_vocab()["e"]].tolist() == [0.25] * 64


def test_the_paper_sized_recipe_runs_for_two_steps(own_data, tmp_path):
    require_parser("de_core_news_sm")
    short = ["training.save_strategy='no'", "training.early_stopping_patience=null", "data.validation=[]"]
    assert train(tmp_path, *own_data, *short, recipe="graph-ted-de-en") == 0
    config = json.loads((tmp_path / "config.json").read_text())
    assert (config["graph_dim"], config["graph_steps"], config["source_lang"]) == (300, 9, "de")
    assert "sb" in config["relations"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["model.config.parser=en_absent_sm"], "Run: python -m spacy download en_absent_sm"),
        (["data.parses={files}/some.conllu"], "data.tsv: There is no parse of 'They run fast'"),
        (["data.parses={files}/data.tsv"], "data.tsv, line 1: a word has 10 columns"),
        (["model.config.parses=all.conllu"], "go in data.parses"),
        (["model.word_vectors={files}/data.tsv", "model.config.use_graph=false"], "embedding_dim is 64"),
        (["model.word_vectors={files}/vectors.txt", "model.backbone={files}/model"], "would replace the embeddings"),
        (["model.word_vectors={files}/vectors.txt", "model.architecture=highway"], "are for architecture: graph"),
        (["model.backbone={files}/model", "model.config.graph_dim=8"], "does not fit the weights"),
        (["model.backbone={files}/model", "model.architecture=transformer", "model.config={{}}"], "cannot become"),
        ([f"model.backbone={ROOT}/tests/checkpoints/format-1/transformer"], "only from a model of its own kind"),
        (["model.preset=big"], "no preset 'big'"),
    ],
)
def test_a_bad_recipe_stops_before_any_work(overrides, message, files, own_data, from_conllu, tmp_path, capsys):
    assert train(tmp_path / "run", *own_data, *(each.format(files=files) for each in overrides)) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()
