"""The error that stands for a user's mistake rather than a fault of ours."""


class InputError(ValueError):
    """A file, option or model that cannot be used. The message names the cause and, where it can, the remedy."""
