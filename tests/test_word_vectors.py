"""Pretrained vectors in word2vec's text format."""

import gzip
import struct

import pytest
import torch
from graphs import graph
from hypothesis import given
from hypothesis import strategies as st

from hf_mhnmt import InputError
from hf_mhnmt.corpora.word_vectors import load_word_vectors, read_word_vectors

VECTORS = "4 2\nÖlkanne 1 2 \nit 3 4 \nit 5 6 \ns 7 8e-1 \n"


@pytest.mark.parametrize(
    "content",
    [
        VECTORS.encode(),
        VECTORS.replace("\n", "\r\n").encode("utf-8-sig"),
        VECTORS.encode("utf-16"),
        gzip.compress(VECTORS.partition("\n")[2].replace(" ", "\t").encode()),
    ],
    ids=["plain", "windows", "utf-16", "gzip-without-header"],
)
def test_tokens_get_their_words_vectors_and_the_rest_keep_theirs(content, tokenizer, tmp_path):
    (path := tmp_path / "vectors.txt").write_bytes(content)
    model, vocabulary = graph(vocab_size=len(tokenizer), embedding_dim=2), tokenizer.get_vocab()
    known = {"it": [3, 4], "▁it": [3, 4], "s": [7, 0.8], "▁s": [7, 0.8], "▁S": [7, 0.8]}
    expected = model.get_input_embeddings().weight.detach().clone()
    expected[[vocabulary[token] for token in known]] = torch.tensor(list(known.values())).float()

    assert load_word_vectors(model, tokenizer, path) == len(known)
    assert torch.equal(model.get_input_embeddings().weight, expected)


WORDS = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters=" \ufeff"), min_size=1)


@given(st.dictionaries(WORDS, st.lists(st.floats(-9, 9), min_size=3, max_size=3), min_size=1, max_size=5))
def test_any_written_vectors_are_read_back(tmp_path_factory, vectors):
    lines = [f"{len(vectors)} 3", *(" ".join([word, *map(repr, vector)]) for word, vector in vectors.items())]
    (path := tmp_path_factory.getbasetemp() / "any.vec").write_bytes("\n".join(lines).encode())
    assert read_word_vectors(path, 3, vectors) == vectors


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 3\nit 1 2 3\n", "line 1: these vectors have 3 features, and embedding_dim is 2"),
        (b"it 1 2\nlamp 1\n", "line 2: expected a word and 2 numbers"),
        (b"lamp 1 2\nit 1 nan\n", "line 2: this vector holds something other"),
        (b"lamp 1 2\nit 1,5 2\n", "line 2: this vector holds something other"),
        (b"3 2\nit 1 2\n", "has 1 vectors, and its first line says 3"),
        (b"1 2\nit " + struct.pack("2f", 1, 2), "binary format"),
        (b"qqqq 1 2\n", "for none of the model's tokens"),
        (b"", "has no vectors"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(content, message, tokenizer, tmp_path):
    (path := tmp_path / "vectors.txt").write_bytes(content)
    model = graph(vocab_size=len(tokenizer), embedding_dim=2)
    before = model.get_input_embeddings().weight.clone()
    with pytest.raises(InputError, match=f"vectors.txt.*{message}"):
        load_word_vectors(model, tokenizer, path)
    assert torch.equal(model.get_input_embeddings().weight, before)
