"""`mhnmt train`: the recipe, the trainer, and the run that joins them."""
