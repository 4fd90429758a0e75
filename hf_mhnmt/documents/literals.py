"""Find what must be copied and not translated: addresses, paths, code, placeholders, tags and emoji."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import regex

from .parts import Kind, Piece, cut_at, raw_of, text_of

# In a sentence, each literal is one character of a private-use plane.
FIRST_TOKEN, TOKEN_COUNT = 0xF0000, 0xFFFE
TOKENS = "\U000f0000-\U000ffffd"
TOKEN = regex.compile(f"[{TOKENS}]")
SYMBOL = "symbol"

_LAYOUT = r"[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?"
# A letter that C's printf lacks counts only if no word goes on from it.
_CONVERSION = r"(?:<PRI\w+>|(?:hh|ll|[hlLzjt])?[diuoxXfFeEgGcsrp@]|[a-zA-Z](?!\w))"
_PRINTF = rf"%(?:\d+\$|\(\w+\)|\[\d+\]|<(?!PRI)\w+>)?{_LAYOUT}{_CONVERSION}"
_ANONYMOUS = regex.compile(rf"(?!%m|%L?n)%{_LAYOUT}{_CONVERSION}|\{{(?:[:!][^{{}}]*)?\}}")
_COUNT = regex.compile(
    r"(?i)%.*(?:[diuf]|<PRI\w+>)|%L?n|[%$]?[({]+\s*(?:n|num|\w*count|total|amount|num_\w+)\b.*|\p{No}"
)
_EXTENSIONS = (
    "bat|cfg|conf|cpp|css|csv|dll|docx?|exe|gif|gz|html?|ini|java|jpe?g|js|jsonl?|log|md|mp[34]|pdf|php|png|po|pptx?|"
    "py|rs|sh|sql|srt|svg|tar|toml|tsv|tsx?|txt|vtt|xlsx?|xml|ya?ml|zip|com|org|net|edu|gov|io"
)
_STEP = r"[\w.~$%@+*-]"
_LAST = r"(?<![.,;:!?'’])"
_PATTERNS = {
    "url": rf"(?<![\w+.-])(?:[a-zA-Z][a-zA-Z\d+.-]{{1,20}}://|www\.|mailto:)"
    rf"(?:[^\s<>\"“”«»()\[\]。，、]|\([^\s()]{{0,200}}\)|\[[^\s\[\]]{{0,200}}\])+{_LAST}",
    "address": r"(?<![\w.+%-])[\w.+%-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    "code": r"``[^`]{1,300}``|`[^`\s][^`]{0,300}(?<!\s)`(?!\w\w)",
    "maths": r"\$\$[^$]{1,2000}\$\$|(?<![\w$])\$(?=[^\s\d])[^$]{1,200}(?<![\s(])\$(?![\w{])",
    "template": r"\{\{[^{}]{0,300}\}\}|\{%.{0,300}?%\}|<%.{0,300}?%>|\[\[[^\[\]]{1,200}\]\]",
    "brace": r"[$%#]?\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}",
    "variable": rf"\$[A-Za-z_]\w+|%[A-Z_]{{2,}}%|\d*%%|(?<!\d){_PRINTF}|(?<!\d)%L?[\dn]\d?\b|(?<!\S):[a-z_+]{{2,}}:",
    "element": r"<(?P<element_name>[a-zA-Z]\w*)>[^\p{L}<]{0,50}</(?P=element_name)>",
    "tag": r"</?(?P<name>[a-zA-Z][\w:-]*|\d+(?=/?>))(?:\s[^<>]{0,500})?/?>",
    "escape": r"&(?:[a-zA-Z]{2,10}|#\d{1,7}|#x\p{AHex}{1,6});",
    "colour": r"\x1b\[[\d;]*m",
    # A folder's name may have spaces if another step follows it.
    "windows": rf"(?<![\w\\])(?:[A-Za-z]:|\\|\.\.?|%\w+%)\\"
    rf"(?:{_STEP}+(?: [\p{{Lu}}\d(][\w()]*){{0,3}}\\)*{_STEP}*{_LAST}",
    "unix": rf"(?<![\w/.<)])(?:~|\.\.?)?/(?:{_STEP}+/)*{_STEP}+/?{_LAST}",
    "file": rf"(?<![\w./\\-])[\w./\\-]{{1,200}}\.(?:{_EXTENSIONS})\b(?:/[^\s<>\"()]*{_LAST})?",
    "identifier": r"(?<![\w.])(?:[A-Za-z][\w.]{0,80}\(\)|(?=[\w.]{0,80}[^\W_]_+[^\W_])\w+(?:\.\w+)*)",
    "option": r"(?<![^\s(])--[a-z]+(?:-\w+)*(?:=[^\s,;)]*[^\s.,;)])?(?![\w-])",
    "handle": r"(?<![\w&])[@#][A-Za-z]\w+|(?<![\w.])v?\d+(?:\.\d+){3}\b|\bv\d+(?:\.\d+)+",
    "private": rf"[{TOKENS}\p{{Cs}}]",  # a lone surrogate is no text to a tokenizer
    SYMBOL: r"(?:(?![°©®™№])(?=[\p{Extended_Pictographic}\p{So}\p{RI}]|[\d#*]\ufe0f)\X)+",
}
_LITERAL = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
# Most sentences hold none of these, and the full pattern is slow.
_HINT = regex.compile(
    rf"[/\\@#`${{%<&_\[\x1b\ufe0f{TOKENS}\p{{Cs}}\p{{So}}\p{{Extended_Pictographic}}]|[.:]\w|\(\)|--[a-z]"
)

Found = tuple[int, int, Piece]  # a stretch of text, and what it becomes once it is given its raw form
Finder = Callable[[str], Iterable[Found]]


def find_literals(text: str) -> Iterator[Found]:
    if not _HINT.search(text):
        return
    paired = set(regex.findall(r"</([\w:-]+)>", text)) & set(regex.findall(r"<([\w:-]+)", text))
    for match in _LITERAL.finditer(text):
        if match["tag"] and match["name"] in paired and not match[0].endswith("/>"):
            piece = Piece(Kind.CLOSE if match[0][1] == "/" else Kind.OPEN, "", name=f"<{match['name']}")
        else:
            piece = Piece(Kind.POINT if match["colour"] else Kind.LITERAL, "", name=SYMBOL if match[SYMBOL] else "")
        yield *match.span(), piece


def protect(pieces: Sequence[Piece], find: Finder) -> list[Piece]:
    """Replace what `find` finds in each run of text."""
    result: list[Piece] = []
    for is_text, group in groupby(pieces, key=lambda piece: piece.is_text):
        run = list(group)
        if not is_text or not (found := list(find(text_of(run)))):
            result += run
            continue
        stretches = cut_at(run, [offset for start, end, _ in found for offset in (start, end)])
        result += stretches[0]
        for (_, _, piece), inside, after in zip(found, stretches[1::2], stretches[2::2], strict=True):
            result += [piece._replace(raw=raw_of(inside)), *after]
    return result


def is_anonymous(literal: str) -> bool:
    """Whether a program fills this placeholder by its place among the others, as with `%s` and `{}`."""
    return _ANONYMOUS.fullmatch(literal) is not None


def is_count(literal: str) -> bool:
    return _COUNT.fullmatch(literal) is not None


def is_symbol(literal: str) -> bool:
    return regex.fullmatch(_PATTERNS[SYMBOL], literal) is not None
