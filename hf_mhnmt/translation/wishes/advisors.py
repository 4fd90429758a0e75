"""The advisors that a job's options call for."""

from ...documents.parts import Conversion
from ..searches import Searches
from .wish import Advisor


def advisors_for(searches: Searches, conversion: Conversion) -> list[Advisor]:
    """In the order in which their examples are read, and in which a given translation is looked for."""
    advisors: list[Advisor | None] = [
        # the language of the text
        # the memory
        # short texts
        # formality
        # the glossary
        # facts
    ]
    return list(filter(None, advisors))
