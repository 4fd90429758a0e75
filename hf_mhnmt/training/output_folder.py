"""A run's folder: whether it may be used, and how the final model gets there."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..atomic import require_empty, write_file
from ..errors import InputError
from ..hub.card import public_recipe
from .arguments import CHECKPOINTS
from .recipe import RECORD_HEADER, Recipe
from .weights import finished_checkpoints

RECIPE_FILE = "recipe.yaml"
SENTENCE_MODEL = "sentence_model"


def is_finished(folder: Path) -> bool:
    return (folder / "config.json").exists()


def check_folder(recipe: Recipe) -> bool:
    """Whether the run continues one that was stopped. Refuses a folder that holds anything else, unless asked."""
    folder = recipe.output_dir
    if not _holds_a_run(folder):
        require_empty(folder)
        return False
    if recipe.overwrite or not _has_progress(folder):
        return False
    if is_finished(folder):
        raise InputError(
            f"{folder} is not an empty folder: it holds a finished model. To replace it, add overwrite=true."
        )
    stored = (folder / RECIPE_FILE).read_text(encoding="utf-8")
    if not recipe.resume and stored not in (_record(recipe), recipe.to_yaml()):  # a record may have whole paths
        raise InputError(f"{folder} holds a stopped run of another recipe. Add resume=true or overwrite=true.")
    return True


def start_folder(recipe: Recipe, resumes: bool) -> None:
    folder = recipe.output_dir
    if not resumes and _holds_a_run(folder):
        for stale in (CHECKPOINTS, SENTENCE_MODEL):
            shutil.rmtree(folder / stale, ignore_errors=True)
        for stale in ("config.json", "context.safetensors"):
            (folder / stale).unlink(missing_ok=True)
    write_file(folder / RECIPE_FILE, _record(recipe).encode())


def _record(recipe: Recipe) -> str:
    """The folder may be shared, so paths are cut to their last parts. The checksum still tells two recipes apart."""
    whole = recipe.to_yaml()
    checksum = hashlib.sha256(whole.encode()).hexdigest()[:12]
    return f"{RECORD_HEADER}# Paths are cut to their last parts. Checksum: {checksum}\n{public_recipe(whole)}"


@contextmanager
def final_files(folder: Path) -> Iterator[Path]:
    """Gives a scratch folder whose files move into `folder` if the block succeeds."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        yield Path(scratch)
        # Nothing loads without the config, so moving it last makes the model whole or absent.
        for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)
    if not finished_checkpoints(folder / CHECKPOINTS):
        shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)


def _holds_a_run(folder: Path) -> bool:
    """A recipe that the user keeps in the folder is not the record of a run."""
    record = folder / RECIPE_FILE
    return record.is_file() and record.read_bytes().startswith(RECORD_HEADER.encode())


def _has_progress(folder: Path) -> bool:
    return (
        is_finished(folder)
        or bool(finished_checkpoints(folder / CHECKPOINTS))
        or ((folder / SENTENCE_MODEL).is_dir() and _has_progress(folder / SENTENCE_MODEL))
    )
