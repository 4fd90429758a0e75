"""How a model is run: the precision of its arithmetic."""
