"""Cards, the code in a checkpoint, and the way to a Hub and back."""

import json
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from safetensors.torch import load_file, save_file
from tiny import CORPUS, ROOT, batch, examples, scramble, transformer
from transformers import AutoModel, AutoModelForSeq2SeqLM, pipeline

from hf_mhnmt.cli import main
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.hub.card import DataUse, write_card
from hf_mhnmt.portable.pipeline_base import SentencePipeline

DOCUMENTS = [[pair.source for pair in pairs] for pairs in Corpus(CORPUS / "train.en-de.jsonl", "en", "de").documents()]

PUSH_IN_EVERY_WAY = """
import sys
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, Seq2SeqTrainer, Seq2SeqTrainingArguments
from hf_mhnmt.cli import main

folder, recipe = sys.argv[1:]
assert main(["push", folder, "team/command"]) == 0
assert main(["push", folder, "forbidden/command"]) == main(["push", folder, "not a name"]) == 2
model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained("team/command"), AutoTokenizer.from_pretrained("team/command")
model.push_to_hub("team/method")
tokenizer.push_to_hub("team/method")
model.save_pretrained("saved", push_to_hub=True, repo_id="team/saved")
arguments = Seq2SeqTrainingArguments("trainer", hub_model_id="team/trainer")
Seq2SeqTrainer(model, arguments, processing_class=tokenizer).push_to_hub()
push = ["training.push_to_hub=true", "training.hub_model_id=team/recipe"]
assert main(["train", recipe, "output_dir=run", "training.max_steps=2", *push]) == 0
"""

WITHOUT_THE_PACKAGE = """
import json, sys
for name in ("hf_mhnmt", "sentencex", "langcodes", "datasets", "sacrebleu"):
    sys.modules[name] = None
from transformers import AutoModel, AutoModelForSeq2SeqLM, pipeline

documents, results = json.loads(sys.argv[1]), []
for number, name in enumerate(sys.argv[2:]):
    for auto in (AutoModel, AutoModelForSeq2SeqLM):
        model, report = auto.from_pretrained(name, trust_remote_code=True, output_loading_info=True)
        assert not any(report.values()), report
    pipe = pipeline("translation", model=name, trust_remote_code=True)
    pipe.save_pretrained(f"again{number}")
    again = pipeline("translation_en_to_de", model=f"again{number}", trust_remote_code=True)
    assert again(documents[0][0]) == pipe(documents[0][0])
    results.append([pipe.translate_documents(documents, context=context) for context in (True, False)])
print(json.dumps(results))
"""


def python(hub, folder, code, *arguments):
    options = {"cwd": folder, "env": hub.environment(folder / "home"), "stdin": subprocess.DEVNULL}
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def test_every_push_keeps_the_card_and_the_model_runs_without_the_package(
    hub, smoke_multihop, smoke_transformer, tmp_path
):
    python(hub, tmp_path, PUSH_IN_EVERY_WAY, smoke_multihop, ROOT / "training/recipes/smoke/transformer.yaml")
    for name in ("command", "method", "saved", "trainer"):
        assert hub.repositories[f"team/{name}"]["README.md"] == (smoke_multihop / "README.md").read_bytes(), name
    assert hub.repositories["team/recipe"]["README.md"] == (tmp_path / "run/README.md").read_bytes()
    for name, content in (hub.repositories["team/recipe"] | hub.repositories["team/command"]).items():
        assert "/" not in name and str(ROOT).encode() not in content, name

    # A model that knows its corpus by heart has no use for context, so one more is made sensitive to it.
    sensitive = shutil.copytree(smoke_multihop, tmp_path / "sensitive")
    model = AutoModelForSeq2SeqLM.from_pretrained(smoke_multihop)
    for layer in [*model.model.decoder.layers] * 4:
        scramble(layer.context.hops)
    model.save_pretrained(sensitive)
    sources = {smoke_transformer: smoke_transformer, "team/method": smoke_multihop, sensitive: sensitive}
    results = json.loads(python(hub, tmp_path, WITHOUT_THE_PACKAGE, json.dumps(DOCUMENTS), *sources))
    for folder, found in zip(sources.values(), results, strict=True):
        pipe = pipeline("translation", model=str(folder), pipeline_class=SentencePipeline)
        assert found == [pipe.translate_documents(DOCUMENTS, context=context) for context in (True, False)]
    assert results[-1][0] != results[-1][1]  # the context was read


def test_the_card_is_made_from_the_run(smoke_model, capsys):
    assert (
        main(["evaluate", str(CORPUS / "validation.en-de.jsonl"), "--to=de", f"--model={smoke_model}", "--json"]) == 0
    )
    scores, card = json.loads(capsys.readouterr().out), ModelCard.load(smoke_model / "README.md")
    assert (card.data.language, card.data.pipeline_tag, card.data.license) == (["en", "de"], "translation", "unknown")
    found = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert found == pytest.approx({"bleu": scores["bleu"], "chrf": scores["chrf"]}, abs=1e-3)
    for fact in ("| train.en-de.jsonl | 48", "from scratch", "batch_tokens: 400", "## Limits"):
        assert fact in card.text

    snippet = next(token.content for token in MarkdownIt().parse(card.text) if token.info == "python")
    names = {"MODEL": str(smoke_model)}
    exec(snippet, names)
    assert names["translate"]("I bought a lamp.")[0]["translation_text"] == "Ich habe eine Lampe gekauft."


def test_results_leave_the_card_once_the_model_is_trained_further(smoke_transformer, tmp_path):
    model = AutoModelForSeq2SeqLM.from_pretrained(smoke_transformer)
    assert ModelCard(model.model_card).data.eval_results and "BLEU" in model.model_card
    model.train()(**batch(examples(with_context=False)))
    model.save_pretrained(tmp_path)
    card = ModelCard.load(tmp_path / "README.md")
    assert not card.data.eval_results and "BLEU" not in card.text and "## Training data" in card.text


def test_a_users_words_stay_text_in_the_card():
    model, words = transformer(), "<b>x</b> | [link](y) *z*"
    write_card(model, words, license=words, data=[DataUse(words, 1)], limits=[words], recipe=f"a: ```\n```\n{words}\n")
    card = ModelCard(model.model_card)
    html = MarkdownIt("commonmark").enable("table").render(card.text)
    assert (card.data.license, card.data.license_name) == ("other", "b-x-b-link-y-z")
    assert html.count("&lt;b&gt;x&lt;/b&gt; | [link](y) *z*") == 5 and "<b>" not in html


@pytest.mark.parametrize("auto", [AutoModel, AutoModelForSeq2SeqLM])
@pytest.mark.parametrize("damage", ["cut short", "a weight missing"])
def test_a_damaged_checkpoint_is_an_error(smoke_transformer, auto, damage, tmp_path):
    path = shutil.copytree(smoke_transformer, tmp_path / "model") / "model.safetensors"
    if damage == "cut short":
        path.write_bytes(path.read_bytes()[:-100])
    else:
        save_file({k: v.clone() for k, v in load_file(path).items() if "cross_attn.q_proj" not in k}, path)
    with pytest.raises(OSError, match=r"model (is|are) damaged"):
        auto.from_pretrained(path.parent)
