"""Word, character and byte vocabularies, as tokenizers that need no code of ours. A line end is a token in each."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import TokenizersBackend
from transformers.convert_slow_tokenizer import bytes_to_unicode

from .reading import Text, Unit

LINE_END = "\n"
PAD = "<pad>"
UNKNOWN = {"word": "<unk>", "character": "\N{REPLACEMENT CHARACTER}"}
_LINES_A_BATCH = 2000


class Tokens(NamedTuple):
    """A text as one model reads it."""

    ids: np.ndarray
    unknown: np.ndarray  # true where the id is the unknown token's


def build_tokenizer(unit: Unit, texts: Sequence[Text], max_size: int | None = None) -> TokenizersBackend:
    """The commonest `max_size` tokens of `texts`, the line end and the unknown token among them, and then padding."""
    lines = (line for text in texts if not isinstance(text, bytes) for line in text)
    backend = _bytes() if unit == "byte" else (_words if unit == "word" else _characters)(lines, max_size)
    # The unknown token is not declared special, or decoding would hide it.
    return TokenizersBackend(
        tokenizer_object=backend,
        pad_token=PAD,
        padding_side="left",
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
        model_input_names=["input_ids", "attention_mask"],
    )


def _bytes() -> Tokenizer:
    backend = Tokenizer(models.BPE({symbol: byte for byte, symbol in bytes_to_unicode().items()}, merges=[]))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    backend.decoder = decoders.ByteLevel()
    return backend


def _characters(lines: Iterable[str], max_size: int | None) -> Tokenizer:
    unknown, characters = UNKNOWN["character"], chain.from_iterable(map(_composed, lines))
    backend = Tokenizer(models.BPE(_ranked(characters, unknown, max_size), merges=[], unk_token=unknown))
    backend.normalizer = normalizers.NFC()
    backend.decoder = decoders.Fuse()
    return backend


def _words(lines: Iterable[str], max_size: int | None) -> Tokenizer:
    splitter = pre_tokenizers.Split(Regex(r"\n|\S+"), "removed", invert=True)
    words = (word for line in lines for word, _ in splitter.pre_tokenize_str(_composed(line)))
    backend = Tokenizer(models.WordLevel(_ranked(words, UNKNOWN["word"], max_size), unk_token=UNKNOWN["word"]))
    backend.normalizer = normalizers.NFC()
    backend.pre_tokenizer = splitter
    # Even the first word gets a space, since pipeline() decodes a continuation alone and appends it to the prompt.
    backend.decoder = decoders.Replace(Regex(r"\A(?=\S)"), " ")
    return backend


def _composed(line: str) -> str:
    return unicodedata.normalize("NFC", line)


def _ranked(tokens: Iterable[str], unknown: str, max_size: int | None) -> dict[str, int]:
    ranked = dict.fromkeys([LINE_END, unknown, *(token for token, _ in Counter(tokens).most_common())])
    return {token: number for number, token in enumerate(list(ranked)[:max_size])}


def line_end_id(tokenizer: TokenizersBackend) -> int:
    return tokenizer(LINE_END)["input_ids"][0]


def encode(text: Text, tokenizer: TokenizersBackend, unit: Unit) -> Tokens:
    if isinstance(text, bytes):  # they need not be UTF-8, which the tokenizer would ask for
        return Tokens(np.frombuffer(text, np.uint8), np.zeros(len(text), bool))

    def batches() -> Iterator[np.ndarray]:
        for start in range(0, len(text), _LINES_A_BATCH):
            lines = [line + LINE_END for line in text[start : start + _LINES_A_BATCH]]
            ids = tokenizer(lines, add_special_tokens=False, return_attention_mask=False)["input_ids"]
            yield np.fromiter(chain.from_iterable(ids), np.int32)

    ids = np.concatenate(list(batches()))
    return Tokens(ids, ids == tokenizer.convert_tokens_to_ids(UNKNOWN[unit]))
