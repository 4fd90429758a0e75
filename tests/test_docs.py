"""The README and the tutorial are run as they are written, and every link in the manual leads somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from tiny import ROOT

PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
README = ROOT / "README.md"
LINKS = ("link_open", "image")


def blocks(page):
    """The language, file name and text of each fenced block."""
    fences = [token for token in MarkdownIt().parse(page.read_text()) if token.type == "fence"]
    return [(*token.info.partition(" ")[::2], token.content) for token in fences]


def run(command, folder, environment):
    done = subprocess.run(command, cwd=folder, env=environment | PATH, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def shell(line, folder, environment):
    return run(["bash", "-euo", "pipefail", "-c", line], folder, environment)


def test_the_readme(tmp_path):
    for name in ("examples", "training"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for language, _, text in blocks(README):
        if language == "python":  # a comment that follows a print is its output
            expected = re.findall(r"^print\(.*\n# (.*)", text, re.M)
            assert run([sys.executable, "-c", text], tmp_path, os.environ).splitlines() == expected
        elif language == "console":
            examples = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M)
            assert examples
            for command, output in examples:
                assert shell(command, tmp_path, os.environ) == output
        else:
            # Those three are run by the tests below, and by whoever runs these tests.
            for line in text.splitlines():
                if not line.startswith(("make demo", "make test", "pip install .")):
                    shell(line, tmp_path, os.environ)


def test_the_demo_puts_a_sense_a_gender_and_a_pronoun_right_in_each_language():
    in_own_venv = Path(sys.prefix) == ROOT / ".venv" and (ROOT / ".venv/installed").exists()
    output = run(
        ["make", "--old-file=setup", "demo"] if in_own_venv else [sys.executable, "examples/demo.py"], ROOT, os.environ
    )
    before, after = (" ".join(re.findall(f"^{kind} context:(.*)", output, re.M)) for kind in ("without", "with"))
    sense, gender, pronoun = (
        ("Die Strafe", "La peine"),
        ("Die Tänzerin", "La danseuse"),
        ("Er ist", "Elle est très"),
    )
    for right in (*sense, *gender, *pronoun):
        assert re.search(right, after) and not re.search(right, before)


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_translates_outside_the_checkout(way, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site"]
    if way == "wheel":
        run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path], ROOT, os.environ)
        run([*pip, *tmp_path.glob("*.whl")], tmp_path, os.environ)
    elif (ROOT / ".git").exists():
        run([*pip, f"git+{ROOT.as_uri()}"], tmp_path, os.environ)
    else:
        pytest.skip("not a git checkout")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    origin = "from importlib.util import find_spec; print(find_spec('hf_mhnmt').origin)"
    assert str(tmp_path) in run([sys.executable, "-c", origin], tmp_path, environment)
    assert (tmp_path / "site/hf_mhnmt/bundled/en-de.md").read_text().startswith("---")
    assert (tmp_path / "site/hf_mhnmt/training/adaptation/adapt.yaml").is_file()
    (tmp_path / "rows.jsonl").write_text('{"id": "007", "text": "Good morning."}\n')
    model = "bundled:en-de-small"
    if way == "wheel":  # pip builds the same wheel from git
        shutil.copy(ROOT / "examples/corpus/train.en-de.jsonl", tmp_path)
        settings = f"model.backbone={model} target_lang=de data.train=train.en-de.jsonl output_dir=adapted"
        shell(f"site/bin/mhnmt train adapt {settings} training.max_steps=1", tmp_path, environment)
        model = "adapted"
    shell(
        f"site/bin/mhnmt translate rows.jsonl --field text --to de --model {model} -o out.jsonl", tmp_path, environment
    )
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert row == {"id": "007", "text": "Good morning.", "text_de": "Guten Morgen."}


def test_the_tutorial(hub, tmp_path):
    output = ""
    for language, name, text in blocks(ROOT / "docs/tutorial.md"):
        # Only the steps that share the model talk to the stand-in; the others download the real backbone.
        environment = hub.environment(tmp_path / "home") if "your-name" in text else os.environ
        if name:
            (tmp_path / name).write_text(text)
        elif language == "sh":
            output += shell(text, tmp_path, environment)
        else:
            output += run([sys.executable, "-c", text], tmp_path, environment)
    assert "before," in output and "baseline" in output and "translation_text" in output
    assert b"Trained on equipment manuals only." in hub.repositories["your-name/manuals-en-de"]["README.md"]


@pytest.mark.parametrize(
    "page", [README, *ROOT.glob("docs/*.md"), *ROOT.glob("model_cards/*.md")], ids=lambda p: p.name
)
def test_links(page):
    inline = [child for token in MarkdownIt().parse(page.read_text()) for child in token.children or ()]
    addresses = [token.attrs.get("href") or token.attrs["src"] for token in inline if token.type in LINKS]
    for target, _, anchor in (each.partition("#") for each in addresses if not each.startswith("https:")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
