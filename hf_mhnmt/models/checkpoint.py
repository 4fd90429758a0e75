"""What a checkpoint's own code knows of its folder: whether it is whole, and its model card."""

import os
import re
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard
from safetensors import SafetensorError
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import cached_file

CARD_FILE = "README.md"
STALE = "The model was trained further after this card was written, so its results were removed."
_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")
# The Auto class of a model that generates, and how that model's name ends, by `is_encoder_decoder`.
HEADS = {True: ("AutoModelForSeq2SeqLM", "ForConditionalGeneration"), False: ("AutoModelForCausalLM", "ForCausalLM")}


class PortableCheckpoint:
    """A mixin for `PreTrainedModel`. Where the package is installed, `hub/saving.py` does its saving and pushing.

    Attributes:
        model_card: The text of the card. It is loaded, saved and pushed with the model.
        card_facts: What the card was last made from by `renew_card`, which replaces only the `replaceable_card`.
        replaceable_card: The text that was loaded or renewed, as opposed to one that a recipe or a user gave.
        trained_since_card: Whether the card's results describe other weights, and are left out when it is saved.
    """

    config: Any
    training: bool
    model_card: str | None = None
    replaceable_card: str | None = None
    card_facts: dict[str, Any] | None = None
    trained_since_card = False

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """transformers' `from_pretrained()`, except that a damaged checkpoint is an error."""
        name, wants_report = pretrained_model_name_or_path, kwargs.pop("output_loading_info", False)
        try:
            model, report = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)  # type: ignore[misc]
        except SafetensorError as error:
            raise OSError(f"The weights of {name} are damaged ({error}). Copy or download them again.") from None
        _, head = HEADS[model.config.is_encoder_decoder]
        saved_whole = {cls.__name__, family_of(cls) + head} & set(model.config.architectures or ())
        if saved_whole and (missing := sorted(report["missing_keys"])) and not kwargs.get("ignore_mismatched_sizes"):
            raise OSError(
                f"{name} is damaged: {len(missing)} of its weights are missing, such as {missing[0]}. "
                "If you changed its config on purpose, pass ignore_mismatched_sizes=True."
            )
        model.model_card = name and read_card(name, **{key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs})
        model.replaceable_card = model.model_card
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: Any, is_main_process: bool = True, **kwargs: Any) -> None:
        """transformers' `save_pretrained()`, with this code and the card that the model was loaded with."""
        super().save_pretrained(save_directory, is_main_process=is_main_process, **kwargs)  # type: ignore[misc]
        if self.should_save_on_this_rank(is_main_process):  # type: ignore[attr-defined]
            custom_object_save(self, save_directory)
            if self.model_card:
                self.save_card(self.model_card, Path(save_directory))

    def save_card(self, text: str, folder: Path) -> None:
        if self.trained_since_card:
            card = ModelCard(text, ignore_metadata_errors=True)
            card.data["eval_results"] = card.data["model_name"] = None
            card.text = re.sub(r"(?ms)^## Results\n.*?(?=^## |\Z)", f"## Results\n\n{STALE}\n\n", card.text)
            text = card.content
        (folder / CARD_FILE).write_text(text, encoding="utf-8")


def family_of(model_class: type) -> str:
    return re.sub("(ForConditionalGeneration|ForCausalLM|Model)$", "", model_class.__name__)


def read_card(name: str | os.PathLike[str], **hub_options: Any) -> str | None:
    """The card of a folder or a Hub repository, if it has one that can be had."""
    try:
        return Path(cached_file(name, CARD_FILE, **hub_options)).read_text(encoding="utf-8")
    except (OSError, ValueError, TypeError):
        return None
