"""A tokenizer's unknown token, seen as a character."""

from collections.abc import Callable, Sequence

from transformers import PreTrainedTokenizerBase

from ..prose.spelling import UNKNOWN

Encode = Callable[[Sequence[str]], list[list[int]]]
ADDED_LETTERS = "added_letters"  # the key in tokenizer_config.json


def unknown_id(tokenizer: PreTrainedTokenizerBase) -> int | None:
    """None also for a byte-level tokenizer that gives the name to one of its other special tokens."""
    others = (tokenizer.eos_token_id, tokenizer.pad_token_id, tokenizer.bos_token_id)
    return None if tokenizer.unk_token_id in others else tokenizer.unk_token_id


def marked_tokens(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> list[str | None]:
    """U+FFFD for the unknown token, and None for the other special ones."""
    unknown, special = unknown_id(tokenizer), set(tokenizer.all_special_ids)
    tokens = zip(ids, tokenizer.convert_ids_to_tokens(list(ids)), strict=True)
    return [UNKNOWN if id_ == unknown else None if id_ in special else token for id_, token in tokens]


def marked_text(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> str:
    """The text without special tokens, but with U+FFFD for each unknown one."""
    # decode() can only drop the token or, in some families, set its name between spaces.
    return tokenizer.convert_tokens_to_string(list(filter(None, marked_tokens(tokenizer, ids))))


def lacking(tokenizer: PreTrainedTokenizerBase, encode: Encode, runs: Sequence[str]) -> list[str]:
    """The runs of characters that become one unknown token inside a word, and leave the rest of it whole."""
    unknown = unknown_id(tokenizer)
    encoded = zip(runs, encode([f"a{run}a" for run in runs]), strict=True)
    return [run for run, ids in encoded if unknown in ids and f"a{UNKNOWN}a" in marked_text(tokenizer, ids)]


def added_letters(tokenizer: PreTrainedTokenizerBase) -> str:
    """The characters that the tokenizer lacked until a training run added them."""
    return tokenizer.init_kwargs.get(ADDED_LETTERS, "")
