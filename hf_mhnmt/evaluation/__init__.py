"""BLEU, chrF and contrastive accuracy."""
