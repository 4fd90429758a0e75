"""What keeps the command's start short and its memory small."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from hf_mhnmt.backbones.pages import release
from hf_mhnmt.bundled import checksums
from hf_mhnmt.decoding import heap
from hf_mhnmt.decoding.projections import Projection, merged_product

linux = pytest.mark.skipif(sys.platform != "linux", reason="pages are released on Linux only")

ANSWER = """
import sys
from hf_mhnmt.cli import main
try:
    status = main(sys.argv[1:])
except SystemExit as exit:
    status = exit.code
print(status, sorted({"torch", "transformers"} & sys.modules.keys()))
"""


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--help", 0, "--glossary"),
        ("missing.txt --to de", 2, "missing.txt"),
        ("french.txt --to de", 2, "is in French"),
        ("english.txt --to de --glossary missing.csv", 2, "missing.csv"),
        ("english.txt --to de -o french.txt", 2, "--overwrite"),
        ("english.txt --to en", 2, "both en"),
        ("english.txt --to de --model bundled:en-xx", 2, "no bundled model"),
        ("english.txt --to de --memory lost.tmx", 2, "lost.tmx: there is no such file"),
    ],
)
def test_help_and_refusals_need_no_torch(arguments, status, message, tmp_path):
    (tmp_path / "english.txt").write_text("The garden is small.\n")
    (tmp_path / "french.txt").write_text(
        "Le jardin est petit, mais nous y passons toutes nos soirées en famille.\n" * 3
    )
    command = [sys.executable, "-c", ANSWER, "translate", *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith(f"{status} []\n") and message in done.stdout + done.stderr


def resident_bytes(path):
    sizes = re.findall(rf"{re.escape(str(path))}\n(?:.*\n)*?Rss: +(\d+)", Path("/proc/self/smaps").read_text())
    assert sizes
    return 1024 * sum(map(int, sizes))


@pytest.fixture
def stored(tmp_path):
    weight, path = torch.randn(1024, 1024), tmp_path / "model.safetensors"
    save_file({"weight": weight}, path)
    return weight, path


@linux
def test_a_packed_weight_leaves_memory_and_can_still_be_read(stored):
    weight, path = stored
    linear = torch.nn.Linear(1024, 1024, bias=False).requires_grad_(False)
    linear.load_state_dict(load_file(path), assign=True)
    assert torch.equal(linear.weight, weight) and resident_bytes(path) >= weight.nbytes
    merged_product([Projection(linear)], int8=True)
    assert resident_bytes(path) < weight.nbytes / 10
    assert torch.equal(linear.weight, weight)


def test_weights_that_no_file_holds_are_kept(stored):
    weight, path = stored
    changed, expected = load_file(path)["weight"], weight.clone()
    changed.data[500, 7] = expected[500, 7] = 99
    made = changed.clone()
    release(changed)
    release(made)
    assert torch.equal(changed, expected) and torch.equal(made, expected)


@pytest.fixture
def checked(tmp_path, monkeypatch):
    """A file whose folder has had its full check."""
    monkeypatch.setattr(checksums, "CLOCK_STEP_SECONDS", -1)
    (path := tmp_path / "weights").write_bytes(b"whole")
    checksums.record_checksums(tmp_path)
    assert checksums.is_intact(tmp_path)
    return path


def test_an_unchanged_folder_is_read_again_only_after_a_day(checked, monkeypatch):
    monkeypatch.setattr(checksums, "_checksum", lambda path: -1)
    assert checksums.is_intact(checked.parent)
    monkeypatch.setattr(checksums, "TRUSTED_SECONDS", -1)
    assert not checksums.is_intact(checked.parent)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no date of change")
def test_damage_after_a_check_is_noticed_even_with_the_same_size_and_date(checked):
    before = checked.stat()
    while checked.stat().st_ctime_ns == before.st_ctime_ns:
        checked.write_bytes(b"wrong")
        os.utime(checked, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not checksums.is_intact(checked.parent)


@pytest.mark.skipif(heap._LIBC is None, reason="only glibc is asked")
def test_memory_that_is_freed_between_blocks_in_use_goes_back(monkeypatch):
    monkeypatch.setattr(heap, "_least", 0)
    kept = [bytearray(b"x") * 2**16 for _ in range(2048)]
    del kept[::2]
    before = heap._held_bytes()
    heap.return_freed_memory()
    assert before - heap._held_bytes() > 32 * 2**20
