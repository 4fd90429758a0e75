"""A default length for `generate()` that a sentence fits in."""

from typing import Any

DEFAULT_MAX_LENGTH = 512


class LongOutput:
    """A mixin for a model that generates. Its constructor calls `allow_long_output()`."""

    config: Any
    generation_config: Any

    def allow_long_output(self) -> None:
        """Replace transformers' default of 20 tokens, unless the generation config states a length."""
        if self.generation_config.max_length is None and self.generation_config.max_new_tokens is None:
            self.generation_config.max_length = min(DEFAULT_MAX_LENGTH, self.config.max_position_embeddings)

    def adjust_generation_fn(self, *args: Any, **kwargs: Any) -> None:
        # from_pretrained calls this to replace the generation config with the checkpoint's.
        super().adjust_generation_fn(*args, **kwargs)  # type: ignore[misc]
        self.allow_long_output()

    def generate(self, inputs: Any = None, generation_config: Any = None, *args: Any, **kwargs: Any) -> Any:
        """transformers' `generate()`."""
        if generation_config is None and kwargs.get("max_new_tokens") is not None:
            kwargs.setdefault("max_length", None)  # or it warns of a clash with our default
        return super().generate(inputs, generation_config, *args, **kwargs)  # type: ignore[misc]
