"""A folder for each architecture. Their code travels with a checkpoint, so it imports only `layers` and `portable`."""

# Importing transformers registers these models. That must be over before any one of their modules starts to load.
import transformers  # noqa: F401
