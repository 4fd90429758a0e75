"""Find what must be copied and not translated: addresses, paths, code, placeholders, tags and emoji."""

from collections.abc import Iterator, Mapping

import regex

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
_PROGRAM = (
    "git|svn|npm|npx|pnpm|pip3?|pipx|uv|conda|docker|podman|kubectl|terraform|apt|apt-get|dnf|yum|systemctl|dotnet|"
    "mvn|gradle|rustup|gh|gcloud|sudo|ssh|mkdir|chmod|chown|rm|ls|grep|wget|pytest|cmake"
)
_PROGRAM_OR_WORD = "go|make|cargo|brew|yarn|gem|bundle|poetry|composer|helm|flutter|node|python3?|ruby|cd|curl"
_SUBCOMMAND = (
    r"(?:(?:un)?install|add|remove|init|new|create|delete|update|upgrade|run|exec|start|stop|restart|build|test|clean|"
    r"push|pull|fetch|clone|commit|checkout|merge|rebase|reset|stash|status|log|diff|apply|get|list|show|publish|"
    r"compose|activate|enable|disable|sync|login|config)\b"
)
_FLAG = r"--?[a-zA-Z][\w-]*"
# A command ends where the sentence goes on.
_ORDINARY_WORD = (
    r"(?:an?|the|and|or|but|then|to|in|into|on|at|as|of|for|from|with|without|by|if|so|when|while|before|after|until|"
    r"unless|because|inside|instead|again|first|next|now|once|twice|here|there|this|that|which|it|you|your|every|each|"
    r"is|are|was|will|can|commands?|afterwards?|later|too|today|\w{3,}ly)(?![\w/=-])"
)
_ARGUMENT = rf""" (?:{_FLAG}(?: "[^"]{{1,80}}")?|(?!{_ORDINARY_WORD})[a-z\d./~@][\w./:=@~+-]*(?<![.:]))"""
_CUE = r"\b(?:[Rr]un(?:ning|s)?|[Tt]yp(?:e|ing)|[Ee]xecut(?:e|ing)|[Ee]nter):? "
_WEAK_CUE = rf"\b(?:[Uu]s(?:e|ing)|[Tt]ry|[Ww]ith|via|{_CUE}[^.]{{1,100}} (?:and|or|then)) "
_PATTERNS = {
    "command": rf"(?<![\w./-])(?=[a-z])(?:(?:(?<={_CUE})(?:{_PROGRAM}|[a-z][\w-]*(?= {_FLAG})|(?:{_PROGRAM_OR_WORD})"
    rf"(?= {_SUBCOMMAND}| \w+[./]\w))|(?<={_WEAK_CUE})(?:{_PROGRAM})(?= {_SUBCOMMAND}| {_FLAG})"
    rf"|sudo(?= (?:{_PROGRAM}) ))(?:{_ARGUMENT}){{1,8}}|(?:{_PROGRAM})(?: {_SUBCOMMAND}(?!-)| {_FLAG}){{1,8}})",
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
    rf"| -[a-zA-Z]|\b(?:{_PROGRAM}|{_PROGRAM_OR_WORD}) [a-z\d./~]"
)


def literal_matches(text: str) -> Iterator[regex.Match[str]]:
    """Each match has a group that is named after its kind."""
    return _LITERAL.finditer(text) if _HINT.search(text) else iter(())


def with_links_ended(text: str, literals: Mapping[str, str]) -> str:
    """Programs that find links read on past a no-break space, so one that follows a link's token becomes plain."""
    for token in TOKEN.findall(text):
        if "://" in (literal := literals.get(token, "")) or literal.startswith("www."):
            text = text.replace(token + "\xa0", token + " ")
    return text


def is_anonymous(literal: str) -> bool:
    """Whether a program fills this placeholder by its place among the others, as with `%s` and `{}`."""
    return _ANONYMOUS.fullmatch(literal) is not None


def is_count(literal: str) -> bool:
    return _COUNT.fullmatch(literal) is not None


def is_symbol(literal: str) -> bool:
    return regex.fullmatch(_PATTERNS[SYMBOL], literal) is not None
