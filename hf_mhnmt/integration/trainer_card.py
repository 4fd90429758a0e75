"""Keep a model's card true while the stock `Trainer` changes its weights."""

from collections.abc import Sized
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from ..hub.card import DataUse, renew_card
from ..local_paths import file_name, is_local
from ..models.checkpoint import CARD_FILE, PortableCheckpoint

_NOT_SCORES = ("runtime", "per_second", "preparation_time")


def our_model(model: Any) -> Any:
    """`model`, or the one that it wraps as PEFT does. None if that is not one of ours."""
    return next((part for part in model.modules() if isinstance(part, PortableCheckpoint)), None)


class CardKeeper(TrainerCallback):
    """Gives the card the Trainer's data, and the scores of the weights that the model has."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.earlier_data: list[DataUse] = []
        self.data: list[DataUse] = []
        self.results: dict[int, dict[str, dict[str, float]]] = {}  # by step, and then by corpus

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.model = our_model(kwargs["model"])  # `model_init` makes a new one for each run
        dataset = getattr(kwargs["train_dataloader"], "dataset", None)
        self.earlier_data = (self.model.card_facts or {}).get("data") or []
        self.data = [DataUse(_name(dataset) or "Unnamed", len(dataset) if isinstance(dataset, Sized) else None)]
        self.results = {}
        self.renew(name=args.hub_model_id or file_name(str(Path(args.output_dir).resolve())), results={})

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.model.trained_since_card = True  # under label smoothing the model never sees a label

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, Any], **kwargs: Any) -> None:
        prefix = next((key.removesuffix("runtime") for key in metrics if key.endswith("_runtime")), "eval_")
        scores = {
            key.removeprefix(prefix): float(value)
            for key, value in metrics.items()
            if key.startswith(prefix) and not key.endswith(_NOT_SCORES) and isinstance(value, int | float)
        }
        name, label = _name(getattr(kwargs["eval_dataloader"], "dataset", None)), prefix.removesuffix("_")
        if self.data:  # before any training, the scores are the base model's
            results = self.results.setdefault(state.global_step, {})
            results[f"{name} ({label})" if name else label] = scores
            self.renew(results=results)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.load_best_model_at_end and state.best_model_checkpoint:
            self.results[state.global_step] = self.results.get(state.best_global_step, {})
        self.renew(results=self.results.get(state.global_step, {}))

    def renew(self, **facts: Any) -> bool:
        return renew_card(self.model, data=list(dict.fromkeys(self.earlier_data + self.data)), **facts)

    def create_model_card(self, trainer: Any, *args: Any, **fields: Any) -> None:
        """Stands in for the Trainer's method, which `push_to_hub` calls to write a generic card over ours."""
        folder, given = Path(trainer.args.output_dir), {key: value for key, value in fields.items() if value}
        if self.data and not args and self.renew(**self._facts(given)):
            if trainer.is_world_process_zero():
                folder.mkdir(parents=True, exist_ok=True)
                self.model.save_card(self.model.model_card, folder)
        elif any(args) or given.keys() - {"model_name"} or not (folder / CARD_FILE).exists():
            type(trainer).create_model_card(trainer, *args, **fields)

    def _facts(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The Trainer's fields as ours. The model itself knows its task, its languages and where it came from."""
        names, hub_names = (_listed(fields.get(key)) for key in ("dataset", "dataset_tags"))
        if names or hub_names:
            shown = ", ".join(file_name(name) if Path(name).exists() else name for name in names or hub_names)
            hub_name = next((name for name in hub_names if not is_local(name)), None)
            self.data = [DataUse(shown, self.data[0].size, hub_name)]
        facts = {
            "name": fields.get("model_name"),
            "license": fields.get("license"),
            "tags": _listed(fields.get("tags")),
        }
        return {key: value for key, value in facts.items() if value}


def _listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _name(dataset: Any) -> str | None:
    """A data set that was read from files bears only the name of their format."""
    name, builder = (getattr(getattr(dataset, "info", None), key, None) for key in ("dataset_name", "builder_name"))
    return file_name(name) if name and name != builder else None
