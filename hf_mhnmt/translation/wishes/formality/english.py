"""What an English sentence shows of whom it addresses."""

from collections.abc import Callable, Sequence

import regex

SECOND_PERSON = regex.compile(r"(?i)\b(?:you(?:rs?|rself|rselves|re)?|y'all|ya)\b")
SEVERAL = regex.compile(
    r"(?i)\b(?:you (?:guys|folks|two|three|both|people|kids|all(?! (?:the|my|our|of|day|night|about|that|this)\b))"
    r"|(?:all|both|some|any|many|most|each|one|none|those|two|three) of you|yourselves|y'all)\b"
)
_THIRD_PERSON = regex.compile(r"(?i)\b(?:she|hers?|they|them|theirs?|its?|these|those)\b")
_OPENS_WITH_YOU = regex.compile(r"(?i)(?:^|[:\"“])\W*your?\b")
# A verb's bare form before its object or particle. Other words that stand there are of closed classes, or have endings.
_COMMAND = regex.compile(
    r"(?i)\W*(?:(?:please|just|now|and|so|then),? )?(?:(?:don['’]t|do not|be|let['’]s)\b"
    r"|(?!(?:in|on|at|to|of|for|from|with|by|after|before|over|under|about|since|until|if|when|while|though|although"
    r"|among|amid|despite|without|within|like|unlike|through|throughout|whether|unless|where"
    r"|why|who|which|maybe|against"
    r"|across|along|around|behind|below|beneath|beside|between|beyond|inside|outside|into|near|above|upon|toward"
    r"|just|only|almost|often|never|again|later|soon|here|there|tomorrow|tonight|however|meanwhile|instead|first|next"
    r"|as|than|given|earlier|nor|either|neither|quite|rather|well|oh|are|were|have(?= (?:the"
    r"|it)\b)|had|can|could|will|would|should"
    r"|because|and|but|or|so|yet|then|now|not|all|both|half|such|what|how|even|also|still|once|today|yesterday|i|we|he"
    r"|she|it|they|you|the|a|this|that|\w*[aeiouy]\w*ing|\w+[^\We]ed|(?!apply|reply|supply)\w{2,}ly"
    r"|\w*[^\Ws]s)\b)"
    r"\w+ (?:me|us|him|her|it|them|the|an?|my|our|your|this|that|some|here|up|down|out|off|back|away|home)\b)[^?]*$"
)

_HELLO = r"(?i:hi|hey|hiya|hello|dear|dearest|good (?:morning|afternoon|evening))"
_NAME = r"\p{Lu}\p{Ll}+"
_FORMAL_FORMULA = regex.compile(
    rf"{_HELLO},? (?i:mr|mrs|ms|mx|miss|dr|doctor|prof|professor|sirs?|madam)\b"
    r"|(?i:to whom it may concern|ladies and gentlemen)"
    r"|(?i:(?:yours |with )?(?:sincerely|faithfully|respectfully|(?:\w+ )?regards)|yours truly)(?: yours)?(?:,|\W*$)"
)
_GREETING = regex.compile(rf"({_HELLO}),? ({_NAME})((?:,| and| &) {_NAME})*(?:[,!.:]| [-–—]|$)")
_FAMILIAR_FORMULA = regex.compile(
    rf"(?i:(?:{_HELLO}|my dear),? (?:m[ou]m|m[ou]mmy|dad|daddy|grand[mp]a|granny|grandd?ad|aunt|auntie|uncle|sis|bro"
    r"|darling|honey|sweetheart|sweetie|love|buddy|mate|dude|guys)\b"
    r"|(?:(?:with|lots of|much|all my|big) )?(?:love|hugs?|kisses|hugs and kisses)(?: you)?(?:,(?: \w+)?|[.!]*)$"
    r"|(?:xo)+x?\W*$)"
)
_GROUP_GREETING = regex.compile(
    rf"{_HELLO},? (?:(?i:all|everyone|everybody|guys|folks|both)\b|{_NAME} and {_NAME}\W*$)"
)


def is_command(sentence: str) -> bool:
    return bool(_COMMAND.match(sentence))


def may_open_with_you(sentence: str) -> bool:
    """Whether a pronoun that begins its translation is the reader, rather than she or they."""
    return bool(
        _OPENS_WITH_YOU.search(sentence) or (SECOND_PERSON.search(sentence) and not _THIRD_PERSON.search(sentence))
    )


def greets_several(sentences: Sequence[str]) -> bool:
    return any(map(_GROUP_GREETING.match, sentences[:3]))


def form_of_letter(sentences: Sequence[str], is_common: Callable[[str], bool]) -> str | None:
    """What a greeting or a farewell calls for. "Dear Customer" is told from "Dear Anna" by being a common word."""
    opening, ends = sentences[:3], [*sentences[:3], *sentences[-6:]]
    if any(map(_FORMAL_FORMULA.match, ends)):
        return "formal"
    farewells = (sentence for sentence in ends if "," in sentence or " " in sentence)  # "Love" alone is a heading
    greetings = filter(None, map(_GREETING.match, opening))
    by_name = any(found[1].lower() in ("hi", "hey", "hiya") or not is_common(found[2]) for found in greetings)
    return "informal" if by_name or any(map(_FAMILIAR_FORMULA.match, farewells)) else None
