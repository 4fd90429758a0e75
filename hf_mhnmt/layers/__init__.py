"""The encoder-decoder stack that the architectures share. It needs only torch and transformers."""

# Importing transformers registers our models. That must be over before any module that they need starts to load.
import transformers  # noqa: F401
