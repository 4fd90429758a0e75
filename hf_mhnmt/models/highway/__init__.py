"""The Highway Transformer, and its language models."""
