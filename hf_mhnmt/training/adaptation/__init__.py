"""Adapting a trained model to a user's own translations: the recipe that ships, and its task."""
