"""How each language writes quotations and pauses."""

from collections.abc import Sequence

# From the delimiters of CLDR 48, which Babel leaves out. French has “ ” inside « », where CLDR repeats « ».
_QUOTATION_MARKS = {
    "„“‚‘": "bs-Cyrl cs de et hr is lb mk sk sl",
    "«»“”": "bm br ca cv el eu fr ht hy ie it kk mg oc pt-AO pt-CV pt-MZ pt-PT sc sg ti",
    "«»‹›": "am az-Arab az-Cyrl fa fr-CH rm",
    "«»„“": "be ky os ru uk",
    "«»‘’": "nb nn no rw",
    "„”«»": "pl ro",
    "„”»«": "hu",
    "„”‘’": "bs",
    "„”’’": "sr",
    "„”‚’": "ff",
    "„“„“": "bg lt",
    "„“«»": "ka",
    "””’’": "fi he rn se sn sv yi",
    "”“’‘": "ar ur",
    "“”«»": "eo",
    "“”’‘": "uz",
    "‘’“”": "ia tn",
    "‘’‘’": "nl",
    "»«›‹": "ug",
    "「」『』": "ja yue zh-Hant",
}
_MARKS_BY_LANGUAGE = {code: marks for marks, codes in _QUOTATION_MARKS.items() for code in codes.split()}


def punctuation(language: str | None, subtags: Sequence[str | None]) -> tuple[str, str]:
    """The outer and inner quotation marks, and the signs that take a no-break space. A subtag is a region or script."""
    codes = [*(f"{language}-{subtag}" for subtag in subtags), language]
    marks = next((_MARKS_BY_LANGUAGE[code] for code in codes if code in _MARKS_BY_LANGUAGE), "“”‘’")
    return marks, "" if language != "fr" else "«»:" if "CA" in subtags else "«»‹›:;!?"
