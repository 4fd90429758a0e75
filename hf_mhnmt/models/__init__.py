"""The architectures. This folder is flat and needs nothing else of the package, so it can travel with a checkpoint."""

# Importing transformers registers these models. That must be over before any one of their modules starts to load.
import transformers  # noqa: F401
