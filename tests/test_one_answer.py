"""`generate()`, the pipeline, the command and a checkpoint without the package give the same translation."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stand_in import sentences_of
from tiny import multihop
from transformers import PreTrainedConfig, TextIteratorStreamer, pipeline

from hf_mhnmt import bundled_model
from hf_mhnmt.bundled import assembly
from hf_mhnmt.cli import main
from hf_mhnmt.portable.plain_prose import Prose
from hf_mhnmt.portable.sentence_codec import SentenceCodec
from hf_mhnmt.portable.vocabulary import Vocabulary

LAMP, OLD = "I bought a lamp.", "It is very old."
PARAGRAPH, ABSATZ = f"{LAMP} {OLD}", "Ich habe eine Lampe gekauft. Sie ist sehr alt."
BEYOND_THE_VOCABULARY = 'Austria is "small".\n\nHello {name}, send %s to https://example.net/a?b=1.'
BITS = [*' \n\r\t.?(),-"\U000f0001', "Go", "on", "{a}", "%s", "www.a.org"]

WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules["hf_mhnmt"] = sys.modules["sentencex"] = sys.modules["langcodes"] = None
from transformers import pipeline

pipe = pipeline("translation", model=sys.argv[1], trust_remote_code=True)
print(json.dumps([each["translation_text"] for each in pipe(sys.argv[2:])]))
"""


@pytest.fixture(scope="module")
def pipe():
    return pipeline("translation", model=bundled_model("en-de-small"), precision="fp32")


def translated(pipe, texts, **options):
    return [each["translation_text"] for each in pipe(texts, **options)]


def generated(pipe, texts, **options):
    inputs = pipe.tokenizer(texts, padding=True, return_tensors="pt")
    return pipe.tokenizer.batch_decode(pipe.model.generate(**inputs, **options), skip_special_tokens=True)


def test_the_four_doors_agree(pipe, tmp_path, capsys):
    folder, texts = pipe.model.name_or_path, [PARAGRAPH, BEYOND_THE_VOCABULARY]
    expected = translated(pipe, texts)
    assert expected[0] == ABSATZ != translated(pipe, [PARAGRAPH], context=False)[0]
    assert all(
        kept in expected[1] for kept in ("Österreich", "„klein“", "\n\n", "{name}", "%s", "https://example.net/a?b=1")
    )

    assert generated(pipe, [PARAGRAPH], tokenizer=pipe.tokenizer) == [ABSATZ]

    (tmp_path / "in.txt").write_text(PARAGRAPH)
    assert main(["translate", str(tmp_path / "in.txt"), "--to=de", f"--model={folder}", "--precision=fp32"]) == 0
    assert capsys.readouterr().out.strip() == ABSATZ

    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE, folder, *texts]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"HF_MODULES_CACHE": str(tmp_path)})
    assert done.returncode == 0, done.stderr[-4000:]
    assert json.loads(done.stdout) == expected


def test_generate_adds_the_prefix_only_where_there_is_none(pipe):
    german, french = "translate English to German: ", "translate English to French: "
    expected = translated(pipe, [LAMP, "Thank you.", LAMP]) + translated(pipe, [LAMP], prefix=french)
    assert generated(pipe, [LAMP, "Thank you.", german + LAMP, french + LAMP]) == expected
    assert generated(pipe, [french + LAMP], tokenizer=pipe.tokenizer) == expected[-1:] != expected[:1]

    def encoded_length(**options):
        ids = pipe.tokenizer(LAMP, return_tensors="pt").input_ids
        options |= {"max_new_tokens": 1, "return_dict_in_generate": True, "output_hidden_states": True}
        return pipe.model.generate(ids, **options).encoder_hidden_states[0].shape[1] - ids.shape[1]

    assert (encoded_length(), encoded_length(as_given=True)) == (len(pipe.tokenizer.tokenize(german)), 0)


def test_generate_runs_the_second_pass_on_context_inputs(pipe):
    def ids(*texts):
        return pipe.tokenizer(list(texts), padding=True, return_tensors="pt").input_ids

    context = {
        "source_context_ids": ids(LAMP, "I bought a table.")[:, None],
        "target_context_ids": ids("Ich habe eine Lampe gekauft.", "Ich habe einen Tisch gekauft.")[:, None],
        "draft_ids": ids("Es ist sehr alt.", "Es ist sehr alt."),
    }
    expected = ["Sie ist sehr alt.", "Er ist sehr alt."]
    assert generated(pipe, [OLD, OLD], tokenizer=pipe.tokenizer, **context) == expected
    assert generated(pipe, [OLD, OLD], **context) == expected


def test_a_streamer_receives_the_final_translation(pipe):
    class Tokens(list):
        put = list.append

        def end(self):
            self.text = pipe.tokenizer.decode(torch.cat(self[1:]))

    texts, tokens = TextIteratorStreamer(pipe.tokenizer, timeout=1), Tokens()
    pipe([PARAGRAPH, "Austria is small."], streamer=texts)
    pipe(PARAGRAPH, streamer=tokens)
    assert ("".join(texts), tokens.text) == (f"{ABSATZ}\nÖsterreich ist klein.", ABSATZ)


def test_other_code_has_a_bundled_folder_of_its_own(tokenizer, monkeypatch, tmp_path):
    model = multihop()
    monkeypatch.setattr("hf_mhnmt.bundled.context_weights.assemble", lambda weights: (model, tokenizer))
    monkeypatch.setattr(assembly, "cache_folder", lambda name: tmp_path)
    earlier = Path(bundled_model("en-fr"), "model.safetensors")
    monkeypatch.setattr(assembly, "_code_digest", lambda: b"a later version")
    later = Path(bundled_model("en-fr"), "model.safetensors")
    assert earlier != later and earlier.samefile(later)


@pytest.fixture(scope="module")
def vocabulary(tokenizer):
    return Vocabulary(SentenceCodec(PreTrainedConfig(), tokenizer))


@pytest.mark.parametrize(
    "text",
    [
        "Dr. Lee met J. Smith in the U.S. last year. It cost 3.50 dollars, e.g. for tea! Did it? Yes.",
        'She said: "Go home. It is late." Then she left. (He stayed.)',
        "A heading\r\n\r\n- First point\r\n- Second point. And more\r\n\r\nA line that runs\r\non. The end.",
    ],
)
def test_carried_code_finds_the_sentences_that_the_package_finds(text, vocabulary):
    prose = Prose(text, vocabulary, 100, split=True)
    assert [each.span.of(prose.text) for each in prose.sentences] == sentences_of(text)


@given(st.lists(st.sampled_from(BITS)).map("".join), st.booleans())
def test_carried_code_keeps_all_that_lies_around_sentences(vocabulary, text, split):
    prose = Prose(text, vocabulary, 10, split)
    assert prose.with_translations([prose.text[slice(*each.span)] for each in prose.sentences]) == text
