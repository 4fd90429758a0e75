"""Glossaries and corpora find their columns in the same way."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_mhnmt import InputError
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.documents.glossary import load_glossary


def translations(glossary, text):
    found = glossary.find(text, lambda translation, _: translation)
    return [(text[start:end], piece.inner and piece.inner[0]) for start, end, piece in found]


def as_glossary(path, target="de"):
    return translations(load_glossary(path, "en", target), "17 door porte Tür x")


def as_corpus(path, target="de"):
    return [pair for document in Corpus(path, "en", target).documents() for pair in document]


@pytest.fixture(params=[as_glossary, as_corpus])
def read(request, tmp_path):
    def read_table(content, target="de"):
        (tmp_path / "a.csv").write_bytes(content.encode())
        return request.param(tmp_path / "a.csv", target)

    return read_table


@pytest.mark.parametrize(
    "content",
    [
        "en,fr,de\ndoor,porte,Tür",
        "id,en,de\n17,door,Tür",
        "de,en\nTür,door",
        "source,en,de,reference\nx,door,Tür,17",
        "German,English\nTür,door",
        "Deutsch;Français;Englisch\nTür;porte;door",
        "deu_Latn|eng_Latn\nTür|door",
        "German (Austria),English (US)\nTür,door",
        "Target (de),Source text (en)\nTür,door",
        "text_de,text_en\nTür,door",
        "Translation,English\nTür,door",
        "source,term,translation\nx,door,Tür",
        "reference,target,source\n17,Tür,door",
        "Our words, checked\n\nde\ten\nTür\tdoor",
        "English, German\nde;fr;en\nTür;porte;door",
        "door,Tür",
        ",door,Tür,\n,,,",
    ],
)
def test_columns_are_found_by_their_headings(read, content):
    assert read(content) == [("door", "Tür")]


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("en,id", "id"),
        ("en,no", "no"),
        ("English,日本語", "ja"),
        ("English,Portuguese (Brazil),Portuguese (Portugal)", "pt-BR"),
        ("English,Chinese (Traditional),Chinese (Simplified)", "zh-TW"),
    ],
)
def test_other_targets(read, header, target):
    assert read(f"{header}\ndoor,x", target) == [("door", "x")]


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("en,fr", "de"),
        ("English,Français", "de"),
        ("Italiano,Español", "de"),
        ("source,fr", "de"),
        ("source,en,fr,reference", "de"),
        ("en,de,German", "de"),
        ("source,target,target", "de"),
        ("de,notes", "de"),
        ("id,en,de", "id"),
        ("17,door,Tür", "de"),
    ],
)
@pytest.mark.parametrize("title", ["", "Our words\n"])
def test_an_unclear_table_is_refused_with_its_columns(read, title, header, target):
    with pytest.raises(InputError, match=rf"a.csv, line {1 + bool(title)}: expected a header") as refusal:
        read(f"{title}{header}\ndoor,x", target)
    assert all(repr(name) in str(refusal.value) for name in header.split(","))


@pytest.mark.parametrize("rows", ["German,Deutsch\ndoor,Tür", "source,Quelle\ndoor,Tür", "no,nein\nit,es\ndoor,Tür"])
def test_words_that_look_like_headings_are_rows(read, rows):
    assert read(rows)[-1] == ("door", "Tür")


@given(
    st.permutations(["id", "en", "fr", "Deutsch", "source", "reference"]),
    st.text("aü山 ,;|\"'", min_size=1).map(lambda text: " ".join(text.split())).filter(bool),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_order_of_columns_in_any_saving(tmp_path_factory, header, translation, separator, quoting, encoding):
    text = io.StringIO()
    writer = csv.DictWriter(text, header, restval="x", delimiter=separator, quoting=quoting)
    writer.writeheader()
    writer.writerow({"en": "door", "Deutsch": translation})
    (path := tmp_path_factory.mktemp("table") / "a.csv").write_bytes(text.getvalue().encode(encoding))
    assert as_glossary(path) == as_corpus(path) == [("door", translation)]


def test_a_glossary_with_no_target_language_needs_one_other_language(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("id,de,en\n17,Tür,door".encode())
    assert as_glossary(path, None) == [("door", "Tür")]
    path.write_bytes("fr,de,en\nporte,Tür,door".encode())
    with pytest.raises(InputError, match="'fr', 'de', 'en'"):
        as_glossary(path, None)


def test_a_glossary_takes_an_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes("door,Tür".encode("cp850"))
    assert translations(load_glossary(tmp_path / "a.csv", "en", "de", "cp850"), "door") == [("door", "Tür")]


@pytest.mark.parametrize(("term", "text"), [("cafe\u0301", "café"), ("café", "cafe\u0301")])
def test_a_term_matches_however_its_accents_are_stored(term, text):
    assert translations(load_glossary({term: "Lokal"}, "en", "de"), text) == [(text, "Lokal")]


def test_a_long_list_of_kept_terms_does_not_hide_the_separator(tmp_path):
    (tmp_path / "a.csv").write_bytes(("".join(f"Brand{number}\n" for number in range(80)) + "door,Tür").encode())
    assert as_glossary(tmp_path / "a.csv") == [("door", "Tür")]
