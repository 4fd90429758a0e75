"""The model for a language pair when the user names none."""

import logging

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import RemoteEntryNotFoundError, RepositoryNotFoundError

from ..bundled import bundled_model, bundled_pairs
from ..errors import InputError
from ..languages import base_language

logger = logging.getLogger(__name__)

T5_BASE = "google-t5/t5-base"
T5_PAIRS = ("en-de", "en-fr", "en-ro")
MANY_LANGUAGES = "facebook/m2m100_418M"


def direction(src_lang: str | None, tgt_lang: str | None) -> tuple[str, str]:
    """The two languages that a model is chosen for."""
    source, target = base_language(src_lang or "en"), base_language(tgt_lang or "de")
    if source == target:
        raise InputError(f"The source and target languages are both {source}.")
    return source, target


def default_model(src_lang: str | None, tgt_lang: str | None) -> str:
    """The bundled model, else the pair's OPUS-MT model, else t5-base if it knows the pair."""
    source, target = direction(src_lang, tgt_lang)
    pair = f"{source}-{target}"
    if pair in bundled_pairs():
        return bundled_model(pair)
    # OPUS-MT keeps some two-letter codes that the standard has replaced, such as tl.
    named = (
        asked.lower() if asked and len(asked) == 2 else base for asked, base in ((src_lang, source), (tgt_lang, target))
    )
    candidates = [f"Helsinki-NLP/opus-mt-{'-'.join(named)}", *[T5_BASE] * (pair in T5_PAIRS)]
    failure = None
    for name in candidates:
        try:
            if _is_available(name):
                how = " (892 MB)" if name == T5_BASE else ", without context unless you give --guidance"
                logger.warning(f"There is no bundled model for {pair}. Using {name}{how}.")
                return name
        except OSError as error:
            from ..backbones.loading import download_failure

            failure = failure or f"{name} cannot be had: {download_failure(error)}"
    cause = failure or f"huggingface.co has no public model {candidates[0]}."
    raise InputError(
        f"There is no bundled model for {pair}, and {cause} You can name a model for this pair with --model (in "
        f"Python, model=): one for many languages, such as {MANY_LANGUAGES}, or another from "
        "https://huggingface.co/models?pipeline_tag=translation"
    )


def _is_available(name: str) -> bool:
    """False if the Hub says that there is no such model. An `OSError` if it does not say."""
    try:
        hf_hub_download(name, "config.json")
    except (RepositoryNotFoundError, RemoteEntryNotFoundError):
        return False
    return True
