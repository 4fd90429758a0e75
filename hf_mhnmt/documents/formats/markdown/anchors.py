"""Links to Markdown headings. A translated heading gets another slug, so it is given its old one as an anchor."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from html import escape
from urllib.parse import unquote

import regex

_FRAGMENT = re.compile(r"""(?i)(?:\]\(|\]:|\b(?:href|to)\s*=)\s*+["'<]?[^\s#"'<>()]{0,500}+#([^\s"'<>()]+)""")
_DEFINED = re.compile(r"""(?im)<[a-z][^<>]{0,300}?\s(?:id|name)\s*=\s*["']?([^\s"'>]+)|\{:? ?#([^\s{}]+)|^\((\S+)\)=""")


def github_slug(heading: str) -> str:
    return regex.sub(r"[^\p{L}\p{M}\p{N}\p{Pc} -]", "", heading.lower()).replace(" ", "-")


def _bare(slug: str) -> str:
    """Site generators differ in what they do with accents, punctuation and capitals."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", slug.lower())))


def linked_fragments(document: str) -> frozenset[str]:
    return frozenset(map(unquote, _FRAGMENT.findall(document)))


class Anchors:
    def __init__(self, document: str, linked_from_elsewhere: frozenset[str]) -> None:
        defined = {name for names in _DEFINED.findall(document) for name in names}
        self._fragments = (linked_fragments(document) | linked_from_elsewhere) - defined
        self._repeats = Counter[str]()
        self._taken: set[str] = set()
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        for fragment in sorted(self._fragments):
            self._spellings[_bare(fragment)].append(fragment)
        self._changed: set[str] = set()

    def keeper(self, heading: str, source: str) -> Callable[[str], str]:
        """For the next heading, given as it reads and as it is written: what makes its translation keep its links."""
        slug = base = github_slug(heading)
        while slug in self._taken:
            self._repeats[base] += 1
            slug = f"{base}-{self._repeats[base]}"
        self._taken.add(slug)

        def with_anchors(translation: str) -> str:
            # This runs once the headings before it are written, and a repeat's number depends on theirs.
            if github_slug(translation) != github_slug(source):
                self._changed.add(base)
            return _anchors(names) + translation if base in self._changed else translation

        names = [name for name in self._spellings[_bare(slug)] if name == slug or name not in self._taken]
        return with_anchors


def _anchors(names: Sequence[str]) -> str:
    return "".join(f'<a id="{escape(name)}"></a>' for name in names)
