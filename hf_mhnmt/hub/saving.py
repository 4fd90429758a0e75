"""`save_pretrained` and `push_to_hub` as the installed package gives them: with code, a card and no local paths."""

import tempfile
from pathlib import Path
from typing import Any

from ..models.checkpoint import CARD_FILE, PortableCheckpoint, read_card
from .card_text import plain_card, with_private_paths_cut, with_tags
from .remote_code import describe_code, saved_code, write_code

_UPLOAD_OPTIONS = ("repo_id", "token", "private", "revision", "commit_message", "commit_description", "create_pr")


def equip_models() -> None:
    """Give our models these methods. A checkpoint's own copy of the models has neither this module nor its needs."""
    for method in (save_pretrained, push_to_hub):
        setattr(PortableCheckpoint, method.__name__, method)


def save_pretrained(model: Any, save_directory: Any, is_main_process: bool = True, **kwargs: Any) -> None:
    """transformers' `save_pretrained()`, which also writes the model's code and card."""
    folder, push = Path(save_directory), kwargs.pop("push_to_hub", False)
    upload = {key: kwargs.pop(key) for key in _UPLOAD_OPTIONS if key in kwargs}
    earlier_code = saved_code(folder)
    describe_code(model)
    try:
        super(PortableCheckpoint, model).save_pretrained(folder, is_main_process=is_main_process, **kwargs)
    finally:
        vars(model.config).pop("custom_pipelines", None)
    if not model.should_save_on_this_rank(is_main_process):
        return
    for stale in earlier_code - write_code(model, folder):
        stale.unlink()
    if model.trained_since_card:
        from .card import renew_card  # which registering the models should not wait for

        renew_card(model)
    if model.model_card or not (folder / CARD_FILE).exists():
        model.save_card(with_private_paths_cut(model.model_card or plain_card(model.config)), folder)
    if push:
        _upload(folder, upload.pop("repo_id", folder.name), **upload)


def push_to_hub(
    model: Any, repo_id: str, *, max_shard_size: int | str = "50GB", tags: Any = None, **options: Any
) -> Any:
    """Upload the model with its code and card. transformers' own method would replace the card."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder, max_shard_size=max_shard_size)
        card = Path(folder, CARD_FILE)
        if not model.model_card and (existing := _published_card(repo_id, options)):
            card.write_text(existing, encoding="utf-8")
        if tags := [*(model.model_tags or []), *([tags] if isinstance(tags, str) else tags or [])]:
            card.write_text(with_tags(card.read_text(encoding="utf-8"), tags), encoding="utf-8")
        return _upload(Path(folder), repo_id, **options)


def _published_card(repo_id: str, options: dict[str, Any]) -> str | None:
    """A branch that does not exist yet will start from main."""
    token, revision = options.get("token"), options.get("revision")
    return (revision and read_card(repo_id, token=token, revision=revision)) or read_card(repo_id, token=token)


def _upload(folder: Path, repo_id: str, **options: Any) -> Any:
    from .upload import upload_checkpoint  # it loads the importers, which registering the models should not wait for

    return upload_checkpoint(folder, repo_id, **options)
