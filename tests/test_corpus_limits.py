"""Corpora that are no text, or not whole text, are refused at once."""

import gzip
import json
import zipfile

import pytest

from hf_mhnmt import InputError
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.readers import lines
from hf_mhnmt.corpora.running_text.reading import read_text
from hf_mhnmt.corpora.word_vectors import read_word_vectors

BLANK_LINES = gzip.compress(b"\n" * 10_000_000) * 10
READERS = {
    "a.jsonl.gz": lambda path: Corpus(path, "en", "de").check(),
    "a.tsv.gz": lambda path: Corpus(path, "en", "de").check(),
    "a.en.gz": lambda path: Corpus(path, "en", "de", reference=path).check(),
    "words.gz": lambda path: read_text(str(path), "word"),
    "bytes.gz": lambda path: read_text(str(path), "byte"),
    "vectors.gz": lambda path: read_word_vectors(path, 4, ["a"]),
    "a.tmx.gz": lambda path: Corpus(path, "en", "de").check(),
}


@pytest.mark.parametrize("name", READERS)
def test_a_gzip_of_a_hundred_million_blank_lines(tmp_path, name):
    (tmp_path / name).write_bytes(BLANK_LINES)
    with pytest.raises(InputError, match=rf"{name}.* limit of 500 times"):
        READERS[name](tmp_path / name)


def test_a_zip_of_blank_lines(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", b"\n" * 11_000_000)
    with pytest.raises(InputError, match="limit of 500 times"):
        read_text(str(tmp_path / "a.zip"), "byte")


def test_a_large_repetitive_corpus_is_read(tmp_path):
    row = "The door of the old house is open, and the light is on.\tDie Tür des alten Hauses ist offen.\n"
    (tmp_path / "a.gz").write_bytes(gzip.compress(row.encode() * 130_000))
    assert sum(1 for _ in lines.TextFile(tmp_path / "a.gz").lines()) == 130_000


def test_only_blank_lines_beyond_the_lines_of_text_count(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_SPARE_BLANK_LINES", 10)
    (tmp_path / "a").write_text("a\n\n" * 50)
    assert len(read_text(str(tmp_path / "a"), "word")) == 99
    (tmp_path / "a").write_text("a\n" + " \n" * 50)
    with pytest.raises(InputError, match=r"line 13: blank lines .* limit of 10"):
        read_text(str(tmp_path / "a"), "word")


PAIR = {"en": "Cake 🎂", "de": "Kuchen"}
CONTRASTIVE = {"source": "Cake 🎂", "correct": "b", "incorrect": ["c"]}


@pytest.mark.parametrize(
    ("whole", "broken"),
    [(PAIR, {"de": "a\ud800"}), (CONTRASTIVE, {"incorrect": ["\udc00"]}), (CONTRASTIVE, {"category": "\ud83c"})],
)
def test_a_lone_surrogate_is_refused_with_its_line(tmp_path, whole, broken):
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(whole)}\n{json.dumps(whole | broken)}\n")
    with pytest.raises(InputError, match=r"a.jsonl, line 2: .*\\ud\w+, a lone surrogate"):
        Corpus(tmp_path / "a.jsonl", "en", "de").check()
