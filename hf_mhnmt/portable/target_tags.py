"""The tags before a source sentence that name its target language: Marian's `>>fra<<` and MADLAD's `<2fr>`."""

import re
from weakref import WeakKeyDictionary

from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from ..layers.config_checks import is_imported_t5

_TAG = re.compile(r"\s*(?:>>([\w-]+)<<|<2([a-z][\w-]+)>) *")
_FOUND: WeakKeyDictionary[PreTrainedTokenizerBase, dict[str, str]] = WeakKeyDictionary()  # vocabularies are large


def is_t5(config: PreTrainedConfig) -> bool:
    """Of the T5 family, or imported from it."""
    return is_imported_t5(config) or hasattr(config, "relative_attention_num_buckets")


def is_marian(tokenizer: PreTrainedTokenizerBase) -> bool:
    return hasattr(tokenizer, "supported_language_codes")


def states_target(config: PreTrainedConfig) -> bool:
    return bool(getattr(config, "target_lang", None) or getattr(config, "target_langs", None))


def split_tag(text: str) -> tuple[str | None, str]:
    """The code in the tag that `text` starts with, if it has one, and the rest."""
    match = _TAG.match(text)
    return (match[1] or match[2], text[match.end() :]) if match else (None, text)


def target_tags(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase) -> dict[str, str]:
    """Each tag of the model by its code. A T5 that has languages of its own was trained without them."""
    if not (is_marian(tokenizer) or (is_t5(config) and not states_target(config))):
        return {}
    if tokenizer not in _FOUND:
        matches = filter(None, map(_TAG.fullmatch, tokenizer.get_vocab()))
        _FOUND[tokenizer] = dict(sorted((match[1] or match[2], match[0]) for match in matches))
    return _FOUND[tokenizer]


def with_tag_codes(document: list[str]) -> list[tuple[str | None, str]]:
    """Each segment without its tag, and the code of the last tag so far."""
    segments, current = [], None
    for code, text in map(split_tag, document):
        current = code or current
        segments.append((current, text))
    return segments
