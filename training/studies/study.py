"""A study: runs that are trained from one recipe, or named as models, and the test sets that all are scored on."""

import json
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

HERE = Path(__file__).parent


class Run(BaseModel):
    """With neither `train` (the recipe's overrides) nor `model`, it is the default model of the language pair."""

    model_config = ConfigDict(extra="forbid")

    train: list[str] | None = None
    model: str | None = None
    options: list[str] = []
    joined: dict[str, Any] | None = None
    tests: list[str] | None = None  # all by default


class Study(BaseModel):
    """`options` go to `mhnmt evaluate`. Each run is tested against the first."""

    model_config = ConfigDict(extra="forbid")

    name: str
    target_lang: str
    recipe: str | None = None
    options: list[str] = []
    tests: dict[str, str]
    runs: dict[str, Run]

    def results_file(self, run: str) -> Path:
        return HERE / "results" / self.name / f"{run}.json"

    def results(self, run: str) -> dict[str, Any]:
        path = self.results_file(run)
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {"tests": {}}


def load_study(path: Path) -> Study:
    return Study(name=path.stem, **yaml.safe_load(path.read_text(encoding="utf-8")))
