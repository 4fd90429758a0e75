"""Vous and tu."""

import regex

from .forms import SENTENCE_START, Form, Language, cased_like, with_word

_IRREGULAR = {
    "êtes": "es", "avez": "as", "allez": "vas", "savez": "sais", "soyez": "sois", "ayez": "aies", "pouvez": "peux",
    "voulez": "veux", "devez": "dois", "valez": "vaux", "buvez": "bois", "mourez": "meurs", "asseyez": "assieds",
    "voyez": "vois", "revoyez": "revois", "prévoyez": "prévois", "croyez": "crois", "dites": "dis",
    "puissiez": "puisses", "fassiez": "fasses", "sachiez": "saches", "sachez": "saches",
    "etes": "es",  # a model may leave the accent out
}  # fmt: skip
# A verb's ending with vous, and those that it may have with tu. The first that fits is taken.
_ENDINGS = {
    "faites": ["fais"],
    "cevez": ["çois"],
    "solvez": ["sous"],
    "prenez": ["prends"],
    "(?<=[tv])enez": ["iens"],
    "(?<=^(?:sur|re)?v|su|cr)ivez": ["is"],
    "(?<=^(?:re|é)?l|terd|pla|^ta|[dr]u)isez": ["is"],
    "(?<=(?:nn|par)a|(?<!la|ba|gl|^[htv]|^pl|ra))issez": ["is"],
    "(?<=(?:me|ba)t|^(?:re)?par|^(?:res)?sor|^(?:res|con)?sen|^men)tez|(?<=dor)mez|(?<=^(?:des)?ser)vez": ["s"],
    "(?<=(?:cra|pla|te|pe|jo)i)gnez": ["ns"],
    "(?<=cour|clu|(?<!t)romp|(?:(?<!am)en|pon|fon|per|mor)d)ez": ["s"],
    "(?<=^(?:au|sau|i|dev|ver)|cev|d|ur|tt|aît|[^ae]e|enver)rez": ["ras"],
    "irez": ["iras", "ires"],
    "(?<=^(?:av|ét|sav|pouv|voul|dev|all|fais|pens)|(?<![ac]|^p)r)iez": ["ais"],
    "(?<=if|oubl|tud|merc|préc|soc|cop|var|conf)iez": ["ies"],
    "(?<=[tv])eniez": ["enais", "iennes"],
    "preniez": ["prenais", "prennes"],
    "ciez": ["çais", "ces", "cies"],
    "giez": ["geais", "ges", "gies"],
    "iez": ["ais", "es", "ies"],
    "(?<=[aou])yez": ["ies"],
    "(?<=ppe|nouve|je)([lt])ez": [r"\1\1es"],
    "[eé]([lmnrstvd]|[gtb][lnr]|ch|g)ez": [r"è\1es"],
    "ez": ["es"],
}
_VERB = r"(?:\p{Ll}+ez|[êe]tes|\w*faites|dites)\b"
_IS_SUBJECT = regex.compile(rf" (?:(?:ne|me|nous|vous|le|la|les|lui|leur|y|en) |[nml]['’])*{_VERB}(?!-)(?! pas[.!])")
_STRESSED_BEFORE = regex.compile(
    r"(?i)\b(?:à|de|pour|sans|et|ou|que|comme|est|avec|chez|sur|en|par|vers|selon|après|avant|devant|derrière|entre"
    r"|contre|envers|sous) $"
)
# Nouns whose ending tells their gender. For the others the model chooses.
_FEMININE = regex.compile(
    r"\w+(?:[stx]ion|[ae]nce|ure|ette|[ei]lle|ise|ade|ude|i[eè]re|ie|euse|ité|née|nne|sse)|mère|sœur|femme"
)
_MAYBE_FEMININE = regex.compile(
    r"\w*(?:(?<!\w\wag|ism|èm|phon|pèr|frèr|ompt)e|é|ion|eur|[sç]on|x|o)|main|fin|faim|nuit|mort|part"
    r"|peau|foi|loi|dent|mer|maman"
    r"|soif|forêt|souris|cour|tour|plage"
)
_PLURAL_PARTICIPLE = regex.compile(r"(?i)(?<=\b(?:tu (?:[nt]')?es|es-tu) (?:pas |bien |déjà )?\w+(?:ée?|enue?))s\b")
_OTHER_PERSONS = {"puis": "peux", "peut": "peux", "veut": "veux", "ai": "as", "a": "as", "est": "es", "sait": "sais"}
_ELIDES = regex.compile(r"(?i)[aeiouyàâéèêîôh]")


def conjugated(verb: str, is_imperative: bool) -> list[str]:
    """What a verb that goes with vous may be with tu."""
    fitting = (pattern for pattern in _ENDINGS if regex.search(f"(?:{pattern})$", verb))
    regular = ([regex.sub(f"(?:{pattern})$", new, verb) for new in _ENDINGS[pattern]] for pattern in fitting)
    found = [_IRREGULAR[verb]] if verb in _IRREGULAR else next(regular, [])
    if not is_imperative:
        return found
    found = found[-1:] if verb.endswith("iez") else found
    commands = [each for each in found if not regex.search(r"ras$|(?<!f|nn|par|pl|^t)ais$", each)]
    return [regex.sub("(?<=e|^va)s$", "", each) for each in commands]


def _with_tu(word: regex.Match[str], source: str) -> list[str]:
    before, after = word.string[: word.start()], word.string[word.end() :]
    rests = _rests_with_tu(word[0].lower(), before, after)
    return [_PLURAL_PARTICIPLE.sub("", before + cased_like(word[0], rest)) for rest in rests]


def _rests_with_tu(word: str, before: str, after: str) -> list[str]:
    """What may take the place of `word + after`."""
    elides = _ELIDES.match(after[1:])

    def elided(particle: str) -> str:
        return f"{particle[:-1]}'{after[1:]}" if elides else particle + after

    match word:
        case _ if word in _OTHER_PERSONS:  # a model that seldom saw tu may put these before it
            return [_OTHER_PERSONS[word] + after]
        case "vos":
            return ["tes" + after]
        case "votre":
            noun = regex.split(r"\W", after.lstrip())[0]
            both = ["ta", "ton"] if _MAYBE_FEMININE.fullmatch(noun) else ["ton"]
            return [each + after for each in (["ton"] if elides else ["ta"] if _FEMININE.fullmatch(noun) else both)]
        case "vôtre" | "vôtres":
            forms = ["tien", "tienne"] if word == "vôtres" else ["tienne" if before.lower().endswith("la ") else "tien"]
            return [each + word[5:] + after for each in forms]
        case "veuillez":
            return ["merci " + elided("de")]
        case "vous" if not regex.match(r" (?!(?:aussi|non|seule?|et|ou|qui)\b)\w", after):
            return ["toi" + after]
        case "vous" if _IS_SUBJECT.match(after) and not regex.search(r"(?i)\b(?:tu|ne) $", before):
            return ["tu" + after]
        case "vous" if _STRESSED_BEFORE.search(before):  # pour vous aider, pour vous aussi
            is_infinitive = regex.match(
                r" (?:(?:en|y|l[ea]s?) )?(?!(?:hier|sur|pour|car|[nv]otre)\b)\w+(?:[ei]r|re)\b", after
            )
            return [elided("te") if is_infinitive or after.split()[0].endswith("ant") else "toi" + after]
        case "vous":
            return [elided("te")]
    is_statement = regex.search(r"(?i)\b(?:tu|qui) (?:\w{1,4}[ '’]){0,2}$|\btu\b[^,]* (?:et|ou) $", before)
    if inverted := regex.match("-(?:vous|tu)", after):
        rest = after[inverted.end() :]
        commands = [] if "?" in after else [f"{verb}-toi{rest}" for verb in conjugated(word, True)]
        is_command = (
            commands
            and regex.search(r"(?:^|[,:]|\bet) *$", before)
            and word not in ("avez", "êtes", "pouvez", "voulez", "savez")
        )
        return commands if is_command else [f"{verb}-tu{rest}" for verb in conjugated(word, False)]
    keeps_s = bool(is_statement or regex.match(r"-(?:y|en)\b", after))
    return [verb + after for verb in conjugated(word, not keeps_s) or conjugated(word, False)]


def _with_vous(word: regex.Match[str], source: str) -> list[str]:
    """A verb is left to the model, which readily writes this form."""
    new = {"toi": "vous", "ton": "votre", "ta": "votre", "tes": "vos"}.get(word[0].lower())
    is_reflexive = word.string[: word.start()].endswith("-")
    return [with_word(word, cased_like(word[0], new))] if new and not is_reflexive else []


VOUS = Form(
    "vous",
    regex.compile(
        r"\b(?:(?i:(?<!ez-|[êei]tes-)vous|votre|vos|vôtres?|[êe]tes)"
        r"|(?!(?i:chez|assez|nez|rez|rendez-vous|merguez|laissez-(?:faire|passer))\b|Allez(?:,| !))"
        rf"(?:{SENTENCE_START}\p{{Lu}})?\p{{Ll}}+ez"
        r"|(?<=(?:(?:^|[,.!?:])\W*|\b(?i:tu|vous) )(?i:(?:ne|[mt]e|l[ea]s?|lui|nous|en|y) )*)(?i:faites"
        r"|dites)|(?:faites|dites)(?=-)"
        rf"|(?i:{'|'.join(_OTHER_PERSONS)})(?=-tu\b))\b"
    ),
    ("vous", "Vous", "-vous", "-Vous", "votre"),
    ("Sir, can you tell me what you think?", "Monsieur, pouvez-vous me dire ce que vous pensez ?"),
    _with_vous,
)
TU = Form(
    "tu",
    regex.compile(
        r"\b(?:(?i:(?<!est )tu|te|toi|ta|tes)\b|(?<!-)[Tt](?=['’])"
        r"|(?P<homonym>(?i:(?<!\b(?:le|un|du|au|ce|son|mon|votre|leur|même|bon) )ton|(?<=\bl[ea]s? )tien(?:ne)?s?))\b"
        r"|(?<=^\W*(?:Ne |N['’])?(?:me |m['’])?)(?!(?:Dans|Sans|Sous|Tous|Alors|Mais|Juste|Je|Ne|De"
        r"|Comme|Ensuite|Puis)\b)"
        r"(?P<command>Sois\b|\w+(?:(?<![dtiou]r)e|(?<!on|[ia]te)s)"
        r"(?=-(?:moi|nous|l[eau])| (?:pas|ici|l[ea]s?|une?|ce|ça|cette)\b| l['’])))"
    ),
    ("tu", "Tu", "-tu", "toi", "te"),
    ("Do you know what you want?", "Sais-tu ce que tu veux ?"),
    _with_tu,
)
FRENCH = Language(VOUS, TU, VOUS)
