"""The full pipeline: the base one, extended to whole documents."""
