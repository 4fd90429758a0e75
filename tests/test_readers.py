"""Every corpus format, as programs write it and as people save it."""

import csv
import gzip
import io
import json
from xml.sax.saxutils import escape

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_mhnmt import InputError
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.records import Pair


def corpora_of(characters):
    sentences = st.text(characters, min_size=1).map(str.strip).filter(bool)
    return st.lists(st.lists(st.builds(Pair, sentences, sentences), min_size=1, max_size=3), min_size=1, max_size=3)


corpora = corpora_of(st.characters(codec="utf-8", exclude_characters="\r\n\0\ufeff"))
awkward_corpora = corpora_of(st.sampled_from("aü山 ,;|\"'<&"))
savings = st.tuples(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]), st.booleans())

DOCUMENTS = [
    [("The door, at last.", "Die Tür, endlich."), ('He said "no".', "Er sagte „nein“.")],
    [("None", "null"), ("007", "007")],
]


def save(path, lines, saving=("utf-8", "\n", False)):
    encoding, ending, zipped = saving
    data = ending.join(lines).encode(encoding)
    path.write_bytes(gzip.compress(data) if zipped else data)
    return path


def read(path, **options):
    corpus = Corpus(path, "en", "de", **options)
    corpus.check()
    return list(corpus.documents())


def rows_of(documents):
    return [(f"d{index}", *pair) for index, document in enumerate(documents) for pair in document]


def record(source="a", target="b", **fields):
    return json.dumps({"translation": {"en": source, "de": target}, **fields}, ensure_ascii=False)


def spreadsheet(rows, separator, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue().split("\n")


def tmx(units):
    return ['<?xml version="1.0"?>', '<tmx version="1.4"><header/><body>', *units, "</body></tmx>"]


@given(corpora, savings)
def test_json_lines_round_trip(tmp_path_factory, documents, saving):
    lines = [record(source, target, doc_id=name) for name, source, target in rows_of(documents)]
    assert read(save(tmp_path_factory.mktemp("corpus") / "data.jsonl", lines, saving)) == documents


@given(corpora, savings, savings)
def test_aligned_files_round_trip(tmp_path_factory, documents, source_saving, target_saving):
    folder = tmp_path_factory.mktemp("corpus")
    rows = [row for document in documents for row in (*document, ("", ""))]
    source = save(folder / "text.en", [row[0] for row in rows], source_saving)
    assert read(source, reference=save(folder / "text.de", [row[1] for row in rows[:-1]], target_saving)) == documents


@given(awkward_corpora, savings, st.sampled_from(",;|\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_spreadsheets_round_trip(tmp_path_factory, documents, saving, separator, quoting):
    lines = spreadsheet([("doc_id", "en", "de"), *rows_of(documents)], separator, quoting)
    assert read(save(tmp_path_factory.mktemp("corpus") / "data.csv", lines, saving)) == documents


@given(awkward_corpora)
def test_tmx_round_trip(tmp_path_factory, documents):
    units = [
        f'<tu><prop type="x-document">{name}</prop><tuv xml:lang="de-DE"><seg>{escape(target)}</seg></tuv>'
        f'<tuv xml:lang="EN-US"><seg>{escape(source)}</seg></tuv></tu>'
        for name, source, target in rows_of(documents)
    ]
    expected = [[tuple(" ".join(text.split()) for text in pair) for pair in document] for document in documents]
    assert read(save(tmp_path_factory.mktemp("corpus") / "data.tmx", tmx(units))) == expected


def test_tmx_markup_is_left_out_and_entities_are_not_expanded(tmp_path):
    unit = '<tu><tuv lang="en"><seg>A {}.</seg></tuv><tuv lang="de"><seg>B</seg></tuv></tu>'
    bold = '<bpt i="1">&lt;b></bpt><hi>bold</hi><ept i="1">&lt;/b></ept> word'
    assert read(save(tmp_path / "a.tmx", tmx([unit.format(bold)]))) == [[("A bold word.", "B")]]
    lines = tmx([unit.format("&own;")])
    lines.insert(1, '<!DOCTYPE tmx [<!ENTITY own "text">]>')
    with pytest.raises(InputError, match="line 4: &own;"):
        read(save(tmp_path / "b.tmx", lines))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(("separator", "name"), [(",", "a.csv"), (";", "a.csv"), ("\t", "a.tsv")])
def test_a_spreadsheet_with_a_title_empty_rows_and_other_columns(tmp_path, separator, name, encoding):
    body = [(target, "checked", document, source) for document, source, target in rows_of(DOCUMENTS)]
    empty, header = ("",) * 4, (" DE ", "Notes", "Doc ID", "En")
    rows = [("Translations, second batch", "", "", ""), (), header, body[0], empty, (), header, *body[1:], empty]
    assert read(save(tmp_path / name, spreadsheet(rows, separator), (encoding, "\r\n", False))) == DOCUMENTS


def test_quotation_marks_in_plain_tsv_are_text_and_join_no_rows(tmp_path):
    pairs = [('"Stop, she said.', "Halt"), ('A 12" disc."', "Platte"), ('"Yes."', '"Ja."')]
    assert read(save(tmp_path / "a.tsv", ["doc\ten\tde", *("\t".join(["d", *pair]) for pair in pairs)])) == [pairs]


def test_a_short_row_does_not_turn_quotation_marks_into_quoting(tmp_path):
    assert read(save(tmp_path / "a.tsv", ["en\tde", "No target", '"Yes."\t"Ja."'])) == [[('"Yes."', '"Ja."')]]


def test_a_document_id_holds_until_the_next_as_in_merged_cells(tmp_path):
    assert read(save(tmp_path / "a.csv", ["doc,en,de", "1,a,b", ",c,d", "2,e,f"])) == [
        [("a", "b"), ("c", "d")],
        [("e", "f")],
    ]


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("en_comment,de_notes,EN,DE", "de"),
        ("de_id,x,en-US,de-DE", "de"),
        ("id,No,source,target", "id"),
        ("x,pt-PT,en,pt-BR", "pt-br"),
    ],
)
def test_columns_that_only_look_like_languages_are_passed_over(tmp_path, header, target):
    assert list(Corpus(save(tmp_path / "a.csv", [header, "1,2,a,b"]), "en", target).documents()) == [[("a", "b")]]


def test_a_quoted_header_means_quoted_cells(tmp_path):
    assert read(save(tmp_path / "a.tsv", spreadsheet([("en", "de"), ("a\tb", "c")], "\t", csv.QUOTE_ALL))) == [
        [("a\tb", "c")]
    ]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_line_break_in_a_cell_makes_one_pair(tmp_path, separator):
    lines = spreadsheet([("en", "de"), ("One.\nTwo.", "Eins.\nZwei.")], separator)
    assert read(save(tmp_path / "a.csv", lines)) == [[("One. Two.", "Eins. Zwei.")]]


def test_two_columns_need_no_header(tmp_path, caplog):
    assert read(save(tmp_path / "a.txt", ["One, two.\tEins, zwei."])) == [[("One, two.", "Eins, zwei.")]]
    assert "has no header" in caplog.text


def test_a_file_of_document_ids(tmp_path):
    ids, source, target = (
        save(tmp_path / str(k), column) for k, column in enumerate(zip(*rows_of(DOCUMENTS), strict=True))
    )
    assert read(source, reference=target, document_ids=ids) == DOCUMENTS
    with pytest.raises(InputError, match=r"has 4 lines, but .* has 1"):
        read(source, reference=target, document_ids=save(ids, ["d0"]))


def test_parquet_and_data_sets_with_a_translation_column(tmp_path):
    rows = [json.loads(record(source, target, doc_id=name)) for name, source, target in rows_of(DOCUMENTS)]
    datasets.Dataset.from_list(rows).to_parquet(tmp_path / "repository/test.parquet")
    assert read(tmp_path / "repository/test.parquet") == read(f"hf:{tmp_path / 'repository'}:test") == DOCUMENTS
    with pytest.raises(InputError, match="Cannot load the data set"):
        read(f"hf:{tmp_path / 'repository'}:validation")


def test_rows_without_an_id_are_separate_documents(tmp_path):
    assert len(read(save(tmp_path / "data.jsonl", [record()] * 3))) == 3


@pytest.mark.parametrize("blank_lines", [0, 1, 2])
def test_unequal_files_are_refused_with_both_names_and_counts(tmp_path, blank_lines):
    with pytest.raises(InputError, match=r"a.en has 3 lines, but .*a.de has 2"):
        read(save(tmp_path / "a.en", list("abc")), reference=save(tmp_path / "a.de", [*"ab", *[""] * blank_lines]))


def test_skipped_rows_are_counted_and_reported(tmp_path, caplog):
    assert read(save(tmp_path / "a.tsv", ["en\tde", "a\tb", "c", "\td"])) == [[("a", "b")]]
    assert "skipping 2 of 3 rows: line 3 has no target, line 4 has no source" in caplog.text


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("a.jsonl", [], "has no sentence pairs"),
        ("a.jsonl", [record(), "{broken"], "line 2: expected a JSON object"),
        ("a.jsonl", [record(), '{"translation": {"en": "a", "fr": "b"}}'], "line 2: expected the fields en and de"),
        ("a.jsonl", [record(target=7)], 'line 1: "de" must be a string'),
        ("a.jsonl", ['{"source": "a", "correct": "b", "incorrect": []}'], 'line 1: "incorrect" is missing or empty'),
        ("a.jsonl", ['{"source": "a", "correct": "b", "incorrect": "c"}'], "must be a list of strings"),
        ("a.jsonl", ["x" * 1_000_001], "line 1: a line may have 1,000,000 characters"),
        ("a.txt", ["Plain text."], "needs a reference file"),
        ("a.csv", ["en,fr", "a,b"], "line 1: expected a header with the columns en and de"),
        ("a.csv", ["doc_id,de", "a,b"], "line 1: expected a header"),
        ("a.csv", ["en,de", "a,b", "Well, yes,Ja"], "line 3: this row has 3 cells"),
        ("a.csv", ["en,de", '"a, b",c', '"open,d', "e,f"], "line 3: a quoted cell is not closed"),
        ("a.tmx", tmx(["<tu>"]), "line 4: this is not well-formed XML"),
        ("a.tmx", tmx(['<tu><tuv lang="fr"><seg>a</seg></tuv></tu>']), "has the languages fr"),
        ("a.parquet", ["text"], "Cannot read"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_line(tmp_path, name, lines, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path / name, lines))


def test_a_damaged_byte_in_utf8_is_not_taken_for_another_encoding(tmp_path):
    (tmp_path / "a.tsv").write_bytes("en\tde\ndoor\tTür\nsize\tGröße\n".encode() + b"a\t\xfc\n")
    with pytest.raises(InputError, match=r"a.tsv, line 4: this is not utf-8"):
        read(tmp_path / "a.tsv")


def test_a_legacy_encoding_is_detected_and_named(tmp_path, caplog):
    path = save(tmp_path / "a.tsv", ["en\tru", "yes\tда"], ("cp1251", "\n", False))
    assert list(Corpus(path, "en", "ru").documents()) == [[("yes", "да")]]
    assert "Reading it as cp1251" in caplog.text
