"""What is refused rather than damaged, and what survives a second run or an interruption."""

import io
import os
import time
from pathlib import Path

import pytest

from hf_mhnmt.atomic import new_folder, write_file
from hf_mhnmt.cli import main
from hf_mhnmt.cli import translate as command
from hf_mhnmt.decoding.search import Search
from hf_mhnmt.user_cache import cache_folder

ENGLISH = "I bought a lamp. The roof is green.\n\nThe window is open.\n"
GERMAN = "Ich habe eine Lampe gekauft. Das Dach ist grün.\n\nDas Fenster ist offen.\n"


@pytest.fixture
def translate(smoke_transformer, tmp_path, tmp_path_factory, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path_factory.mktemp("cache")))
    Path("a.txt").write_text(ENGLISH)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main(["translate", "--to", "de", "--model", str(smoke_transformer), *arguments])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[("a.json", "JSON"), ("a.JSONL", "JSON Lines"), ("a.yml", "YAML"), ("a.xml", "XML")],
        *[("a.csv", "CSV"), ("a.ass", "SubStation Alpha"), ("a.rst", "reStructuredText"), ("a.toml", "TOML")],
        *[("a.properties", "Java properties"), ("a.unheard", ".unheard"), ("Makefile", "build script")],
    ],
)
def test_another_format_is_refused_by_name_before_a_model_loads(translate, monkeypatch, name, kind):
    Path(name).write_text(ENGLISH)
    monkeypatch.delattr(command, "open_translator")
    status, out, err = translate(name, "-o", "out")
    assert (status, out) == (2, "") and not Path("out").exists()
    assert f"{name}: this format ({kind})" in err and "--format text" in err and err.count("\n") == 1


@pytest.mark.parametrize(("start", "kind"), [(b'[\n {"a": "The roof"}]', "JSON"), (b"<?xml version='1.0'?>", "XML")])
def test_input_with_no_extension_is_refused_if_it_begins_as_another_format(translate, start, kind):
    status, _, err = translate(stdin=start)
    assert status == 2 and f"standard input: this format ({kind})" in err


@pytest.mark.parametrize("arguments", [["README"], ["news.en"], ["a.rst", "--format", "text"]])
def test_plain_text_under_another_name(translate, arguments):
    Path(arguments[0]).write_text(ENGLISH)
    assert translate(*arguments)[:2] == (0, GERMAN)


@pytest.mark.parametrize("options", [[], ["--format", "text"]])
def test_a_folder_skips_other_formats_and_names_them(translate, options):
    write_file(Path("deep/b.json"), b"{}")
    write_file(Path("c.yaml"), b"a: b")
    status, _, err = translate(".", "-o", "de", *options)
    assert status == 0 and "skipping deep/b.json (JSON)" in err and "skipping c.yaml (YAML)" in err
    assert list(Path("de").rglob("*")) == [Path("de/a.txt")]


@pytest.mark.parametrize("option", ["-o", "--report"])
def test_only_a_file_that_is_still_as_we_wrote_it_is_replaced(translate, option):
    output = Path("out")
    assert translate("a.txt", option, "out")[0] == 0
    Path("a.txt").write_text("The roof is green.")
    assert translate("a.txt", option, "out")[0] == 0 and "Fenster" not in output.read_text()

    edited = output.read_text().replace("Dach", "Flachdach")
    output.write_text(edited)
    status, _, err = translate("a.txt", option, "out")
    assert status == 2 and "out exists, and has been edited" in err and output.read_text() == edited
    assert translate("a.txt", option, "out", "--overwrite")[0] == 0 and "Flachdach" not in output.read_text()


def test_an_edit_made_during_the_run_is_kept(translate, monkeypatch):
    search = Search.__call__
    monkeypatch.setattr(Search, "__call__", lambda *given: Path("out").write_text("mine") and search(*given))
    assert translate("a.txt", "-o", "out")[0] == 2 and Path("out").read_text() == "mine"
    monkeypatch.delattr(Search, "__call__")  # and so is the translation
    assert translate("a.txt", "-o", "other")[0] == 0 and Path("other").read_text() == GERMAN


@pytest.mark.parametrize(("options", "left"), [([], 1), (["--beams", "2"], 3)])
def test_an_interrupted_run_goes_on_where_it_stopped_unless_the_search_changed(translate, monkeypatch, options, left):
    searched, search = [], Search.__call__

    def stop_at_the_third(self, tasks):
        searched.append(tasks)
        assert list(Path().iterdir()) == [Path("a.txt")]  # so even a kill leaves nothing here
        if len(searched) == 3:
            raise KeyboardInterrupt
        return search(self, tasks)

    monkeypatch.setattr(Search, "__call__", stop_at_the_third)
    monkeypatch.setattr("hf_mhnmt.translation.retries.may_have_drifted", lambda *_: False)
    assert translate("a.txt", "-o", "out", "--batch-size", "1")[0] == 1
    (journal,) = cache_folder("unfinished").iterdir()
    assert journal.stat().st_mode & 0o077 == 0
    journal.write_bytes(journal.read_bytes() + b'\n{"cut short": [["Das')

    assert translate("a.txt", "-o", "out", "--batch-size", "1", *options)[0] == 0
    assert (len(searched) - 3, Path("out").read_text()) == (left, GERMAN)
    assert not journal.exists()


def test_a_killed_writers_scratch_file_goes_and_a_live_ones_stays(tmp_path):
    dead, live = tmp_path / ".out[1].0123abcd.part", tmp_path / ".out[1].4567abcd.part"
    dead.touch(), live.touch()
    os.utime(dead, (time.time() - 3600,) * 2)
    write_file(tmp_path / "out[1]", b"new")
    assert set(tmp_path.iterdir()) == {live, tmp_path / "out[1]"}


@pytest.mark.parametrize("replace", [False, True])
def test_a_folder_is_replaced_where_no_rename_may_land_on_one(tmp_path, monkeypatch, replace):
    def as_on_windows(source, target, rename=os.rename):
        if Path(target).is_dir():
            raise PermissionError(13, "Access is denied")
        rename(source, target)

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, as_on_windows)
    (tmp_path / "model").mkdir()
    if replace:
        (tmp_path / "model/old").touch()
    with new_folder(tmp_path / "model", replace) as scratch:
        (scratch / "new").touch()
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "model", tmp_path / "model/new"]
