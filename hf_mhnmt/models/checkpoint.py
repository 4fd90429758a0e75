"""What a checkpoint holds besides weights: the code that opens it without the package, and its model card."""

import inspect
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers.utils import cached_file

from ..hub.card_text import CARD_FILE, plain_card, with_private_paths_cut, with_tags, without_results
from ..hub.upload import upload_checkpoint
from ..portable.pipeline_base import SentencePipeline

_UPLOAD_OPTIONS = ("repo_id", "token", "private", "revision", "commit_message", "commit_description", "create_pr")
_HUB_OPTIONS = ("cache_dir", "local_files_only", "revision", "subfolder", "token")
# The Auto class of a model that generates, and how that model's name ends, by `is_encoder_decoder`.
_HEADS = {True: ("AutoModelForSeq2SeqLM", "ForConditionalGeneration"), False: ("AutoModelForCausalLM", "ForCausalLM")}


class PortableCheckpoint:
    """A mixin for `PreTrainedModel`.

    Attributes:
        model_card: The text of the card. It is loaded, saved and pushed with the model.
        trained_since_card: Whether the card's results describe other weights, and are left out when it is saved.
    """

    config: Any
    model_card: str | None = None
    trained_since_card = False

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """transformers' `from_pretrained()`, except that a damaged checkpoint is an error."""
        name, wants_report = pretrained_model_name_or_path, kwargs.pop("output_loading_info", False)
        try:
            model, report = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)  # type: ignore[misc]
        except SafetensorError as error:
            raise OSError(f"The weights of {name} are damaged ({error}). Copy or download them again.") from None
        _, head = _HEADS[model.config.is_encoder_decoder]
        saved_whole = {cls.__name__, _family(cls) + head} & set(model.config.architectures or ())
        if saved_whole and (missing := sorted(report["missing_keys"])) and not kwargs.get("ignore_mismatched_sizes"):
            raise OSError(
                f"{name} is damaged: {len(missing)} of its weights are missing, such as {missing[0]}. "
                "If you changed its config on purpose, pass ignore_mismatched_sizes=True."
            )
        model.model_card = name and read_card(name, **{key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs})
        return (model, report) if wants_report else model

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], is_main_process: bool = True, **kwargs: Any
    ) -> None:
        """transformers' `save_pretrained()`, which also writes the model's code and card."""
        folder, push = Path(save_directory), kwargs.pop("push_to_hub", False)
        upload = {key: kwargs.pop(key) for key in _UPLOAD_OPTIONS if key in kwargs}
        ours = next(cls for cls in type(self).__mro__ if cls.__module__.startswith(f"{__package__}."))
        self._describe_code(ours)
        try:
            super().save_pretrained(folder, is_main_process=is_main_process, **kwargs)  # type: ignore[misc]
        finally:
            vars(self.config).pop("custom_pipelines", None)
        if not self.should_save_on_this_rank(is_main_process):  # type: ignore[attr-defined]
            return
        _copy_flat(Path(inspect.getfile(ours)), folder, set())
        if self.model_card or not (folder / CARD_FILE).exists():
            card = with_private_paths_cut(self.model_card or plain_card(self.config))
            (folder / CARD_FILE).write_text(
                without_results(card) if self.trained_since_card else card, encoding="utf-8"
            )
        if push:
            upload_checkpoint(folder, upload.pop("repo_id", folder.name), **upload)

    def push_to_hub(self, repo_id: str, *, max_shard_size: int | str = "50GB", tags: Any = None, **options: Any) -> Any:
        """Upload the model with its code and card. transformers' own method would replace the card."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder, max_shard_size=max_shard_size)
            card = Path(folder, CARD_FILE)
            if not self.model_card and (existing := _published_card(repo_id, options)):
                card.write_text(existing, encoding="utf-8")
            if tags := [*(getattr(self, "model_tags", None) or []), *([tags] if isinstance(tags, str) else tags or [])]:
                card.write_text(with_tags(card.read_text(encoding="utf-8"), tags), encoding="utf-8")
            return upload_checkpoint(Path(folder), repo_id, **options)

    def _describe_code(self, model_class: type) -> None:
        def reference(cls: type, name: str) -> str:
            return f"{cls.__module__.rpartition('.')[2]}.{name}"

        config, family = self.config, _family(model_class)
        auto_class, head = _HEADS[config.is_encoder_decoder]
        config.auto_map = {
            "AutoConfig": reference(type(config), type(config).__name__),
            "AutoModel": reference(model_class, f"{family}Model"),
            auto_class: reference(model_class, family + head),
        }
        if not config.is_encoder_decoder:  # transformers has its own pipeline for text generation
            return
        tasks = ["translation"]
        if config.source_lang and config.target_lang:
            tasks.append(f"translation_{config.source_lang}_to_{config.target_lang}")
        entry = {"impl": reference(SentencePipeline, SentencePipeline.__name__), "pt": [auto_class]}
        config.custom_pipelines = dict.fromkeys(tasks, entry)


def _copy_flat(path: Path, folder: Path, done: set[Path]) -> None:
    """transformers follows only imports of the form `from .name import x`."""
    done.add(path)
    source, pattern = path.read_text(encoding="utf-8"), r"(?m)^( *from )(\.+)((?:\w+\.)*)(\w+)(?= import)"
    for _, dots, packages, name in re.findall(pattern, source):
        if (imported := path.parents[len(dots) - 1].joinpath(*packages.split("."), f"{name}.py")) not in done:
            _copy_flat(imported, folder, done)
    (folder / path.name).write_text(re.sub(pattern, r"\1.\4", source), encoding="utf-8")


def _family(model_class: type) -> str:
    return (
        model_class.__name__.removesuffix("ForConditionalGeneration").removesuffix("ForCausalLM").removesuffix("Model")
    )


def read_card(name: str | os.PathLike[str], **hub_options: Any) -> str | None:
    """The card of a folder or a Hub repository, if it has one that can be had."""
    try:
        return Path(cached_file(name, CARD_FILE, **hub_options)).read_text(encoding="utf-8")
    except (OSError, ValueError, TypeError):
        return None


def _published_card(repo_id: str, options: dict[str, Any]) -> str | None:
    """A branch that does not exist yet will start from main."""
    token, revision = options.get("token"), options.get("revision")
    return (revision and read_card(repo_id, token=token, revision=revision)) or read_card(repo_id, token=token)
