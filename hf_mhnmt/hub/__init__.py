"""Model cards, the code that a checkpoint carries, and the way to the Hub."""

# Importing transformers registers our models. That must be over before any module that they need starts to load.
import transformers  # noqa: F401
