"""Pretrained models of other families: how they are loaded, copied into our stack, and told a language."""
