"""The words of a sentence as the user sees it, and the model's tokens that belong to each."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ...portable.unknown_token import marked_tokens

_UNSPACED = "\u3001-\u30ff\u3400-\u9fff"  # kana and Han, where a character counts as a word
_ALONE = _UNSPACED + re.escape(".,;:!?…\"“”„«»()[]'‘’")  # at a word's edge
WORD = re.compile(rf"[{_ALONE}]|\S(?:[^\s{_UNSPACED}]*[^\s{_ALONE}])?")


def changed_words(draft: str, final: str) -> tuple[set[int], set[int]]:
    """The positions of the words that left the draft, and of those that entered the final translation."""
    left, entered = set[int](), set[int]()
    if draft != final:
        for change, a, b, c, d in SequenceMatcher(None, WORD.findall(draft), WORD.findall(final), False).get_opcodes():
            if change != "equal":
                left.update(range(a, b))
                entered.update(range(c, d))
    return left, entered


def token_words(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int], shown: str, prefix: str = "") -> Tensor:
    """[tokens, words], 1 where the token is part of that word of `shown`. Punctuation belongs to none.

    Characters are matched, since slow tokenizers have no offsets and the model may have read a mask for a literal.
    """
    words = WORD.findall(shown)
    owners = [index for index, word in enumerate(words) for _ in _characters(word)]
    tokens = marked_tokens(tokenizer, ids)
    starts = (list(filter(None, tokens[:end])) for end in range(len(ids) + 1))
    read = [_characters(tokenizer.convert_tokens_to_string(start)) for start in starts]
    skipped = len(_characters(prefix)) if read[-1].startswith(_characters(prefix)) else 0
    places = {
        skipped + place: owners[c + (place - a) * (d - c) // (b - a)]
        for _, a, b, c, d in SequenceMatcher(None, read[-1][skipped:], _characters(shown), False).get_opcodes()
        for place in range(a, b if d > c else a)
    }
    places = {place: word for place, word in places.items() if any(map(str.isalnum, words[word]))}
    membership = torch.zeros(len(ids), len(words))
    for position, token in enumerate(tokens):
        span = range(len(read[position]), max(len(read[position + 1]), len(read[position]) + 1))
        if token and (found := [places[place] for place in span if place in places]):
            membership[position, found[0]] = 1
    return membership


def _characters(text: str) -> str:
    return "".join(text.casefold().split())
