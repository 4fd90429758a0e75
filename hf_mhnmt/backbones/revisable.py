"""Limit revision to a few tokens, such as pronouns. Left free, t5-small's context weights reword good drafts."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

from ..errors import InputError
from ..portable.sentence_codec import SentenceCodec


class RevisableTokens(NamedTuple):
    ids: frozenset[int]
    text_of: Callable[[list[int]], str]

    @classmethod
    def of(cls, config: Any, codec: SentenceCodec) -> Self | None:
        if not (tokens := getattr(config, "revisable_tokens", None)):
            return None
        if config.context_memory != "backbone":
            raise InputError('revisable_tokens is for a model with context_memory="backbone".')
        ids = [codec.tokenizer.convert_tokens_to_ids(token) for token in tokens]
        for token, id_ in zip(tokens, ids, strict=True):
            if id_ in (None, codec.tokenizer.unk_token_id):
                raise InputError(f"revisable_tokens has {token!r}, which is not a token of the model's vocabulary.")
        return cls(frozenset(ids), codec.decode)

    def may_change(self, ids: list[int], position: int) -> bool:
        """A bare space is a token of T5's, and starts other words than "er". It goes with what it starts."""
        return next((id_ for id_ in ids[position:] if self.text_of([id_]).strip()), None) in self.ids

    def accepts(self, old: list[int], new: list[int], position: int) -> bool:
        """The token's word must change. Inside a sentence the next must stay, or it was an article, as "la" can be."""
        text_of = self.text_of
        is_space = not text_of([old[position]]).strip()
        words = len(text_of(old[: position + 1 + is_space]).split())
        if text_of(old).lower().split()[:words] == text_of(new).lower().split()[:words]:
            return False  # other tokens for the same word
        opens_sentence = not any(map(str.isalnum, text_of(old[:position])))
        return opens_sentence or text_of(old[position:]).split()[1:2] == text_of(new[position:]).split()[1:2]
