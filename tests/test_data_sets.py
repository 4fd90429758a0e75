"""A column is added, and nothing else changes."""

import csv
import datetime
import decimal
import gzip
import io
import json
import multiprocessing
import os
import sys
from pathlib import Path

import datasets
import pyarrow
import pyarrow.parquet
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_in import keeping_stand_ins, scripted_pipeline
from tiny import ROOT

from hf_mhnmt.cli import main
from hf_mhnmt.cli import translate as command
from hf_mhnmt.decoding.decoder import TunedDecoder
from hf_mhnmt.errors import InputError
from hf_mhnmt.translation.data_sets import column
from hf_mhnmt.translation.data_sets.cells import Fields
from hf_mhnmt.translation.data_sets.text_files import Spreadsheet
from hf_mhnmt.user_cache import cache_folder

SENTENCES = ["I bought a lamp.", "It is bright.", "The roof is green.", "We left.", "The window is open."]


def answer(text, example):
    """It shows how many sentences of context it was given."""
    return "z" * len(example.get("source_context_ids", ())) + keeping_stand_ins(text)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def pipe(tokenizer, monkeypatch):
    pipe = scripted_pipeline(tokenizer, answer, context=True)
    monkeypatch.setattr(command, "open_translator", lambda arguments: pipe.translator)
    return pipe


def translated(name, content, *options, field="text"):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    assert main(["translate", name, "--to", "de", "--field", field, "-o", f"de.{name}", *options]) == 0
    return Path(f"de.{name}").read_bytes()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def added(output):
    return [json.loads(line)["text_de"] for line in output.splitlines()]


def test_json_lines_come_back_as_they_were_written(pipe):
    rows = [
        (
            '{"id":"007","n":123456789012345678901234567890,"x":1.10,"text":"We left."',
            ', "text_de": "Jr yrsg."',
            "}\r\n",
        ),
        ('{"id": 7, "day": "2024-01-02T03:04:05", "name": "\\u00e9\u2028", "text": null', ', "text_de": null', "} \n"),
        ("\nnull\n{", '"text_de": null', "}\n"),
        ('{"text": NaN, "deep": {"a": [1e400]}', ', "text_de": null', "}\n"),
        ('{"text": " "', ', "text_de": " "', "}"),
    ]
    assert translated("a.jsonl", "".join(a + c for a, _, c in rows)).decode() == "".join(map("".join, rows))


def test_a_nested_field_in_a_gzipped_file(pipe):
    output = translated("a.jsonl.gz", gzip.compress(b'{"pair": {"en": "We left."}}\n'), field="pair.en")
    assert json.loads(gzip.decompress(output)) == {"pair": {"en": "We left."}, "pair.en_de": "Jr yrsg."}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_table_comes_back_as_it_was_saved(pipe, encoding):
    rows = [
        ("Reviews, 2024\r\n\r\nid;text;note", ";text_de"),
        ('007;We left.;"NA\r\né"', ";Jr yrsg."),
        ("1e3;;01/02/2024", ";"),
        ("", ""),
        ("8;We left.", ";;Jr yrsg."),
    ]
    output = translated("a.csv", "".join(f"{row}\r\n" for row, _ in rows).encode(encoding))
    assert output == "".join(f"{row}{more}\r\n" for row, more in rows).encode(encoding)


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.text('a7 ,;\t"\r\né', max_size=6), min_size=3, max_size=3), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_table_of_the_csv_module_gains_one_column(tmp_path_factory, rows, separator, quoting):
    path, rows = tmp_path_factory.mktemp("table") / "a.csv", [["id", "text", "note"], ["1", 'a "b"', ""], *rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
    table = Spreadsheet(path, Fields.of("text", "de", None), "utf-8")
    output = b"".join(table.with_translations(cell.text.upper() for cell in table.cells() if cell.has_text))
    _, *found = csv.reader(io.StringIO(output.decode(), newline=""), delimiter=separator)
    assert [(row[:3], row[3].strip()) for row in found] == [(row, row[1].upper().strip()) for row in rows[1:]]


def test_quotation_marks_in_plain_tsv_are_text():
    Path("a.tsv").write_text('id\ttext\n1\t"We left.\n2\tIt was late."\n3\t"Why?"\n')
    table = Spreadsheet(Path("a.tsv"), Fields.of("text", "de", None), None)
    assert [cell.text for cell in table.cells()] == ['"We left.', 'It was late."', '"Why?"']


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_no_cell_that_is_written_is_a_formula(name):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", '"=A1"']
    Path(name).write_text("text\n" + "a\n" * (len(formulas) + 1))
    table = Spreadsheet(Path(name), Fields.of("text", "de", None), None)
    output = b"".join(table.with_translations(iter([*formulas, "-5"]))).decode()
    _, *rows = csv.reader(io.StringIO(output), delimiter=table.separator)
    assert [row[1] for row in rows] == [*(f"'{formula}" for formula in formulas), "-5"]


def test_parquet_keeps_its_types_and_metadata(pipe):
    columns = {
        "id": pyarrow.array([2**64 - 1, None], pyarrow.uint64()),
        "text": pyarrow.array(["We left.", None]).dictionary_encode(),
        "time": pyarrow.array([1, 2], pyarrow.timestamp("ns", "Europe/Berlin")),
        "day": [datetime.date(9999, 12, 31), None],
        "price": [decimal.Decimal("1.10"), None],
        "deep": [{"a": [1, None]}, None],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata={"origin": "shop"}), "a.parquet")
    found = pyarrow.parquet.read_table(io.BytesIO(translated("a.parquet", None)))
    assert found.drop_columns("text_de").equals(pyarrow.parquet.read_table("a.parquet"), check_metadata=True)
    assert found["text_de"].to_pylist() == ["Jr yrsg.", None]


@pytest.mark.parametrize("key, options", [("doc_id", []), ("chat", ["--document-field", "chat"])])
def test_context_stays_within_a_document_however_it_is_cut(pipe, monkeypatch, key, options):
    monkeypatch.setattr(column, "BATCH_ROWS", 2)
    documents = [SENTENCES[:2], SENTENCES * 4, SENTENCES[:1], SENTENCES[1:2]]
    rows = [{key: id_, "text": text} for id_, own in zip([0, 1, None, None], documents, strict=True) for text in own]
    expected = [text for document in pipe.translate_documents(documents) for text in document]
    rows.insert(1, {key: None, "text": None})
    expected.insert(1, None)
    assert added(translated("a.jsonl", json_lines(rows), *options)) == expected
    assert expected[2] == "z" + expected[-1]


def test_rows_are_read_only_a_batch_ahead(pipe, monkeypatch):
    monkeypatch.setattr(column, "BATCH_ROWS", 2)
    cells = (Fields("text", "", "id").cell({"id": 1, "text": "We left."}, "") for _ in range(1000))
    next(column.ColumnTranslator(pipe.translator, pipe.options, "a").translate(cells, lambda rows: None))
    assert len(list(cells)) > 980


def test_a_stopped_run_goes_on(monkeypatch, capsys):
    searched, search, stop = [], TunedDecoder._batches, None

    def counted(self, examples):
        if stop and len(searched) >= stop and examples:
            raise KeyboardInterrupt
        searched.extend(examples)
        return search(self, examples)

    monkeypatch.setattr(TunedDecoder, "_batches", counted)
    monkeypatch.setattr(column, "BATCH_ROWS", 1)
    model = "--model", str(ROOT / "tests/checkpoints/format-1/transformer")
    whole = translated("a.jsonl", json_lines({"text": text} for text in SENTENCES), *model)
    all_searches, stop = len(searched), len(searched) + 3
    Path("de.a.jsonl").unlink()
    assert main(["translate", "a.jsonl", "--to", "de", "--field", "text", "-o", "de.a.jsonl", *model]) == 1
    assert not Path("de.a.jsonl").exists()
    stop = None
    assert translated("a.jsonl", None, *model) == whole
    assert len(searched) == 2 * all_searches
    assert capsys.readouterr().err.count("going on from") == 1
    assert not list(cache_folder("unfinished").iterdir())


def in_two_processes(work):
    """What `work` returns in each. A fork needs no time to import."""

    def member(rank):
        torch.set_num_threads(1)
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        torch.distributed.init_process_group("gloo", Path("group").resolve().as_uri(), rank=rank, world_size=2)
        Path(f"{rank}.json").write_text(json.dumps(work()))
        torch.distributed.destroy_process_group()

    processes = [multiprocessing.get_context("fork").Process(target=member, args=[rank]) for rank in (0, 1)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
        process.kill()
    return [json.loads(Path(f"{rank}.json").read_text()) for rank in (0, 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_processes_share_rows_and_files_and_give_the_result_of_one(pipe, monkeypatch):
    monkeypatch.setattr(column, "BATCH_ROWS", 4)
    rows = [{"doc_id": index // 3, "text": SENTENCES[index % 5]} for index in range(15)]
    Path("a.jsonl").write_text(json_lines(rows))
    Path("in").mkdir()
    for index, text in enumerate([*SENTENCES, "\0"]):
        Path(f"in/{index}.txt").write_text(text)

    def work(output="two"):
        def counted(result):
            count = sum(map(len, pipe.calls))
            pipe.calls.clear()
            return [result, count]

        return [
            counted(main(["translate", "a.jsonl", "--to", "de", "--field", "text", "-o", f"{output}/"])),
            counted(main(["translate", "in", "--to", "de", "-o", output])),
            counted(list(pipe.translate_dataset(datasets.Dataset.from_list(rows), "text")["text_de"])),
        ]

    for (result, count), first, second in zip(work("one"), *in_two_processes(work), strict=True):
        assert first[0] == second[0] == result
        assert first[1] + second[1] == count and first[1] and second[1]
    one, two = ({path.name: path.read_bytes() for path in Path(name).iterdir()} for name in ("one", "two"))
    assert one == two and len(one) == 6


def test_a_loaded_data_set(pipe):
    rows = {"doc_id": [2, 1, 1, 1], "text": [None, *SENTENCES[:2], None], "label": [0, 1, 0, 1]}
    data = datasets.Dataset.from_dict(rows).cast_column("label", datasets.ClassLabel(names=["a", "b"]))
    data = data.select([1, 2, 3, 0])
    found = pipe.translate_dataset(datasets.DatasetDict(train=data), "text")["train"]
    assert list(found["text_de"]) == [*pipe.translate_documents([SENTENCES[:2]])[0], None, None]
    assert found.remove_columns("text_de").to_dict() == data.to_dict()
    assert found.features == {**data.features, "text_de": datasets.Value("string")}
    with pytest.raises(InputError, match="row 0: 'label' is of type int"):
        pipe.translate_dataset(data, "label")


@pytest.mark.parametrize(
    "name, content, options, message",
    [
        ("a.jsonl", '{"text": "a"}', "", "(JSON Lines) holds a data set. Name the column to translate with --field"),
        ("a.csv", "text\na", "", "(CSV) holds a data set. Name the column to translate with --field"),
        ("a.jsonl", '{"body": "a"}', "--field text", "has no field 'text'. It has 'body'."),
        ("a.csv", "id;body\n1;a, b", "--field text", "has no field 'text'. It has 'id', 'body'."),
        ("a.jsonl", '{"text": "a"}', "--field text --document-field chat", "has no field 'chat'"),
        ("a.jsonl", '{"text": "a"}\n{"text_de": "b"}', "--field text", "already has a field 'text_de'"),
        ("a.jsonl", '{"text": "a"}\n{"text": ["b"]}', "--field text", "line 2: 'text' is of type list"),
        ("a.jsonl", '{"text": "a"}\n{"text": "\\ud800"}', "--field text", "line 2: 'text' holds a lone surrogate"),
        ("a.jsonl", '{"text": "a"}\n[1]', "--field text", "line 2: expected a JSON object"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d', "--field text", "line 4: this row has 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b', "--field text", "line 2: a quoted cell is not closed"),
        ("a.csv", "kind,body\ntext,a\ntext,b", "--field text", "has no field 'text'. It has 'kind', 'body'."),
        ("a.csv", "text,text\na,b", "--field text", "two fields called 'text'"),
        ("a.csv", "text\na", "--field text -o b.parquet", "written in its own format"),
        ("a.csv", "text\na", "--field text -o a.csv", "is an input file"),
        ("a.parquet", "text", "--field text", "Cannot read a.parquet"),
        ("a.txt", "text", "--field text", "needs a data set"),
    ],
)
def test_bad_data_is_refused_before_the_model_loads(name, content, options, message, monkeypatch, capsys):
    monkeypatch.setattr(command, "open_translator", None)
    Path(name).write_text(content)
    assert main(["translate", name, "--to", "de", "-o", f"de.{name}", *options.split()]) == 2
    assert message in capsys.readouterr().err
    assert not Path(f"de.{name}").exists()
