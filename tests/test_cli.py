"""`mhnmt translate` and `mhnmt convert`, as a user meets them."""

import io
import os
import shutil

import pytest

from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli import main

ENGLISH = "I bought a lamp. The roof is green.\n\nThe window is open.\n"
GERMAN = "Ich habe eine Lampe gekauft. Das Dach ist grün.\n\nDas Fenster ist offen.\n"


@pytest.fixture
def translate(smoke_transformer, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(ENGLISH)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main(["translate", "--to", "de", "--model", str(smoke_transformer), *arguments])
        return status, *capsys.readouterr()

    return run


def test_a_file_goes_to_standard_output_and_progress_to_standard_error(translate):
    status, out, err = translate("a.txt")
    assert (status, out) == (0, GERMAN)
    assert "translating: 100%" in err


def test_standard_input(translate):
    assert translate("-", stdin=ENGLISH.encode())[:2] == translate(stdin=ENGLISH.encode())[:2] == (0, GERMAN)
    assert translate("-") == (0, "", "")


def test_lines_keeps_every_line(translate):
    lines = "I bought\u2028a lamp.\r\n\r\n  \n17\nThe roof is green"
    status, out, _ = translate("-", "--lines", stdin=lines.encode())
    assert status == 0
    assert out.split("\n")[:-1] == ["Ich habe eine Lampe gekauft.\r", "\r", "  ", "17"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_output_file_keeps_the_byte_order_mark_and_line_ends(translate, tmp_path, encoding):
    (tmp_path / "b.txt").write_bytes(ENGLISH.replace("\n", "\r\n").encode(encoding))
    assert translate("b.txt", "-o", "new/b.de.txt")[:2] == (0, "")
    assert (tmp_path / "new/b.de.txt").read_bytes() == GERMAN.replace("\n", "\r\n").encode(encoding)


def test_several_files_go_to_a_folder(translate, tmp_path):
    (tmp_path / "empty.txt").touch()
    assert translate("a.txt", "empty.txt", "-o", "out")[0] == 0
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {"a.txt": GERMAN, "empty.txt": ""}


def test_a_warning_names_the_line_and_fails_a_strict_run(translate, smoke_transformer, tmp_path):
    mute = shutil.copytree(smoke_transformer, tmp_path / "mute")
    (mute / "generation_config.json").write_text(
        '{"decoder_start_token_id": 0, "eos_token_id": 1, "forced_bos_token_id": 1}'
    )
    for options, expected in (([], 0), (["--strict"], 1), (["--strict", "--lines"], 1)):
        status, out, err = translate("a.txt", "--model", "mute", "--beams", "1", *options)
        assert (status, out) == (expected, ENGLISH)
        assert "a.txt, line 3: the model gave no translation" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "Cannot read missing.txt"),
        (["."], "Cannot read ."),
        (["a.txt", "-o", "a.txt"], "would be overwritten"),
        (["a.txt", "-o", "a.txt/b.txt"], "is not a folder"),
        (["a.txt", "--to", "fr"], "target language is de, not fr"),
        (["a.txt", "--model", "."], "has no config.json"),
        (["a.txt", "--model", "./no/such/folder"], "Cannot get the model"),
        (["a.txt", "--device", "abacus"], "Cannot use the device"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(translate, tmp_path, arguments, message):
    status, out, err = translate(*arguments)
    assert (status, out) == (2, "")
    assert message in err and err.count("\n") == 1
    assert (tmp_path / "a.txt").read_text() == ENGLISH


def test_a_damaged_checkpoint_gets_a_clear_message(translate, smoke_transformer, tmp_path):
    weights = shutil.copytree(smoke_transformer, tmp_path / "damaged") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    status, _, err = translate("a.txt", "--model", "damaged")
    assert status == 2 and "Cannot load damaged" in err


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.txt").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_file(tmp_path / "out.txt", b"new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.txt": "old"}


def test_convert_does_not_overwrite(smoke_transformer, tmp_path, capsys):
    (tmp_path / "notes.txt").touch()
    assert main(["convert", str(smoke_transformer), "-o", str(tmp_path)]) == 2
    assert "not an empty folder" in capsys.readouterr().err
