"""Text, vocabularies, training and scoring for the language models."""
