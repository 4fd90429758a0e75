"""Letters that a model's vocabulary lacks: restored in its output, or added to it for training."""
