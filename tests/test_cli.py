"""`mhnmt translate` and `mhnmt convert`, as a user meets them."""

import io
import os
import shutil
import signal
from pathlib import Path

import pytest

from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli import main
from hf_mhnmt.cli import translate as command
from hf_mhnmt.cli.model_options import open_translator
from hf_mhnmt.decoding.decoder import TunedDecoder

ENGLISH = "I bought a lamp. The roof is green.\n\nThe window is open.\n"
GERMAN = "Ich habe eine Lampe gekauft. Das Dach ist grün.\n\nDas Fenster ist offen.\n"


@pytest.fixture
def translate(smoke_transformer, tmp_path, tmp_path_factory, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path_factory.mktemp("cache")))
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


def test_the_extension_or_an_option_chooses_the_format(translate, tmp_path):
    page = "<p>The roof is green.</p><script>The roof is green.</script>"
    (tmp_path / "page.HTML").write_text(page)
    expected = (0, page.replace("The roof is green", "Das Dach ist grün", 1))
    assert translate("page.HTML")[:2] == translate("--format", "html", stdin=page.encode())[:2] == expected


def test_a_bad_file_does_not_stop_a_folder(translate, tmp_path, monkeypatch):
    for name, content in {
        "bad.txt": b"\x89PNG\0\0\0\r",
        "deep/c.md": b"# The roof is green.",
        "d.png": b"",
        ".e.txt": b"",
    }.items():
        write_file(tmp_path / name, content)
    loads = []
    monkeypatch.setattr(command, "open_translator", lambda arguments: loads.append(1) or open_translator(arguments))
    for _ in range(2):  # the second run does not translate the first one's output
        status, _, err = translate(".", "-o", "de")
        assert status == 2 and "bad.txt: this is not a text file" in err and "1 of 3 files were not" in err
    written = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.glob("de/**/*.*")}
    assert written == {"de/a.txt": GERMAN, "de/deep/c.md": "# Das Dach ist grün."}
    assert len(loads) == 2


def test_a_file_past_the_limit_is_refused_unread(translate, tmp_path):
    with (tmp_path / "big.md").open("wb") as file:
        file.truncate(10**7 + 1)
    status, _, err = translate("big.md")
    assert status == 2 and "big.md is larger than the limit of 10 MB" in err
    assert "limit of 10 MB" in translate("--format", "markdown", stdin=b"a" * (10**7 + 1))[2]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_the_old_output_and_nothing_else(translate, tmp_path, monkeypatch, stop):
    (tmp_path / "out.txt").write_text("old")
    monkeypatch.setattr(TunedDecoder, "_search", lambda *_: signal.raise_signal(stop))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        status, _, err = translate("a.txt", "-o", "out.txt", "--overwrite")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert status == 1 and "interrupted" in err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": ENGLISH, "out.txt": "old"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_names_the_file(translate):
    status, _, err = translate("a.txt", "-o", "/dev/full")
    assert status == 1 and "Cannot write /dev/full: No space left" in err


def test_a_glossary_and_a_report(translate, tmp_path):
    (tmp_path / "terms.csv").write_text("The window is open,Es zieht\n")
    status, out, _ = translate("a.txt", "--glossary", "terms.csv", "--report", "page.html")
    assert (status, out) == (0, GERMAN.replace("Das Fenster ist offen", "Es zieht"))
    assert "Dach" in (tmp_path / "page.html").read_text()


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
        (["."], "is a folder. Give -o"),
        (["a.txt", "--report", "a.txt"], "would be overwritten"),
        (["a.txt", "--glossary", "terms.csv"], "Cannot read terms.csv"),
        (["a.txt", "--format", "po"], "a.txt, line 1: this is not a line of a gettext catalogue"),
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


def test_a_link_from_another_file_still_finds_its_heading(translate, tmp_path):
    write_file(tmp_path / "site/index.md", b"[The window is open.](house.md#the-roof-is-green)\n")
    write_file(tmp_path / "site/house.md", b"# The roof is green.\n")
    assert translate("site", "-o", "de")[0] == 0
    assert (tmp_path / "de/house.md").read_text() == '# <a id="the-roof-is-green"></a>Das Dach ist grün.\n'


def test_a_glossary_is_read_in_the_models_own_source_language(translate, smoke_transformer, tmp_path):
    config = shutil.copytree(smoke_transformer, tmp_path / "from_french") / "config.json"
    config.write_text(config.read_text().replace('"source_lang": "en"', '"source_lang": "fr"'))
    (tmp_path / "terms.csv").write_text("en,fr,de\nThe roof is green,The window is open,Es zieht\n")
    status, out, _ = translate("a.txt", "--model", "from_french", "--glossary", "terms.csv", "--any-language")
    assert (status, out) == (0, GERMAN.replace("Das Fenster ist offen", "Es zieht"))
