"""The pipeline, and all that tells other libraries about our models."""
