"""Train and score those runs of a study that have no results yet, then print its tables and draw its plots.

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
from plots import write_plots
from safetensors import safe_open
from stock_marian import train_stock_marian
from study import Measure, Study, load_study
from tables import tables
from tokenised import tokenised_scores

from hf_mhnmt import TranslationPipeline, cli
from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.training.output_folder import is_finished
from hf_mhnmt.training.recipe_file import load_recipe


def mhnmt(*arguments: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        if status := cli.main(list(arguments)):
            sys.exit(status)
    return output.getvalue()


def run_folder(study: Study, name: str) -> Path:
    return Path("runs", study.name, name)


def train(study: Study, name: str) -> Path:
    """The folder of the run's model, which is trained unless it is there."""
    run, folder = study.runs[name], run_folder(study, name)
    assert study.recipe is not None and run.train is not None
    if (folder / "model/trainer_state.json").exists() and (run.stock_marian or is_finished(folder / "model")):
        return folder / "model"
    overrides = [*run.train, f"output_dir={folder / 'model'}"]
    if run.starts_from:
        overrides.append(f"model.backbone={train(study, run.starts_from)}")
    if run.joined:
        recipe, sections = load_recipe(Path(study.recipe), overrides), []
        for number, section in enumerate(recipe.data.train):
            corpus = Corpus(section.path, *recipe.direction(section))
            path = Joining(**run.joined).write(corpus, folder / f"train-{number}.jsonl")
            sections.append(section.model_dump(exclude_defaults=True) | {"path": str(path.resolve())})
        overrides.append(f"data.train={json.dumps(sections)}")
    if run.stock_marian:
        train_stock_marian(load_recipe(Path(study.recipe), overrides))
    else:
        mhnmt("train", study.recipe, *overrides)
    return folder / "model"


def training_record(model: Path) -> dict[str, Any]:
    """A run's size, time and curves."""
    with safe_open(model / "model.safetensors", "pt") as file:
        sizes = {name: file.get_tensor(name).numel() for name in file.keys()}  # noqa: SIM118
    *log, end = json.loads((model / "trainer_state.json").read_text())["log_history"]
    return {
        "weights": sum(sizes.values()),
        "added_weights": sum(size for name, size in sizes.items() if ".context." in name or ".adapter." in name),
        "steps": end["step"],
        "seconds": round(end["train_runtime"]),
        "curve": [[entry["step"], round(entry["loss"], 4)] for entry in log if "loss" in entry],
        "validation_curve": [[entry["step"], round(entry["eval_loss"], 4)] for entry in log if "eval_loss" in entry],
    }


def score(study: Study, name: str, model: str | None, measure: Measure) -> dict[str, Any]:
    run, folder, data = study.runs[name], run_folder(study, name), os.path.expandvars(measure.path)
    options = [*study.language_options(), *([f"--model={model}"] if model else [])]
    if measure.kind == "gates":
        return json.loads(mhnmt("inspect", data, "--json", *options))["models"][model]
    options += [*study.options, *run.options]
    if measure.kind == "tokenised":
        pairs = [pair for document in Corpus(data, "en", study.target_lang).documents() for pair in document]
        write_file(folder / "source.txt", "".join(f"{pair.source}\n" for pair in pairs).encode())
        mhnmt("translate", str(folder / "source.txt"), "--lines", f"--output={folder / 'translation.txt'}", *options)
        translations = (folder / "translation.txt").read_text(encoding="utf-8").splitlines()
        return tokenised_scores(translations, [pair.target for pair in pairs], study.target_lang)
    if run.joined:
        joining, corpus = Joining(**run.joined), Corpus(data, "en", study.target_lang)
        add_model_options(parser := argparse.ArgumentParser())
        arguments = parser.parse_args(options)
        translator = open_translator(arguments)
        pipe = TranslationPipeline(translator.model, translator.tokenizer, precision=arguments.precision)
        pipe.options = options_of(arguments)
        if not corpus.is_contrastive():
            return joining.translation_scores(corpus, pipe)
        data = str(joining.write(corpus, folder / "test.jsonl", pipe))
    return json.loads(mhnmt("evaluate", data, "--per-sentence", *options))


def complete(study: Study, name: str, again: bool) -> None:
    run = study.runs[name]
    results, model = {"tests": {}} if again else study.results(name), run.model
    missing = [test for test in run.tests or study.tests if test not in results["tests"]]
    run_folder(study, name).mkdir(parents=True, exist_ok=True)
    if missing and run.train is not None:
        model = str(train(study, name))
        results["training"] = training_record(Path(model))
    for test in missing:
        results["tests"][test] = score(study, name, model, study.tests[test])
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
    write_plots(study)
    print(*tables(study), sep="\n\n")


if __name__ == "__main__":
    main()
