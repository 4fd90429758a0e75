"""The context weights that ship with the package, and their assembly onto the backbone."""

from .assembly import bundled_model, bundled_pairs, check_name, is_bundled, model_location

__all__ = ["bundled_model", "bundled_pairs", "check_name", "is_bundled", "model_location"]
