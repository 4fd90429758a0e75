"""What a run asks of the task that a recipe sets: translation, or language modelling."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..hub.card import DataUse
from ..local_paths import file_name
from .arguments import RecipeArguments
from .trainer import RecipeTrainer


class Task(ABC):
    """Making one checks the recipe's settings. The run then calls the methods in the order in which they stand here."""

    recipe: Any
    tokenizer: Any
    base_model: str | None = None

    @abstractmethod
    def arguments(self) -> RecipeArguments: ...

    @abstractmethod
    def check_inputs(self, checkpoints: list[Path]) -> None:
        """Try all that the recipe names, before its folder changes. `checkpoints` are those that the run resumes."""

    def stages(self) -> Iterator["Task"]:
        """A task for each model that is still to be trained."""
        yield self

    @abstractmethod
    def initial_model(self) -> Any: ...

    @abstractmethod
    def training_data(self) -> list[DataUse]: ...

    @abstractmethod
    def trainer(self, model: Any, arguments: RecipeArguments) -> RecipeTrainer: ...

    @abstractmethod
    def finish(self, model: Any, arguments: RecipeArguments) -> dict[str, dict[str, Any]]:
        """Make the trained model ready for use, and return its scores by validation data."""

    def save_more(self, model: Any, folder: Path) -> None:  # noqa: B027
        """Write what belongs beside the model and its tokenizer."""

    def summary(self) -> list[str]:
        """The lines that the command ends with."""
        return []


def by_file_name(sections: Iterable[Any]) -> dict[str, Any]:
    """Files of one name are numbered."""
    named: dict[str, Any] = {}
    for number, section in enumerate(sections, 1):
        name = file_name(section.path)
        named[f"{name} ({number})" if name in named else name] = section
    return named
