"""Upload a model folder."""

from pathlib import Path

from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalTokenNotFoundError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx

from ..errors import InputError
from ..language_modeling.command import is_language_model
from ..language_modeling.loading import load_language_model
from ..loading import load_pretrained
from ..models.checkpoint import upload_checkpoint


def push_folder(folder: Path, repo_id: str, private: bool | None = None) -> str:
    """Check that the model loads, upload it with its card, and return the commit's address."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    (load_language_model if is_language_model(str(folder)) else load_pretrained)(str(folder))
    try:
        return upload_checkpoint(folder, repo_id, private=private).commit_url
    except HFValidationError as error:
        raise InputError(f"{repo_id!r} is not a repository name: {error}") from None
    except (HfHubHTTPError, LocalTokenNotFoundError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"The Hub refused {repo_id}. Log in with `hf auth login`, and check the name. ({cause})"
        ) from None
    except (httpx.TransportError, OfflineModeIsEnabled) as error:
        raise ConnectionError(f"Cannot reach the Hub, so {repo_id} was not pushed: {error}") from None
