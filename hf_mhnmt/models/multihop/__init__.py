"""The Multi-Hop Transformer."""
