"""Upload a model folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalTokenNotFoundError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx

from ..backbones.loading import is_language_model, load_pretrained
from ..bundled.context_weights import read_header
from ..errors import InputError
from .upload import CONTEXT_FILE, upload_checkpoint


def push_folder(folder: Path, repo_id: str, private: bool | None = None, revision: str | None = None) -> str:
    """Check that the model loads, upload it with its card, and return the commit's address."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    load_pretrained(str(folder), is_language_model(str(folder)))
    if (folder / CONTEXT_FILE).exists():
        read_header(folder / CONTEXT_FILE)
    with hub_errors(repo_id):
        return upload_checkpoint(folder, repo_id, private=private, revision=revision).commit_url


@contextmanager
def hub_errors(repo_id: str) -> Iterator[None]:
    """Turns what can go wrong on the way to the Hub into one message."""
    try:
        yield
    except HFValidationError as error:
        raise InputError(f"{repo_id!r} is not a repository name: {error}") from None
    except (HfHubHTTPError, LocalTokenNotFoundError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"The Hub refused {repo_id}. Log in with `hf auth login`, and check the name. ({cause})"
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{repo_id} was not pushed: the model's README.md is not UTF-8. Save it as UTF-8.") from None
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{repo_id} was not pushed. Correct this, then run `mhnmt push`: {cause}") from None
    except (httpx.TransportError, OfflineModeIsEnabled) as error:
        raise ConnectionError(f"Cannot reach the Hub, so {repo_id} was not pushed: {error}") from None
