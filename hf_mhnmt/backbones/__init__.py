"""Importers: pretrained models of other families, copied into our stack."""

from .importer import can_import, import_model

__all__ = ["can_import", "import_model"]
