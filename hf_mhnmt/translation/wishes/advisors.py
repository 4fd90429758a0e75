"""The advisors that a job's options call for."""

from ...documents.parts import Conversion
from ..searches import Searches
from .facts.advisor import FactAdvisor
from .formality.advisor import formality_advisor
from .language import LanguageAdvisor
from .memory import Recall
from .persons import person_advisor
from .short_texts.advisor import ShortTexts
from .short_texts.counts import count_advisor
from .terms import kept_term_advisor, term_advisor
from .wish import Advisor


def advisors_for(searches: Searches, conversion: Conversion) -> list[Advisor]:
    """In the order in which their examples are read, and in which a given translation is looked for."""
    advisors: list[Advisor | None] = [
        LanguageAdvisor.of(searches),
        ShortTexts(searches),
        count_advisor(searches.languages[1]),
        Recall(searches),
        term_advisor(searches),
        formality_advisor(searches),  # after the terms, so that it conjugates a verb that they put in
        kept_term_advisor(searches),
        FactAdvisor(searches),
        person_advisor(searches),
    ]
    return list(filter(None, advisors))
