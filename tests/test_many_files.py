"""Files share batches, and nothing else."""

import gc
import json
import random
import weakref
from pathlib import Path

import pytest
from stand_in import keeping_stand_ins, scripted_pipeline

from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli import main
from hf_mhnmt.cli import translate as command
from hf_mhnmt.decoding.search import Search
from hf_mhnmt.documents.encodings import Decoded
from hf_mhnmt.documents.files import FORMATS, SourceFile
from hf_mhnmt.errors import InputError
from hf_mhnmt.portable.two_pass import Observer
from hf_mhnmt.translation import job
from hf_mhnmt.translation.files import FileTranslator
from hf_mhnmt.user_cache import cache_folder

CATALOGUE = 'msgid ""\nmsgstr "Language: {}\\n"\n\nmsgid "The roof is green."\nmsgstr "{}"\n'
FILES = {
    "open.txt": b'He said: "I bought a lamp. It is bright.',
    "close.txt": b'The roof is green." We left.',
    "long.txt": b"I bought a lamp. It is bright. The roof is green.\n\nWe left. It was late. The window is open.",
    "mixed.txt": "Die Fähre verlässt den Hafen am Mittag und kommt am Abend zurück. Gute Reise!".encode(),
    "done.po": CATALOGUE.format("de", "Grün ist das Dach.").encode(),
    "new.po": CATALOGUE.format("de", "").encode(),
    "wide.html": '<meta charset="utf-16"><p>The <b>window</b> is open.</p>'.encode("utf-16"),
    "narrow.html": '<meta charset="latin-1"><p>The café is open.</p>'.encode("latin-1"),
    "mute.md": b"# The roof\n\nWe left. Silence is kept.\n",
    "empty.txt": b"",
    "figures.srt": b"1\n00:00:01,000 --> 00:00:02,000\n17\n",
}


def answer(text, example):
    """It shows how much context it was given."""
    if "lamp" in text and "window" in text:
        raise InputError("this sentence has no parse.")
    context = sum(map(len, example.get("source_context_ids", ())))
    return "" if "ilence" in text else "z" * (context % 5) + keeping_stand_ins(text)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def pipe(tokenizer, monkeypatch):
    pipe = scripted_pipeline(tokenizer, answer, context=True)
    monkeypatch.setattr(command, "open_translator", lambda arguments: pipe.translator)
    return pipe


def translate(*arguments):
    return main(["translate", "--to", "de", *arguments])


def write(files):
    for name, content in files.items():
        write_file(Path(name), content)


@pytest.mark.parametrize("chunk", [4, 512])
def test_a_file_comes_out_as_it_does_alone_whatever_its_neighbours(pipe, monkeypatch, capsys, chunk):
    def run(names, output):
        assert translate(*names, "-o", f"{output}/", "--json", "--batch-size", "2") == 0
        out, err = capsys.readouterr()
        warnings = [line[line.index("warning:") :] for line in err.splitlines() if "warning:" in line]
        return [Path(output, name).read_bytes() for name in names], json.loads(out), warnings

    monkeypatch.setattr(job, "CHUNK_SENTENCES", chunk)
    write(FILES)
    alone = {name: run([name], "alone") for name in FILES}
    assert "mute.md, line 3" in alone["mute.md"][2][0]
    for seed in range(4):
        names = random.Random(seed).sample(list(FILES), len(FILES))
        expected = tuple([each for name in names for each in alone[name][kind]] for kind in range(3))
        assert run(names, f"together{seed}") == expected


def test_many_short_files_ask_the_model_what_one_file_does(pipe):
    sentences = [f"The roof has {number} green tiles." for number in range(10, 70)]
    write({f"many/{index:02}.txt": text.encode() for index, text in enumerate(sentences)})
    Path("one.txt").write_text("\n\n".join(sentences))
    assert translate("one.txt", "--no-context") == 0
    calls, pipe.calls = pipe.calls, []
    assert translate("many", "-o", "out", "--no-context") == 0
    assert pipe.calls == calls and len(calls[0]) == 60


def test_a_file_that_is_refused_late_stops_no_other(pipe, capsys):
    bad = {"french.po": CATALOGUE.format("fr", "Le toit est vert.").encode(), "odd.txt": b"The lamp is by the window."}
    write(FILES | bad)
    assert (
        translate("open.txt", "french.po", "close.txt", "odd.txt", "long.txt", "-o", "out", "--report", "r.html") == 2
    )
    err, report = capsys.readouterr().err, Path("r.html").read_text()
    assert "french.po, line 2: this catalogue" in err and "has no parse" in err and "2 of 5 files" in err
    assert {path.name for path in Path("out").iterdir()} == {"open.txt", "close.txt", "long.txt"}
    assert all(name in report for name in ("open.txt", "close.txt", "long.txt"))


def test_standard_output_keeps_the_order_of_the_files_and_is_declared_as_utf_8(pipe, capsys):
    write(FILES | {"17.txt": b"17"})
    assert translate("17.txt", "wide.html", "figures.srt", "close.txt") == 0
    first, page, *cue, last = capsys.readouterr().out.splitlines()
    assert (first, cue) == ("17", FILES["figures.srt"].decode().splitlines())
    assert page.startswith('<meta charset="utf-8">') and last.startswith("Gur ebbs")


@pytest.mark.parametrize("text", ["The roof is green. " * 3, "<p>We left.</p>" + "<!-- -->" * 2000])
def test_only_a_chunk_of_files_is_held(pipe, monkeypatch, text):
    class Text(str):
        pass

    def files():
        for number in range(16):
            held.append(weakref.ref(content := Text(text)))
            yield number, SourceFile("a.html", FORMATS["html"], Decoded(content, None))

    held = []
    monkeypatch.setattr(job, "CHUNK_SENTENCES", 8)
    translator = FileTranslator(pipe.translator, pipe.options_with(batch_size=2), Observer(), False, False)
    for number, texts in translator.translate(files()):
        assert "".join(texts) and len(held) <= number + 3
        gc.collect(0)
        assert sum(each() is not None for each in held) <= 8


@pytest.mark.parametrize(("again", "left"), [("abc", 1), ("bc", 1), ("dcb", 2)])
def test_a_stopped_run_goes_on_even_among_other_files(smoke_transformer, monkeypatch, again, left):
    texts = ["I bought a lamp.", "The roof is green.", "The window is open.", "I bought a roof."]
    write({name: text.encode() for name, text in zip("abcd", texts, strict=True)})
    searched, search = [], Search.__call__

    def stop_at_the_third(self, tasks):
        searched.append(tasks)
        if len(searched) == 3:
            raise KeyboardInterrupt
        return search(self, tasks)

    monkeypatch.setattr(Search, "__call__", stop_at_the_third)
    monkeypatch.setattr("hf_mhnmt.translation.chunks.Retrier.__call__", lambda *_: None)
    options = "-o", "out", "--model", str(smoke_transformer), "--batch-size", "1"
    assert translate(*"abc", *options) == 1 and not Path("out").exists()
    assert translate(*again, *options) == 0
    assert len(searched) - 3 <= left and Path("out/b").read_text() == "Das Dach ist grün."
    assert not list(cache_folder("unfinished").iterdir())
