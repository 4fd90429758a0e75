"""Each sentence's confidence, and the two ways to get the sentences."""

import json
from functools import cache

import pytest
from stand_in import decoder_of, scripted_pipeline
from transformers import pipeline

import hf_mhnmt
from hf_mhnmt.cli import main
from hf_mhnmt.cli import translate as command
from hf_mhnmt.portable.pipeline_base import SentencePipeline
from hf_mhnmt.portable.two_pass import Observer, two_passes
from hf_mhnmt.translation.confidence import LOW
from hf_mhnmt.translation.journal import Journal

STORY = "I bought a lamp. It is bright.\n\nThe squiffy bosun keelhauled a gormless stevedore.\n"
FIELDS = ["source", "draft", "translation", "confidence", "warnings"]


@cache
def small():
    return pipeline("translation", model=hf_mhnmt.bundled_model("en-de-small"))


@pytest.fixture
def translate(tmp_path, monkeypatch, capsys):
    translator = small().translator
    monkeypatch.setattr(command, "open_translator", lambda arguments: translator)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(STORY)

    def run(*arguments):
        assert main(["translate", "--to", "de", "--json", *arguments]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_made_up_words_are_trusted_less_than_plain_ones():
    (result,) = small()(STORY, return_sentences=True)
    lamp, bright, bosun = result["sentences"]
    assert list(lamp) == FIELDS and lamp["source"] == "I bought a lamp."
    assert bright["draft"] != bright["translation"] == "Sie ist hell."
    assert 0 <= bosun["confidence"] < LOW < min(lamp["confidence"], bright["confidence"])


@pytest.mark.parametrize("guidance", [0, 1])
def test_a_revision_has_a_probability_for_each_of_its_tokens(guidance):
    decoder = decoder_of(small(), guidance=guidance, approximate=True)
    [[_, revised]] = two_passes(decoder, [["I bought a lamp.", "It is bright."]], True, Observer())
    tokens, log_probs = zip(*revised.final[0].chosen, strict=True)
    assert revised.final[0].text != revised.draft[0].text and list(tokens) == revised.final[0].ids[1:]
    assert -5 < sum(log_probs) < 0


def test_json_names_the_file_and_line_and_the_translation_is_still_written(translate, tmp_path):
    sentences = translate("a.txt", "-o", "b.txt")
    assert [(each.pop("file"), each.pop("line")) for each in sentences] == [("a.txt", 1), ("a.txt", 1), ("a.txt", 3)]
    (result,) = small()(STORY, return_sentences=True)
    assert (sentences, (tmp_path / "b.txt").read_text("utf-8")) == (result["sentences"], result["translation_text"])


def test_json_of_a_file_without_words_is_an_empty_list(translate, tmp_path):
    (tmp_path / "a.txt").write_text("17\n")
    assert translate("a.txt") == []


def test_a_run_that_goes_on_from_its_journal_has_the_same_confidences(translate, monkeypatch):
    monkeypatch.setattr(Journal, "remove", lambda journal: None)
    first = translate("a.txt")
    monkeypatch.setattr("hf_mhnmt.decoding.decoder.Search", None)
    assert translate("a.txt") == first


def test_a_fault_lowers_the_confidence_of_the_same_sentence(tokenizer):
    def confidence(answer):
        (result,) = scripted_pipeline(tokenizer, lambda text: answer)("We have 12 lamps.", return_sentences=True)
        return result["sentences"][0]["confidence"]

    assert confidence("Wir haben 12 Lampen.") > confidence("Wir haben 13 Lampen.") > confidence("") == 0


def test_documents_and_files_give_their_sentences(tokenizer, tmp_path):
    pipe = scripted_pipeline(tokenizer)
    [[first, missing]] = pipe.translate_documents([["We sat down. We ate.", None]], return_sentences=True)
    assert [each["source"] for each in first["sentences"]] == ["We sat down.", "We ate."]
    assert missing == {"translation_text": None, "sentences": []}
    (tmp_path / "a.txt").write_text("\nWe ate.")
    (sentence,) = pipe.translate_file(tmp_path / "a.txt", tmp_path / "b.txt", return_sentences=True)
    assert sentence == {"file": str(tmp_path / "a.txt"), "line": 2, **first["sentences"][1]}


def test_a_checkpoints_own_pipeline_gives_sentences_without_a_confidence():
    (result,) = SentencePipeline(small().model, small().tokenizer)("I bought a lamp.", return_sentences=True)
    assert [(each["translation"], each["confidence"]) for each in result["sentences"]] == [
        (result["translation_text"], None)
    ]
