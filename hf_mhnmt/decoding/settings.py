"""The options of `generate()` that the tuned search understands."""

from dataclasses import dataclass
from typing import Any, Self

from transformers import GenerationConfig

# Lengths are settled by the decoder, and the rest have no effect on a search without sampling.
_WITHOUT_EFFECT = {
    "max_length", "max_new_tokens", "pad_token_id", "bos_token_id", "eos_token_id", "use_cache", "cache_implementation",
    "temperature", "top_k", "top_p", "return_dict_in_generate", "transformers_version",
}  # fmt: skip


@dataclass(frozen=True)
class SearchSettings:
    """Each field means what it does to `generate()`. `banned` are the single `bad_words_ids` and `suppress_tokens`."""

    decoder_start_token_id: int
    num_beams: int = 1
    num_return_sequences: int = 1
    length_penalty: float = 1.0
    early_stopping: bool = False
    forced_bos_token_id: int | None = None
    forced_eos_token_id: int | None = None
    renormalize_logits: bool = False
    no_repeat_ngram_size: int = 0
    banned: tuple[int, ...] = ()

    @property
    def allows_pruning(self) -> bool:
        """A stronger length penalty picks translations that are far behind in log-probability."""
        return 0 <= self.length_penalty <= 1

    @classmethod
    def of(cls, generation_config: GenerationConfig, options: dict[str, Any], end_tokens: list[int]) -> Self | None:
        """None if the options ask for something that only `generate()` does, or that it would refuse."""
        defaults = GenerationConfig._get_default_generation_params()
        given = {
            name: value
            for name, value in (generation_config.to_diff_dict() | options).items()
            if not (
                value is None or name.startswith("_") or name in _WITHOUT_EFFECT or _same(value, defaults.get(name))
            )
        }
        words = given.pop("bad_words_ids", [])
        banned = [word[0] for word in words if word[0] not in end_tokens] + list(given.pop("suppress_tokens", []))
        known = given.keys() <= cls.__dataclass_fields__.keys() - {"banned"} and "decoder_start_token_id" in given
        plain = all(isinstance(value, int | float) for value in given.values())  # no lists, and no "never"
        if not (known and plain and end_tokens) or any(len(word) > 1 for word in words):
            return None
        settings = cls(**given, banned=tuple(banned))
        return settings if 1 <= settings.num_return_sequences <= settings.num_beams else None


def _same(value: Any, default: Any) -> bool:
    return value is False if default is None else isinstance(value, int | float | str) and value == default
