"""The code that is written into a checkpoint."""

import ast
import symtable
import sys
from collections import Counter

import pytest
from tiny import ROOT, multihop, transformer
from transformers.dynamic_module_utils import get_imports, get_relative_import_files

from hf_mhnmt.hub.remote_code import JOINED_FOLDERS, write_code
from hf_mhnmt.models.architectures import ARCHITECTURES, LANGUAGE_MODELS

MODELS = ARCHITECTURES | LANGUAGE_MODELS


def code_in(folder):
    return {path.name: path.read_text() for path in folder.glob("*.py")}


def top_level_names(source):
    """(name, origin) pairs. What a module defines has its line as its origin."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, (getattr(node, "module", None), alias.name)
        else:
            symbols = symtable.symtable(ast.unparse(node), "module", "exec").get_symbols()
            yield from ((symbol.get_name(), node.lineno) for symbol in symbols if symbol.is_assigned())


def test_a_plain_transformer_carries_little(tmp_path):
    transformer().save_pretrained(tmp_path)
    code = code_in(tmp_path)
    assert 0 < len(code) <= 14
    for foreign in ("spacy", "GraphBuilder", "ContextReader", "HfApi", "ModelCardData"):
        assert foreign not in "".join(code.values())


@pytest.mark.parametrize("name", MODELS)
def test_written_code_is_whole_and_needs_only_what_transformers_does(name, tmp_path):
    model_class = MODELS[name]
    files = write_code(object.__new__(model_class), tmp_path)
    root = tmp_path / f"{model_class.__module__.rpartition('.')[2]}.py"
    assert {str(root), *get_relative_import_files(root)} == set(map(str, files))
    allowed = {"torch", "transformers", "huggingface_hub", "safetensors", "regex", *sys.stdlib_module_names}
    for path in files:
        assert set(get_imports(path)) <= allowed, path  # which leaves out spaCy, since it is imported under `try`
        if path.stem in JOINED_FOLDERS:
            counts = Counter(name for name, _ in set(top_level_names(path.read_text())))
            assert [name for name, count in counts.items() if count > 1] == [], f"these collide in {path.name}"


def test_no_two_modules_would_be_written_to_one_file():
    names = [path.stem for path in (ROOT / "hf_mhnmt/models").rglob("[!_]*.py")] + [*JOINED_FOLDERS, "spelling_tables"]
    assert len(names) == len(set(names))


def test_a_save_removes_the_code_of_the_one_before_and_not_the_users(tmp_path):
    multihop().save_pretrained(tmp_path / "used")
    (tmp_path / "used/train.py").write_text("mine")
    for name in ("used", "fresh"):
        transformer().save_pretrained(tmp_path / name)
    assert code_in(tmp_path / "used") == code_in(tmp_path / "fresh") | {"train.py": "mine"}
