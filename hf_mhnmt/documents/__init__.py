"""Bytes to sentences and back. Nothing here knows of torch."""
