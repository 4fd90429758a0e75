"""The placeholders of the programming languages that gettext's flags name, and how each language escapes its signs."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from ..literals import Found, find_literals, protect
from ..parts import Kind, Part, Passage, Piece, plain

_NEVER = "(?!)"


class _Syntax(NamedTuple):
    """Patterns, which are tried in this order, and what goes with them.

    Attributes:
        constant: Takes no argument, as `%%`.
        named: Says which argument it takes, so it may move.
        ordered: Takes the next argument.
        escapes: Patterns in a model's text that would be read as placeholders, each with its replacement.
        number: How an ordered placeholder begins once it has a number, in a language that allows one.
    """

    constant: str = _NEVER
    named: str = _NEVER
    ordered: str = _NEVER
    escapes: tuple[tuple[str, str], ...] = ()
    number: str = ""


_SIZE = r"(?:\d+|\*(?:\d+\$)?)"
_WIDTH = rf"{_SIZE}?+(?:\.{_SIZE}?+)?"
_LAYOUT = rf"[-+ #0']*+{_WIDTH}"
_DOUBLED_PERCENT = (("%", "%%"),)
_DOUBLED_BRACES = ((r"[{}]", r"\g<0>\g<0>"),)


def _printf(rest: str, constant: str = "%%", named: str = _NEVER, number: str = "%{}$") -> _Syntax:
    """`rest` is what follows the sign and the argument's number."""
    return _Syntax(constant, rf"%\d+\$(?:{rest})|{named}", f"%(?:{rest})", _DOUBLED_PERCENT, number)


_C_REST = rf"[-+ #0'I]*+{_WIDTH}(?:<PRI\w+>|(?:hh|ll|(?<=I(?:32|64))|[hlLqjzZt])?[diouxXbBeEfFgGaAcCsSpn@])"
_C = _printf(_C_REST, constant=rf"%%|%{_LAYOUT}m")
_ANY_PRINTF = _printf(rf"{_LAYOUT}(?:ll?|L)?[a-zA-Z]", number="")
_PYTHON_REST = rf"{_LAYOUT}[hlL]?[diouxXeEfFgGcrsa]"
_RUBY_REST = rf"{_LAYOUT}[bBdiouxXeEfgGaAcps]"
_GO_SIZE = r"(?:\d+|(?:\[\d+\])?\*)"
_FIELD = r"(?:[^{}]|\{[^{}]*\})*\}"  # the rest of a pair of braces, which may hold another
_BRACES = _Syntax(r"\{\{|\}\}", rf"\{{(?=\w){_FIELD}", rf"\{{{_FIELD}", _DOUBLED_BRACES)
# Where a language has no escape, a space or a look-alike does the work.
_SPACED_PERCENT = ((r"%(?=L?[\dn])", "% "),)
_JAVA = _Syntax(r"'[{}](?:[^']|'')*+'", rf"\{{(?=\d){_FIELD}", escapes=(("'", "''"), (r"[{}]+", r"'\g<0>'")))

_SYNTAXES = {
    **dict.fromkeys(["c", "objc"], _C),
    **dict.fromkeys(["awk", "tcl"], _printf(rf"{_LAYOUT}[hl]?[cdiouxXeEfgGs]")),
    **dict.fromkeys(["d", "elisp", "gfc-internal", "librep", "lua", "modula2", "ocaml"], _ANY_PRINTF),
    **dict.fromkeys(["c++", "csharp", "python-brace", "rust"], _BRACES),
    **dict.fromkeys(["kde", "kde-kuit"], _Syntax(named=r"%\d+", escapes=_SPACED_PERCENT)),
    **dict.fromkeys(["smalltalk", "ycp"], _Syntax("%%", "%[1-9]", escapes=_DOUBLED_PERCENT)),
    **dict.fromkeys(
        ["lisp", "scheme"], _Syntax("~[~%&]", ordered=r"~(?:[-+\d,#vV]|'.)*+[:@]*\S", escapes=(("~", "~~"),))
    ),
    "boost": _printf(rf"\|[^|]*\||{_LAYOUT}[hlL]*[a-zA-Z]", named=r"%\d+%|%\|\d+\$[^|]*\|", number=""),
    "gcc-internal": _printf(r"<.*?%>|[q+#]*(?:\.(?:\*|\d+))?(?:ll?|[wzt])?[a-zA-Z@<>{}]", "%[%m']", number=""),
    "go": _printf(
        rf"[-+ #0]*+{_GO_SIZE}?(?:\.{_GO_SIZE}?)?[a-zA-Z]",
        named=rf"%[-+ #0]*+{_GO_SIZE}?(?:\.{_GO_SIZE}?)?\[\d+\][a-zA-Z]",
        number="%[{}]",
    ),
    "java": _JAVA,
    "java-printf": _printf(rf"[-+ #0,(<]*+{_WIDTH}(?:[tT][a-zA-Z]|[bBhHsScCdoxXeEfgGaA])", constant="%[%n]"),
    "javascript": _printf(rf"{_LAYOUT}[bcdfijoOsxX]", named=rf"%\([\w.]+\){_LAYOUT}[a-zA-Z]", number=""),
    "object-pascal": _printf(rf"{_LAYOUT}[a-zA-Z]", named=rf"%\d+:{_LAYOUT}[a-zA-Z]", number=""),
    "perl": _printf(rf"[-+ #0]*+(?:\*?v)?{_WIDTH}(?:ll|[hlLqV])?[csduoxXeEfFgGbBpniDUO]"),
    "perl-brace": _Syntax(named=r"\{[A-Za-z_]\w*\}", escapes=((r"\{(\w+)\}", r"(\1)"),)),
    "php": _printf(rf"(?:[-+ 0]|'.)*+{_WIDTH}l?[bcdeEfFgGhHosuxX]"),
    "python": _printf(_PYTHON_REST, named=rf"%\((?:[^()]|\([^()]*\))*\){_PYTHON_REST}", number=""),
    "qt": _Syntax(named=r"%L?\d\d?", escapes=_SPACED_PERCENT),
    "qt-plural": _Syntax(named="%L?n", escapes=_SPACED_PERCENT),
    "ruby": _printf(_RUBY_REST, named=rf"%{_LAYOUT}(?:<\w+>{_RUBY_REST}|\{{\w+\}})"),
    "sh": _Syntax(named=r"\$(?:[A-Za-z_][A-Za-z\d_]*|\{\w+\})", escapes=((r"\$", "＄"),)),
}
_USES_EVERY_ARGUMENT = ("boost", "go", "lisp", "lua", "qt")
# A width that is an argument too, and Java's sign for the last argument again.
_TAKES_NO_NUMBER = regex.compile(r"\*|^%[^a-zA-Z]*<(?!PRI)")
# Java's `{0,choice,0#no files|1#one file}` holds prose.
_CHOICE = regex.compile(r"\{\d+, *choice *,")
_AROUND_BRANCHES = regex.compile(r"((?:^\{|\|)[^#<≤|]*[#<≤]|\}$)")
_LOOK_ALIKES = str.maketrans("'{}|#<≤", "’()¦＃‹⩽")


def _escape_branch(text: str, starts_line: bool) -> str:
    """Java reads a branch of a choice once or twice, as it has placeholders or not, so no escape is safe."""
    return text.translate(_LOOK_ALIKES)


class FormatStrings:
    """How the messages with some flags are written. Without a known flag, a placeholder is what looks like one."""

    def __init__(self, syntaxes: Iterable[_Syntax]) -> None:
        self._syntaxes = list(dict.fromkeys(syntaxes))
        choices = ["(?P<apostrophe>'')"] * (_JAVA in self._syntaxes)
        for kind in ("constant", "named", "ordered"):
            choices.append(f"(?P<{kind}>{'|'.join([_NEVER, *(getattr(each, kind) for each in self._syntaxes)])})")
        self._directive = regex.compile("|".join(choices))

    def placeholders(self, message: str) -> list[str]:
        if not self._syntaxes:
            return [message[start:end] for start, end, _ in find_literals(message) if message[start] in "%${"]
        return [match[0] for match in self._directive.finditer(message) if match["named"] or match["ordered"]]

    def _ordered(self, message: str) -> list[str]:
        return [match[0] for match in self._directive.finditer(message) if match["ordered"]]

    def takes_same_arguments(self, message: str, other: str) -> bool:
        same_order = self._ordered(message) == self._ordered(other)
        return same_order and set(self.placeholders(message)) == set(self.placeholders(other))

    def is_translation_of(self, translation: str, source: str) -> bool:
        """Whether it takes the same arguments, by their order or by their numbers, and has no stray sign."""
        has_stray = "%" in self._directive.sub("", translation) and "%" not in self._directive.sub("", source)
        if has_stray and any(syntax.escapes == _DOUBLED_PERCENT for syntax in self._syntaxes):
            return False
        return any(self.takes_same_arguments(translation, each) for each in (source, self.numbered(source)))

    def may_replace(self, message: str, other: str) -> bool:
        """Whether a program can fill `message` with the arguments of `other`, though it may leave some out."""
        ours, theirs = self._ordered(message), self._ordered(other)
        if any(_SYNTAXES[name] in self._syntaxes for name in _USES_EVERY_ARGUMENT):
            return self.takes_same_arguments(message, other)
        is_tuple = _SYNTAXES["python"] in self._syntaxes  # whose every item must be used, unlike a mapping's
        in_order = ours == (theirs if is_tuple else theirs[: len(ours)])
        return in_order and set(self.placeholders(message)) <= set(self.placeholders(other))

    def find(self, text: str) -> Iterator[Found]:
        """The placeholders and the other literals. An address or a tag stays whole, with the placeholders in it."""
        found = [(*match.span(), self._piece(match)) for match in self._directive.finditer(text)]
        merged: list[Found] = []
        for start, end, piece in sorted([*found, *find_literals(text)] if found else [], key=lambda f: (f[0], -f[1])):
            if not merged or merged[-1][1] <= start:
                merged.append((start, end, piece))
            elif merged[-1][1] < end:
                merged[-1] = merged[-1][0], end, Piece(Kind.LITERAL, "")
        return iter(merged)

    def _piece(self, directive: regex.Match[str]) -> Piece:
        if directive.lastgroup == "apostrophe":
            return Piece(Kind.TEXT, "", "'")
        if _JAVA not in self._syntaxes or not _CHOICE.match(directive[0]):
            return Piece(Kind.LITERAL, "")
        inner: list[Part] = [
            stretch if index % 2 else Passage(0, protect([plain(stretch)], self.find), _escape_branch, typeset=False)
            for index, stretch in enumerate(_AROUND_BRANCHES.split(directive[0]))
            if stretch
        ]
        return Piece(Kind.LITERAL, "", inner=inner)

    def escape(self, source: str, text: str, starts_line: bool) -> str:
        """The model's own signs must not become placeholders."""
        # A program that shows a bare `%` is not formatting the message, whatever its flag says.
        has_bare_percent = "%" in self._directive.sub("", source)
        for escapes in dict.fromkeys(syntax.escapes for syntax in self._syntaxes):
            for pattern, replacement in () if has_bare_percent and escapes == _DOUBLED_PERCENT else escapes:
                text = regex.sub(pattern, replacement, text)
        return text

    def numbered(self, source: str) -> str:
        """With its ordered placeholders numbered, where the language allows it, so that they may change places."""
        ordered = self._ordered(source)
        if len(ordered) < 2 or ordered != self.placeholders(source) or len(self._syntaxes) > 1:
            return source
        if not (start := self._syntaxes[0].number) or any(map(_TAKES_NO_NUMBER.search, ordered)):
            return source
        if self._syntaxes[0] is _SYNTAXES["go"] and any(len(each) > 2 for each in ordered):
            return source  # its number would follow the layout
        numbered = (start.format(number) + each[1:] for number, each in enumerate(ordered, 1))
        return self._directive.sub(lambda match: next(numbered) if match["ordered"] else match[0], source)

    def finished(self, source: str, translation: str) -> str:
        """A translation of `numbered(source)`. Numbers stay only if they are needed, and the rest keep their order."""
        given, originals = self.placeholders(self.numbered(source)), self.placeholders(source)
        was_numbered = given != originals
        if was_numbered and self.placeholders(translation) != given:
            return translation
        ordered = iter(self._ordered(source))

        def restored(match: regex.Match[str]) -> str:
            if match["ordered"] or (was_numbered and match["named"]):
                return next(ordered, match[0])
            # An ending would make `$name` or `%1` another placeholder.
            meant = max(filter(match[0].startswith, originals), key=len, default=match[0])
            return match[0] if meant == match[0] else f"{meant} {match[0].removeprefix(meant)}"

        return self._directive.sub(restored, translation)


@lru_cache(maxsize=256)
def format_strings(flags: tuple[str, ...]) -> FormatStrings:
    names = (flag.removeprefix("possible-").removesuffix("-format") for flag in flags if flag.endswith("-format"))
    return FormatStrings(_SYNTAXES[name] for name in names if name in _SYNTAXES)
