"""The language in which Word checks spelling and hyphenates, and the direction in which it writes."""

import re

from langcodes import Language

from ..tags import direction_of
from .markup import ATTRIBUTES, Element
from .runs import Style

_AFTER_LANGUAGE = re.compile(r"<(?:\w+:)?(?:eastAsianLayout|specVanish|oMath|rPrChange)\b|<w1\d:")  # in the schema
_AFTER_DIRECTION = re.compile(rf"<(?:\w+:)?(?:cs|em|lang)\b|{_AFTER_LANGUAGE.pattern}")
_AFTER_BIDI = re.compile(
    r"<(?:\w+:)?(?:adjustRightInd|snapToGrid|spacing|ind|contextualSpacing|mirrorIndents|suppressOverlap|jc|"
    r"textDirection|textAlignment|textboxTightWrap|outlineLvl|divId|cnfStyle|rPr|sectPr|pPrChange)\b"
)
_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


class Proofing:
    """Word keeps three languages for a run: for East Asian scripts, for those written right to left, and for others."""

    def __init__(self, source: str, target: str, prefix: str) -> None:
        language, self._prefix = Language.get(target).maximize(), prefix
        self._turns, self._is_rtl = direction_of(source) != direction_of(target), direction_of(target) == "rtl"
        slot = "bidi" if self._is_rtl else "eastAsia" if language.language in ("zh", "ja", "ko") else "val"
        code = Language.make(language.language, territory=language.territory)
        self._attribute = f'{prefix}{slot}="{code}"' if prefix else f'xmlns:w="{_NAMESPACE}" w:{slot}="{code}"'
        replaced = rf"\w+:{slot}" if prefix else rf"\w+:{slot}|xmlns:w"
        self._old = re.compile(rf"""\s+(?:{replaced})\s*=\s*(["']).*?\1""")
        self._tag = re.compile(rf"(<{re.escape(prefix)}lang)(?=[\s/>])({ATTRIBUTES})")

    def in_xml(self, xml: str) -> str:
        return self._tag.sub(lambda tag: f"{tag[1]} {self._attribute}{self._old.sub('', tag[2])}", xml)

    def in_style(self, style: Style) -> Style:
        properties = list(style.properties)
        if not any(map(self._tag.match, properties)):
            _insert(properties, f"<{self._prefix}lang {self._attribute}/>", _AFTER_LANGUAGE)
        return style._replace(properties=tuple(self._turned(properties, "rtl", _AFTER_DIRECTION)))

    def opening_of(self, paragraph: Element) -> str:
        """Its start tag and properties."""
        old = paragraph.find("pPr")
        if not self._turns:
            return paragraph.opening + (old.xml if old else "")
        properties = self._turned([each.xml for each in old.children] if old else [], "bidi", _AFTER_BIDI)
        opening = old.opening if old and old.closing else f"<{self._prefix}pPr>"
        return f"{paragraph.opening}{opening}{''.join(properties)}</{self._prefix}pPr>"

    def _turned(self, properties: list[str], name: str, later: re.Pattern[str]) -> list[str]:
        if self._turns:
            properties = [each for each in properties if not each.startswith(f"<{self._prefix}{name}")]
            if self._is_rtl:
                _insert(properties, f"<{self._prefix}{name}/>", later)
        return properties


def _insert(properties: list[str], new: str, later: re.Pattern[str]) -> None:
    properties.insert(next((i for i, each in enumerate(properties) if later.match(each)), len(properties)), new)
