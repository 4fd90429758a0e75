"""Send a model folder to the Hub, without the local paths that its files may hold."""

import json
import re
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi
from safetensors import safe_open
from safetensors.torch import load_file, save

from ..bundled.context_weights import CONTEXT_HEADER_KEY
from ..local_paths import file_name, without_paths
from ..models.checkpoint import CARD_FILE
from .card_text import header_of, with_accepted_header, with_private_paths_cut

CONTEXT_FILE = "context.safetensors"
_NEVER_SENT = re.compile(r"\..*|recipe\.yaml|training_args\.bin")
_FOR_RESUMING = re.compile(r"trainer_state\.json|(optimizer|scheduler|scaler|rng_state).*\.(pth?|bin)|memory-\d+\..*")


def prepare_repository(repo_id: str, token: Any, private: bool | None, revision: str | None) -> str:
    """Create the repository and the branch if need be, and return the repository's full name."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    return repo_id


def upload_checkpoint(
    folder: Path,
    repo_id: str,
    token: Any = None,
    private: bool | None = None,
    resumable_in: str | None = None,
    **options: Any,
) -> Any:
    """Upload the model at the top of `folder` in one commit.

    The state of its training stays behind, unless `resumable_in` names a folder of the repository that is to have both.
    """
    paths = [path for path in sorted(folder.iterdir()) if path.is_file() and not _NEVER_SENT.fullmatch(path.name)]
    if resumable_in:
        files = {f"{resumable_in}/{path.name}": _public_content(path) for path in paths}
    else:
        files = {path.name: _public_content(path) for path in paths if not _FOR_RESUMING.fullmatch(path.name)}
    repo_id = prepare_repository(repo_id, token, private, options.get("revision"))
    options["commit_message"] = options.get("commit_message") or "Upload the model"

    def commit() -> Any:
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        return HfApi(token=token).create_commit(repo_id, additions, **options)

    try:
        return commit()
    except ValueError as error:
        # Only the Hub knows all that it accepts, so a header is left as written until it is rejected.
        if CARD_FILE not in str(error) or not isinstance(card := files.get(CARD_FILE), bytes):
            raise
    files[CARD_FILE] = with_accepted_header(card.decode()).encode()
    return commit()


def _public_content(path: Path) -> Path | bytes:
    if path.name == CARD_FILE:
        return with_private_paths_cut(path.read_text(encoding="utf-8-sig")).encode()
    if path.name.endswith("config.json"):
        settings = json.loads(path.read_bytes())
        public = without_paths(settings)
        return path if public == settings else json.dumps(public, indent=2).encode()
    return _public_context_weights(path) if path.name == CONTEXT_FILE else path


def _public_context_weights(path: Path) -> Path | bytes:
    """A header with no checksum names its backbone as the recipe did. Only the card tells `jo/t5` from a path."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    header, card = json.loads(metadata.get(CONTEXT_HEADER_KEY, "{}")), path.with_name(CARD_FILE)
    base_model = header_of(card.read_text(encoding="utf-8-sig")).get("base_model") if card.exists() else None
    if "backbone_checksum" in header or header.get("backbone") in (None, base_model):
        return path
    header["backbone"] = f"./{file_name(header['backbone'])}"
    return save(load_file(path), metadata | {CONTEXT_HEADER_KEY: json.dumps(header, sort_keys=True)})
