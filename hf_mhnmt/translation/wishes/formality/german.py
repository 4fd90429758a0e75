"""Sie, du and ihr."""

from collections.abc import Callable
from functools import partial

import regex

from .english import is_command
from .forms import SENTENCE_START, Form, Language, cased_like, with_word

# The verbs whose stem changes in the second person singular.
_IRREGULAR = {
    "haben": "hast", "werden": "wirst", "können": "kannst", "müssen": "musst", "wollen": "willst", "dürfen": "darfst",
    "mögen": "magst", "wissen": "weißt", "tun": "tust", "geben": "gibst", "nehmen": "nimmst", "sehen": "siehst",
    "lesen": "liest", "sprechen": "sprichst", "brechen": "brichst", "stechen": "stichst", "helfen": "hilfst",
    "treffen": "triffst", "werfen": "wirfst", "werben": "wirbst", "sterben": "stirbst", "derben": "dirbst",
    "bergen": "birgst", "essen": "isst", "gessen": "gisst", "messen": "misst", "fressen": "frisst",
    "treten": "trittst", "fehlen": "fiehlst", "stehlen": "stiehlst", "gelten": "giltst", "schmelzen": "schmilzt",
    "fahren": "fährst", "tragen": "trägst", "schlagen": "schlägst", "graben": "gräbst", "schlafen": "schläfst",
    "lassen": "lässt", "fallen": "fällst", "halten": "hältst", "fangen": "fängst", "raten": "rätst",
    "braten": "brätst", "laden": "lädst", "waschen": "wäschst", "wachsen": "wächst", "blasen": "bläst",
    "laufen": "läufst", "saufen": "säufst", "stoßen": "stößt",
}  # fmt: skip
_PREFIXED = regex.compile(
    r"(?!fehlen|verfehlen|veranlassen)(|be|emp|ent|er|ge|ver|zer|hinter|unter|über|wider|a[bn]|auf|aus"
    r"|ein|mit|vor|zu|teil)(\L<verbs>)",
    verbs=_IRREGULAR,
)
_NEEDS_E = regex.compile(r"(?:[dt]|(?:[^aeiouäöülrmnh]|ch)[mn])$")
_AUXILIARY = regex.compile(
    r"sind|waren|wären|hatten|hätten|w[uü]rden|werden|wissen|mögen|(?:k[oö]nn|m[uü]ss|[sw]oll|d[uü]rf|möch)t?en"
)
_NO_VERB = (
    r"den(?:en)?|deren|dessen|wen|wessen|gegen|neben|zwischen|wegen|(?:in)?sofern|inwiefern|sondern"
    r"|ihnen|gern|morgen|gestern|oben|unten|eben|zusammen"
    r"|(?:[dkms]?ein|welch|dies|jen|all|ander|viel|jed|jemand|ihr|unser|best|meist)en"
)
_VERB = rf"(?!(?i:{_NO_VERB})\b)(?:(?<=^\W*)\p{{Lu}})?(?:\p{{Ll}}+(?:en|ern|eln)|(?i:s?ind|t?un))\b"
_VERB_WITH_DU = (
    r"(?!(?i:ist|(?:zu)?erst|selbst|fast|(?:um)?sonst|meist|fest|zunächst|möglichst|höchst|demnächst"
    r"|zumindest|(?:un)?bewusst)\b)"
    r"(?:(?<=^\W*)\p{Lu})?\p{Ll}+[sßzx]t\b"
)
_PLURALS = {singular: plural for plural, singular in _IRREGULAR.items()}
_ACCUSATIVE_BEFORE = regex.compile(r"(?i)\b(?:für|gegen|ohne|um|durch|an|auf|über|in) $")
_DATIVE_BEFORE = regex.compile(r"(?i)\b(?:mit|von|zu|bei|nach|vor|aus|unter|danke|danken) $")
_SUBORDINATE = regex.compile(
    r"(?i)(?:\b(?:dass|wenn|falls|ob|obwohl|weil|da|damit|als|bis|seit|bevor|ehe|nachdem|indem|sobald"
    r"|solange|sofern|während"
    r"|wie(?: \w+)?|wie viele? \w+|was|wann|warum|wo\w*|we[mn]|welch\w+(?: \w+)?|je \w+"
    r"|w\w+(?: auch)? immer)|^\W*(?:\w+ )?d(?:er|ie|as|e[mn]|enen)) $"
)
_DATIVE_REFLEXIVE = regex.compile(
    r"sich (?:(?:auch|bitte|noch|doch|mal|einfach) )?(?:d(?:as|ie|en)\b|(?:k?ein|dies)|etwas|Zeit|Sorgen"
    r"|.*\b(?:vor|vorstell\w+|ansehen|anschauen)$)"
)
_CLAUSE_END = r"[,;:.!?()–—]"
_NEXT_CLAUSE = r" (?:und|oder) (?:[Ss]ie|du|ich|er|es|wir|dann)\b"
_POLITE = r"(?:Sie|Ihnen|Ihr(?:e[mnrs]?|erseits)?)\b"
_OBJECT = r"(?:mich|mir|uns|ihn|ihm|es|d(?:as|ie|en|em|er)|(?:[mk]?ein|dies)\w*|nicht|mal|bitte|her|hierher|nach)\b"
_PLURAL_VERB = r"(?:habt|seid|wart|könnt|wollt|müsst|werdet|würdet|solltet|wisst)"


def conjugated(verb: str, is_plural: bool, is_imperative: bool) -> str:
    """The form for du or ihr of a verb that goes with Sie."""
    if verb in ("sind", "seien"):
        return "seid" if is_plural else "sei" if is_imperative else "bist"
    stem = regex.sub("e?n$", "", verb)
    link = "e" * bool(_NEEDS_E.search(stem))
    if is_plural:
        return f"{stem}{link}t"
    strong = _PREFIXED.fullmatch(verb)
    present = strong[1] + _IRREGULAR[strong[2]] if strong else stem + link + ("t" if stem[-1] in "sßxz" else "st")
    if not is_imperative:
        return present
    if strong and "i" in _IRREGULAR[strong[2]] and not _AUXILIARY.fullmatch(verb):
        return present.removesuffix("t" if stem[-1] in "sßz" else "st")
    if verb.endswith("eln"):
        return stem.removesuffix("el") + "le"
    return stem + "e" * bool(link or verb.endswith(("ern", "igen")))


def _with_sie(verb: str) -> str:
    """The form for Sie of a verb that goes with du."""
    for singular, plural in _PLURALS.items():
        if verb.endswith(singular) and _PREFIXED.fullmatch(found := verb.removesuffix(singular) + plural):
            return found
    if verb == "bist":
        return "sind"
    stem = regex.sub(r"(?<=ss|[ßzx]|[rw]eis|lös)t$|e?st$", "", verb)
    return stem + ("n" if regex.search(r"\w\w[^aeiou]e[lr]$", stem) else "en")


def _commands_with_sie(verb: str) -> list[str]:
    """From each infinitive that might have this imperative, for du or ihr."""
    said = verb.lower().removesuffix("e")
    stem = regex.sub("e?t$|e$", "", verb.lower())
    strong = _with_sie(said + ("t" if said[-1:] in "sßz" else "st"))
    guesses = [strong, said + "en", said + "n", regex.sub("l$", "eln", said), stem + "en", stem + "n"]
    return [
        cased_like(verb, f"{guess} Sie")
        for guess in dict.fromkeys(guesses)
        if regex.search(r"(?:..en|[^aeiou]e[lr]n|^tun)$", guess)
        and said in (conjugated(guess, is_plural, True).removesuffix("e") for is_plural in (False, True))
    ]


def _clause_of(word: regex.Match[str]) -> tuple[str, str, Callable[[str], str]]:
    """What its clause has before and after a word, and a function that puts another clause in that one's place."""
    head = regex.split(_CLAUSE_END, word.string[: word.start()])[-1]
    tail = regex.split(f"{_CLAUSE_END}|{_NEXT_CLAUSE}", word.string[word.end() :])[0]
    return head, tail, lambda new: word.string[: word.start() - len(head)] + new + word.string[word.end() + len(tail) :]


def _informal(word: regex.Match[str], source: str, is_plural: bool) -> list[str]:
    subject, accusative, dative, stem = ("ihr", "euch", "euch", "eur") if is_plural else ("du", "dich", "dir", "dein")

    def pronoun(new: str) -> str:
        return new.capitalize() if word.lastgroup == "opening" else new

    def verb_for(verb: regex.Match[str], is_imperative: bool = False) -> str:
        return cased_like(verb[0], conjugated(verb[0].lower(), is_plural, is_imperative))

    if word[0] != "Sie":
        new = dative if word[0] == "Ihnen" else regex.sub("^eur$", "euer", word[0].replace("Ihr", stem))
        return [with_word(word, pronoun(new))]
    head, tail, with_clause = _clause_of(word)
    as_object = [with_word(word, pronoun(accusative))]
    tail = regex.sub(r"\bsich\b", dative if _DATIVE_REFLEXIVE.search(tail) else accusative, tail, count=1)
    if _ACCUSATIVE_BEFORE.search(head):
        return as_object
    if verb := regex.search(rf"\b{_VERB}(?= $)", head):  # Haben Sie, rufen Sie an, wir bitten Sie
        lead = head[: verb.start()]
        if regex.search(r"(?i)\b(?:wir|sie) $", lead):
            return as_object
        stated = with_clause(f"{lead}{verb_for(verb)} {subject}{tail}")
        if not regex.fullmatch(r"(?i)\W*(?:(?:bitte|und|oder|aber|also|dann) )*|.* (?:und|oder) ", lead):
            return [stated, *as_object * bool(regex.search(r"\w \p{Lu}\w+ $", lead))]
        if word.string.endswith("?") or _AUXILIARY.fullmatch(verb[0].lower()):
            return [stated]
        is_first = word.string.startswith(head) and word.string.endswith((".", "!"))
        has_subject = regex.search(r"(?i)\byou\b", source) and not regex.search(r"\bbitte\b", tail)
        may_be_stated = has_subject and (not is_first or verb[0].lower() == "haben")
        return [with_clause(lead + verb_for(verb, is_imperative=True) + tail), *[stated] * bool(may_be_stated)]
    opens_clause = regex.fullmatch(r"(?i)\W*|.*\b(?:und|oder|aber|denn|doch|sondern) |.*[„\"“]", head)
    if opens_clause and (verb := regex.match(f" ({_VERB})", tail)):
        joined = "" if _AUXILIARY.fullmatch(verb[1]) else "| und "  # Sie kommen und gehen
        tail = regex.sub(rf"(?<=^ {joined}){_VERB}", verb_for, tail)
        return [with_clause(head + pronoun(subject) + tail)]
    finals = rf"(?<!\bzu )\b{_VERB}(?= *$|[\"“]| (?:und|oder|als|wie)\b)"
    if _SUBORDINATE.search(head) and (verbs := regex.findall(finals, tail)):  # wenn Sie kommen
        finals = rf"\b{verbs[-1]}\b" if _AUXILIARY.fullmatch(verbs[-1]) else finals
        return [with_clause(head + subject + regex.sub(finals, verb_for, tail))]
    if regex.search(r"(?:^\W*(?:Und |Nur |Auch )?|\b(?:wie|als) )$", head) and not tail.strip():  # Und Sie?
        return [with_word(word, pronoun(subject))]
    may_be_subject = not head.strip() or (_SUBORDINATE.search(head) and not regex.search(r"(?:[te]|kann) *$", tail))
    return [] if may_be_subject else as_object


def _formal(word: regex.Match[str], source: str) -> list[str]:
    """An imperative and the plural are left to the model, which readily writes this form."""
    head, tail, with_clause = _clause_of(word)
    lower = word[0].lower()
    if possessive := regex.fullmatch(r"(?:dein|euer|eur)(|e\w*)", lower):
        return [with_word(word, "Ihr" + possessive[1])]
    if lower == "du":
        clause, verbs = regex.subn(
            rf"\b{_VERB_WITH_DU}(?= (?i:du)\b)|(?<=\b(?i:du) (?:(?!{_VERB_WITH_DU})\S+ )*| und )\b{_VERB_WITH_DU}",
            lambda verb: cased_like(verb[0], _with_sie(verb[0].lower())),
            head + word[0] + tail,
            count=1 if regex.search(rf"\b{_VERB_WITH_DU} $", head) else 0,
        )
        clause = regex.sub(r"(?<!\b(?:mit|von|zu|bei) )\b(?:dich|dir)\b", "sich", clause)
        return [with_clause(regex.sub(r"\b(?i:du)\b", "Sie", clause, count=1))] if verbs else []
    if lower in ("dich", "dir", "euch") and (_DATIVE_BEFORE.search(head) or not is_command(source)):
        may_be_dative = lower == "dir" or (lower == "euch" and not _ACCUSATIVE_BEFORE.search(head))
        may_be_accusative = lower == "dich" or (lower == "euch" and not _DATIVE_BEFORE.search(head))
        news = ["Ihnen"] * may_be_dative + ["Sie"] * may_be_accusative
        news += ["sich"] * bool(regex.search(r"zu ?\w+n$", tail))
        return [] if regex.search(r"(?i)\b(?:du|ihr)\b", head + tail) else [with_word(word, new) for new in news]
    return []


SIE = Form(
    "Sie",
    regex.compile(
        rf"\b(?:(?!{SENTENCE_START}){_POLITE}"
        rf"|(?!Sie (?:ist|hat|war|kann|wird|will|muss|soll|\w+te?)\b|Ihr (?:seid|\p{{Ll}}+t)\b)"
        rf"(?P<opening>{_POLITE}))(?! (?:Majestät|Hoheit|Exzellenz))"
    ),
    ("Sie", "-Sie"),
    ("Sir, can you tell me what you think?", "Können Sie mir sagen, was Sie denken?"),
    _formal,
    _commands_with_sie,
)
DU = Form(
    "du",
    regex.compile(
        r"\b(?:(?i:du(?! meine Güte)|dich|dir|dein(?:e[mnrs]?|s|erseits)?|euch|euer|eure[mnrs]?)\b"
        rf"|(?P<homonym>(?i:{_PLURAL_VERB} ihr|ihr {_PLURAL_VERB}))\b"
        r"|(?<=^\W*(?:Bitte,? )?)(?!(?:Bitte|Nur|Auch|Und|Nie|Jetzt|Immer|Einfach|Au[fs]|Mit"
        r"|Für|Bei|Nach|Vor|Zu|Um|Sie)\b)"
        rf"(?P<command>Sei\b|\w+(?<!n)(?= {_OBJECT})))"
    ),
    ("du", "Du", "dich", "dir", "euch"),
    ("Do you know what you want?", "Weißt du, was du willst?"),
    partial(_informal, is_plural=False),
)
IHR = DU._replace(
    name="ihr",
    example=("Do you know what you want?", "Wisst ihr, was ihr wollt?"),
    rewritings=partial(_informal, is_plural=True),
)
GERMAN = Language(SIE, DU, IHR)
