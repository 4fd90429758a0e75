"""Train and score those runs of a study that have no results yet, and print its table. It resumes where it stopped.

python training/studies/run.py training/studies/STUDY.yaml [RUN ...] [--again]
"""

import argparse
import contextlib
import io
import json
import os
import sys
from pathlib import Path
from typing import Any

from joined import Joining
from safetensors import safe_open
from study import Run, Study, load_study
from tables import table

from hf_mhnmt import cli
from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli.model_options import add_model_options, open_pipeline
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.training.output_folder import is_finished
from hf_mhnmt.training.recipe_file import load_recipe


def mhnmt(*arguments: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        if status := cli.main(list(arguments)):
            sys.exit(status)
    return output.getvalue()


def train(study: Study, run: Run, folder: Path) -> dict[str, Any]:
    """The run's size, time and curve."""
    assert study.recipe is not None and run.train is not None
    overrides = [*run.train, f"output_dir={folder / 'model'}"]
    if run.joined:
        recipe, sections = load_recipe(Path(study.recipe), overrides), []
        for number, section in enumerate(recipe.data.train):
            corpus = Corpus(section.path, *recipe.direction(section))
            path = Joining(**run.joined).write(corpus, folder / f"train-{number}.jsonl")
            sections.append(section.model_dump(exclude_defaults=True) | {"path": str(path.resolve())})
        overrides.append(f"data.train={json.dumps(sections)}")
    if not is_finished(folder / "model"):
        mhnmt("train", study.recipe, *overrides)
    with safe_open(folder / "model/model.safetensors", "pt") as file:
        sizes = {name: file.get_tensor(name).numel() for name in file.keys()}  # noqa: SIM118
    *log, end = json.loads((folder / "model/trainer_state.json").read_text())["log_history"]
    return {
        "weights": sum(sizes.values()),
        "added_weights": sum(size for name, size in sizes.items() if ".context." in name or ".adapter." in name),
        "steps": end["step"],
        "seconds": round(end["train_runtime"]),
        "curve": [[entry["step"], round(entry["loss"], 4)] for entry in log if "loss" in entry],
    }


def score(study: Study, run: Run, model: str | None, data: str, folder: Path) -> dict[str, Any]:
    options = [f"--to={study.target_lang}", *study.options, *run.options, *([f"--model={model}"] if model else [])]
    if run.joined:
        joining, corpus = Joining(**run.joined), Corpus(data, "en", study.target_lang)
        add_model_options(parser := argparse.ArgumentParser())
        pipe = open_pipeline(parser.parse_args(options))
        if not corpus.is_contrastive():
            return joining.translation_scores(corpus, pipe)
        data = str(joining.write(corpus, folder / "test.jsonl", pipe))
    return json.loads(mhnmt("evaluate", data, "--per-sentence", *options))


def complete(study: Study, name: str, again: bool) -> None:
    run, folder = study.runs[name], Path("runs", study.name, name)
    results, model = {"tests": {}} if again else study.results(name), run.model
    missing = [test for test in run.tests or study.tests if test not in results["tests"]]
    folder.mkdir(parents=True, exist_ok=True)
    if missing and run.train is not None:
        results["training"], model = train(study, run, folder), str(folder / "model")
    for test in missing:
        results["tests"][test] = score(study, run, model, os.path.expandvars(study.tests[test]), folder)
        write_file(study.results_file(name), json.dumps(results, separators=(",", ":")).encode() + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("runs", nargs="*", help="by default, all")
    parser.add_argument("--again", action="store_true", help="replace the results that there are")
    arguments = parser.parse_args()
    study = load_study(arguments.study)
    if unknown := [name for name in arguments.runs if name not in study.runs]:
        parser.error(f"there is no run {unknown[0]!r}. Choose from: {', '.join(study.runs)}")
    for name in arguments.runs or study.runs:
        complete(study, name, arguments.again)
    print(table(study))


if __name__ == "__main__":
    main()
