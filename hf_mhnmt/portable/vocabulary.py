"""What a model can read."""

import unicodedata

import regex

from ..prose.literals import TOKEN
from .sentence_codec import SentenceCodec

# Sentence-level models skip clauses of inputs much longer than those that they were trained on.
MAX_SENTENCE_TOKENS = 100
# What a character may be replaced with if the vocabulary lacks it.
_PLAINER = {
    **dict.fromkeys("‘’‚‹›ʼ", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‐‑‒–—―", "-"),
}
_LINE_BREAKING_HINTS = dict.fromkeys(map(ord, "\xad\u200b\u2060\ufeff"))  # they mean nothing in another word
_UNUSUAL = regex.compile(r"[^A-Za-z0-9\s]")


class Vocabulary:
    def __init__(self, codec: SentenceCodec) -> None:
        self.codec = codec
        self._overhead = len(codec.encode_sources([""])[0])
        self._spelled: dict[str, bool] = {}

    def length(self, text: str) -> int:
        """In tokens, without the prefix and the end token."""
        return len(self.codec.encode_sources([text])[0]) - self._overhead

    def is_common(self, word: str) -> bool:
        """Whether this is an everyday word, and not a name or an acronym."""
        return self.length(word.lower()) == 1 and (len(word) > 4 or self.length(word.upper()) > 1)

    def has_token_for(self, character: str) -> bool:
        """Not if it is spelt in bytes, which means that the training text had none."""
        return character in "".join(self.codec.tokenizer.tokenize(character))

    def readable(self, text: str) -> str:
        """`text` with its accents composed, and with plain punctuation where the vocabulary has no other."""
        if text.isascii():
            return text
        composed = unicodedata.normalize("NFC", text.translate(_LINE_BREAKING_HINTS))
        return "".join(_PLAINER[c] if c in _PLAINER and not self._spells(c) else c for c in composed)

    def lacking(self, text: str) -> set[str]:
        return {c for c in set(_UNUSUAL.findall(text)) if TOKEN.match(c) or not self._spells(c)}

    def _spells(self, character: str) -> bool:
        if character not in self._spelled:
            tokenizer, (ids,) = self.codec.tokenizer, self.codec.encode_sources([character])
            # A tokenizer may turn a ligature or a wide comma into the plain thing, but not ½ into 12 or ² into 2.
            is_variant = (
                unicodedata.category(character) in ("Ll", "Lu", "Lo") or unicodedata.category(character)[0] == "P"
            )
            known = tokenizer.unk_token_id not in ids
            self._spelled[character] = known and (is_variant or character in tokenizer.decode(ids))
        return self._spelled[character]
