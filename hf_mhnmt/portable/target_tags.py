"""The tags before a source sentence that name its target language: Marian's `>>fra<<` and MADLAD's `<2fr>`."""

import re
from collections.abc import Callable
from typing import Any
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


def by_leading_tag(pipe: Any, translate: Callable[..., Any], documents: list[list[str]], **options: Any) -> Any:
    """`translate(documents, **options)`, where a tag that starts a segment names the target from there on."""
    if not (is_marian(pipe.tokenizer) or target_tags(pipe.model.config, pipe.tokenizer)):
        return translate(documents, **options)
    tagged = list(map(_with_codes, documents))
    translated = {}
    for code in dict.fromkeys(code for document in tagged for code, _ in document):
        # The other segments are left blank, so that warnings count documents and segments as the caller does.
        texts = [[text if own == code else "" for own, text in document] for document in tagged]
        asked = options.get("tgt_lang")
        target = asked if code and asked and pipe.codec_class.find_language(asked, [code]) else code
        direction = {"tgt_lang": target, "prefix": f">>{code}<<"} if code else {}
        translated[code] = translate(texts, **options | direction)
    return [[translated[code][d][s] for s, (code, _) in enumerate(document)] for d, document in enumerate(tagged)]


def _with_codes(document: list[str]) -> list[tuple[str | None, str]]:
    segments, current = [], None
    for code, text in map(split_tag, document):
        current = code or current
        segments.append((current, text))
    return segments
