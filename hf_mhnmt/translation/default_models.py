"""The model for a language pair when the user names none."""

import logging

from transformers import AutoConfig

from ..bundled import bundled_model, bundled_pairs
from ..errors import InputError
from ..languages import base_language

logger = logging.getLogger(__name__)

T5_SMALL = "google-t5/t5-small"
T5_PAIRS = ("en-de", "en-fr", "en-ro")


def default_model(src_lang: str | None, tgt_lang: str | None) -> str:
    """The bundled model, else the pair's OPUS-MT model, else t5-small if it knows the pair."""
    source, target = base_language(src_lang or "en"), base_language(tgt_lang or "de")
    if source == target:
        raise InputError(f"The source and target languages are both {source}.")
    pair = f"{source}-{target}"
    if pair in bundled_pairs():
        return bundled_model(pair)
    # OPUS-MT keeps some two-letter codes that the standard has replaced, such as tl.
    named = (
        asked.lower() if asked and len(asked) == 2 else base for asked, base in ((src_lang, source), (tgt_lang, target))
    )
    candidates = [f"Helsinki-NLP/opus-mt-{'-'.join(named)}", *[T5_SMALL] * (pair in T5_PAIRS)]
    for name in filter(_is_available, candidates):
        logger.warning(f"There is no bundled model for {pair}. Using {name}, sentence by sentence, without context.")
        return name
    raise InputError(
        f"There is no bundled model for {pair}, and {' and '.join(candidates)} could not be had from the cache or "
        "from huggingface.co. Check the connection, or name a model for this pair with --model (in Python, model=)."
    )


def _is_available(name: str) -> bool:
    try:
        AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError):
        return False
    return True
