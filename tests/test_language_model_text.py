"""Text files, vocabularies and segments for language models."""

import gzip
import unicodedata
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from hf_mhnmt import InputError
from hf_mhnmt.corpora.running_text.reading import read_text
from hf_mhnmt.corpora.running_text.segments import Segments
from hf_mhnmt.corpora.running_text.vocabulary import build_tokenizer, encode

LINES = ["the café opens", "", "the <unk> shuts"]
TEXT = "".join(f"{line}\n" for line in LINES)
BYTES = build_tokenizer("byte", [])
lines = st.lists(st.text(st.characters(exclude_characters="\n", exclude_categories=["Cs"])), min_size=1, max_size=4)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.rstrip().encode(),
        (TEXT + "\n \n").encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode("utf-16"),
        TEXT.encode("cp1252"),
        unicodedata.normalize("NFD", TEXT).encode(),
        gzip.compress(TEXT.encode()),
        " the café opens \n \n the <unk> shuts \n".encode(),
        " the café opens\n\n the <unk> shuts\n".encode(),
        "t h e _ c a f é _ o p e n s \n\nt h e _ < u n k > _ s h u t s \n".encode(),
    ],
    ids=range(11),
)
@pytest.mark.parametrize("unit", ["word", "character"])
def test_every_layout_gives_the_same_tokens(content, unit, tmp_path):
    (tmp_path / "text").write_bytes(content)
    tokenizer = build_tokenizer(unit, [LINES])
    tokens = tokenizer.convert_ids_to_tokens(encode(read_text(str(tmp_path / "text"), unit), tokenizer, unit).ids)
    words = ["the", "café", "opens", "\n", "\n", "the", "<unk>", "shuts", "\n"]
    assert tokens == (words if unit == "word" else list(TEXT))


def test_indentation_is_kept(tmp_path):
    (tmp_path / "text").write_text("if a_b:\n  c \n")
    assert read_text(str(tmp_path / "text"), "character") == ["if a_b:", "  c "]


def test_the_layouts_of_enwik8(tmp_path):
    data = bytes(range(256)) + b"\n\n" + b"\r\n<pad>" * 6 + b"0123456789" * 70
    (tmp_path / "raw").write_bytes(data)
    (tmp_path / "prepared").write_text(" ".join("\n" if byte == 10 else str(byte) for byte in data))
    with zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("enwik8", data)
    for name in ("raw", "prepared", "zip"):
        parts = [read_text(f"{tmp_path / name}:{part}", "byte") for part in ("train", "validation", "test")]
        assert parts == [data[:900], data[900:950], data[950:]]


@pytest.mark.parametrize("data", [b"1 2 3\n4 5\n", b"1 \n 300", b"1 \n 10", b"7 \n 8 and"])
def test_other_files_of_numbers_are_read_as_they_are(data, tmp_path):
    (tmp_path / "text").write_bytes(data)
    assert read_text(str(tmp_path / "text"), "byte") == data


@pytest.mark.parametrize(
    ("content", "unit", "part", "message"),
    [
        (b"", "byte", "", "has no text"),
        (b" \n\n", "word", "", "has no text"),
        (b"one line\n", "word", ":train", "text:train has no text"),
        (b"one\ntw\0o and more\n", "character", "", "line 2: this is not"),
        (b"PK\x03\x04 cut short", "byte", "", "Cannot read"),
        (b"one\n", "word", ":dev", "Cannot read"),
    ],
)
def test_bad_text_is_refused(content, unit, part, message, tmp_path):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(f"{tmp_path / 'text'}{part}", unit)


@given(lines)
def test_bytes_are_their_own_ids(lines):
    text = "<pad>".join(lines)
    assert BYTES(text)["input_ids"] == encode(text.encode(), BYTES, "byte").ids.tolist() == list(text.encode())
    assert BYTES.decode(list(text.encode())) == text


@given(lines)
def test_a_vocabulary_spells_its_own_text(lines):
    tokenizer = build_tokenizer("character", [lines])
    decoded = tokenizer.decode(encode(lines, tokenizer, "character").ids, skip_special_tokens=True)
    assert unicodedata.normalize("NFC", decoded) == unicodedata.normalize("NFC", "\n".join([*lines, ""]))
    assert not encode(lines, build_tokenizer("word", [lines]), "word").unknown.any()


@pytest.mark.parametrize(("unit", "shown"), [("word", " b <unk>\n <unk>"), ("character", "b\ufffd\ufffd\n\ufffd")])
def test_rare_tokens_become_unknown_and_stay_visible_after_saving(unit, shown, tmp_path):
    build_tokenizer(unit, [["a", "b", "b"]], max_size=3).save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert len(tokenizer) == 4
    assert tokenizer.decode(tokenizer("b a\nz")["input_ids"], skip_special_tokens=True) == shown
    assert encode(["b", "a"], tokenizer, unit).unknown.tolist() == [False, False, True, False]


@given(st.integers(1, 60), st.integers(1, 9), st.integers(1, 7))
def test_every_token_is_predicted_once_from_the_one_before(size, length, streams):
    segments = list(Segments(np.arange(1, size + 1), 0, length, streams))
    in_order = [segment for stream in range(streams) for segment in segments[stream::streams]]
    inputs, targets = (torch.cat([segment[key] for segment in in_order]) for key in ("input_ids", "shift_labels"))
    assert targets[targets != -100].tolist() == list(range(1, size + 1))
    assert inputs[targets != -100].tolist() == list(range(size))
    assert [bool(segment["continues"]) for segment in segments] == [i >= streams for i in range(len(segments))]


def test_the_penn_treebank_has_its_usual_sizes(corpora):
    name = str(corpora / "ptb/test.txt.gz")
    for unit, size in (("word", 82_430), ("character", 442_423)):
        text = read_text(name, unit)
        assert len(encode(text, build_tokenizer(unit, [text]), unit).ids) == size
