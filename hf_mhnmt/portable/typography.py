"""Give a translation its language's quotation marks and spacing. The source says which quotations stay open."""

from typing import NamedTuple

import regex

NO_BREAK_SPACE = "\xa0"

# Marks that are part of code, as in `name="x"` and `print("x")`.
_QUOTED_CODE = r"""(?:=|\w[(\[])(?:"[^"]{0,200}"|'[^']{0,200}')"""
# Models write two commas or two apostrophes for a mark that their vocabulary lacks.
_QUOTE_MARK = regex.compile(
    rf"""{_QUOTED_CODE}(*SKIP)(*FAIL)|(?P<double>["“”„«»]|(?<!\S),,|(?<=\S)''|''(?=\w))|(?<!\w)['‘’‚‹›]|['‘’›](?!\w)"""
)
_BEFORE_OPENING = regex.compile(r"""(?<=^|[\s\p{Ps}\p{Pd}:/¿¡]|\p{L}['’])""")
_AFTER_CLOSING = regex.compile(r"[\s\p{Pe}\p{Pd},;:!?/]|\.(?!\.\.\w)|$")
_CLAUSE_END = regex.compile(r"[,:] ")
_ELIDED_YEAR = regex.compile(r"\d\d(?!\d)")
_FRENCH_PAUSE = regex.compile(
    r"(?<=[^\s;:!?(\[«“‹]) ?(?P<signs>[!?]++(?=[\s\p{Pe}\p{Pf}.,…]|$)|[;:](?=\s|$)(?!(?<=\d ?:)(?<= :) \d))"
)


class Typography(NamedTuple):
    """
    Attributes:
        marks: Four characters: those that open and close a quotation, and those of a quotation inside another.
        spaced: The signs that take a no-break space, as in French.
    """

    marks: str
    spaced: str = ""


class _Quote(NamedTuple):
    start: int
    end: int
    opens: bool


def typeset(translation: str, source: str, typography: Typography, depth: int = 0) -> str:
    """One sentence's translation, with the same quotations left open, or closed for earlier sentences, as in `source`.

    `depth` is how many quotations those earlier sentences have left open.
    """
    if translation in (source, ""):
        return translation
    wanted = _quotes(source, depth)
    inherited = len(_unpaired(wanted)[0])
    found, depth = _quotes(translation, inherited), max(depth, inherited)
    kept = _balanced(found, translation, wanted, source)
    dropped = {*found} - {*kept}

    text, position, just_opened = "", 0, False
    for quote in sorted([*kept, *dropped]):
        between, position = translation[position : quote.start], quote.end
        text += between.lstrip() if just_opened else between
        just_opened = quote.opens
        if quote in dropped:
            text = text if quote.opens else text.rstrip()
            continue
        depth += quote.opens
        mark = typography.marks[2 * (depth % 2 == 0) + (not quote.opens)]
        depth -= not quote.opens
        space = NO_BREAK_SPACE * (mark in typography.spaced)
        if quote.opens:
            text += " " * text.endswith(":") + mark + space
        else:  # it is an English habit to put the sentence's comma inside the quotation
            comma = "," * (text.rstrip().endswith(",") and typography.marks[0] in "„«")
            text = text.rstrip().removesuffix(comma) + space + mark + comma
    text += translation[position:].lstrip() if just_opened else translation[position:]

    def spaced(pause: regex.Match[str]) -> str:
        return NO_BREAK_SPACE + pause["signs"] if pause["signs"][0] in typography.spaced else pause[0]

    return _FRENCH_PAUSE.sub(spaced, text) if typography.spaced else text


def open_quotations(sentence: str, depth: int = 0) -> int:
    """How many are open after this sentence, if `depth` were open before it."""
    closing, opening = _unpaired(_quotes(sentence, depth))
    return max(0, depth - len(closing)) + len(opening)


def _quotes(text: str, depth: int) -> list[_Quote]:
    """The quotation marks, without apostrophes and the signs for feet and inches."""
    quotes: list[_Quote] = []
    opened: list[tuple[_Quote, bool]] = []  # each with whether it is a double mark
    doubtful = set()  # single marks that may be apostrophes, as in '90s, until a partner is found
    for match in _QUOTE_MARK.finditer(text):
        (start, end), is_double = match.span(), bool(match["double"])
        before, last = text[start - 1 : start], quotes[-1] if quotes else None
        may_open = bool(_BEFORE_OPENING.match(text, start)) or bool(last and last.opens and last.end == start)
        may_close = bool(_AFTER_CLOSING.match(text, end))
        if may_open != may_close:
            opens = may_open
        elif match[0] in "«‹„‚»›”":
            opens = match[0] in "«‹„‚"
        else:
            opens = start == 0 or not (opened or depth or end == len(text))
        quote = _Quote(start, end, opens)
        if opens:
            if not is_double and _ELIDED_YEAR.match(text, end):
                continue
            opened.append((quote, is_double))
            if not (is_double or text[end : end + 1].isupper()):
                doubtful.add(quote)
        else:
            while is_double and opened and opened[-1][0] in doubtful and any(double for _, double in opened):
                opened.pop()
            if opened and (is_double or not opened[-1][1] or not before.isalnum()):
                doubtful.discard(opened.pop()[0])
            elif (before.isnumeric() and not depth) if is_double else before.isalnum():
                continue
            else:
                depth = max(0, depth - 1)
        quotes.append(quote)
    return [quote for quote in quotes if quote not in doubtful]


def _unpaired(quotes: list[_Quote]) -> tuple[list[_Quote], list[_Quote]]:
    """The marks that close what an earlier sentence opened, and those that open what a later one closes."""
    closing: list[_Quote] = []
    opening: list[_Quote] = []
    for quote in quotes:
        if quote.opens:
            opening.append(quote)
        elif opening:
            opening.pop()
        else:
            closing.append(quote)
    return closing, opening


def _balanced(found: list[_Quote], text: str, wanted: list[_Quote], source: str) -> list[_Quote]:
    """`found`, with marks added and taken away until the unpaired ones are those of `wanted`."""
    quotes = list(found)

    def surplus(opens: bool) -> int:
        return sum(each.opens == opens for each in quotes) - sum(each.opens == opens for each in wanted)

    # A lost mark has a sure place only at an end of the sentence.
    if wanted and wanted[0] == (0, 1, True) and surplus(True) < 0 and not (quotes and quotes[0].start == 0):
        quotes.insert(0, _Quote(0, 0, True))
    ends_quoted = wanted and not wanted[-1].opens and wanted[-1].end == len(source)
    if ends_quoted and surplus(False) < 0 and not (quotes and not text[quotes[-1].end :].strip(".!?")):
        quotes.append(_Quote(len(text), len(text), False))

    for opens in (False, True):
        goal = _unpaired(wanted)[opens]
        for _ in range(len(_unpaired(quotes)[opens]) - len(goal)):
            quotes.remove(_unpaired(quotes)[opens][-1 if opens else 0])
        for lost in goal[len(_unpaired(quotes)[opens]) :]:
            # It must not pair up with a mark that belongs to the sentence on the other side.
            closing, opening = _unpaired(quotes)
            first = closing[-1].end if opens and closing else 0
            last = opening[0].start if opening and not opens else len(text)
            partners = [each for each in quotes if each.opens != opens and first <= each.start <= last]
            partners = [each for each in partners if each not in closing + opening]
            if partners and surplus(not opens) > 0:  # the model finished a quotation that goes on in a neighbour
                quotes.remove(partners[-1 if opens else 0])
                continue
            pauses = (pause.end() if opens else pause.start() for pause in _CLAUSE_END.finditer(text, first, last))
            places = [first if opens else last, *pauses]
            _, place = min((abs(each / len(text) - lost.start / len(source)), each) for each in places)
            quotes = sorted([*quotes, _Quote(place, place, opens)])
    return quotes
