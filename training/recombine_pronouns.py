"""Make English-German pronoun examples whose answer depends on the context alone, by recombining corpus sentences.

In ContraPro the sentence often gives the pronoun away, and the antecedent is often outside the context. Here a sentence
with one clear noun is followed by an unrelated ContraPro training sentence, in the variant that agrees with that noun.

python training/recombine_pronouns.py $MHNMT_DATA runs/recombined.en-de.jsonl
"""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hf_mhnmt.atomic import write_file
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.corpora.records import ContrastiveExample, Pair

CORPORA = ("tatoeba", "msctd", "bcontrast", "contrapro", "europarl")
EXAMPLES = 8100
GENDERS = ("er", "sie", "es")
PRONOUNS = {"er": "er", "ihn": "er", "sie": "sie", "es": "es"}
TELLING_ARTICLES = {"einen": "er", "eine": "sie", "einer": "sie", "das": "es"}
DETERMINER = re.compile(r"d(er|ie|as|en)|dies(e[rsn]?)|(k?ein|[mds]ein|ihr|unser)(en?)?")
PREPOSITION = re.compile(
    r"an|auf|aus|bei|durch|für|gegen|hinter|in|mit|nach|neben|ohne|über|um|unter|von|vor|zu|am|im|ins|vom|zu[mr]"
)
POLITE_PRONOUN = re.compile(r"Sie|Ihnen|Ihr\w*")
# "It" does not stand for a person or a time.
NO_ANTECEDENT = re.compile(
    r".*(mann|frau|vater|mutter|bruder|schwester|sohn|tochter|onkel|tante|freund|freundin|kind|junge|mädchen|herr|dame"
    r"|lehrer|arzt|chef|chefin|papa|mama|nachbar|kerl|typ|person|mensch|gott|erin|tag|woche|monat|jahr|abend|morgen|nacht|stunde|minute"
    r"|zeit|mal|moment|weile|ahnung|menge)"
)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def noun_positions(pair: Pair) -> list[int]:
    """German words that have a capital, and are neither first nor a name that the English has too."""
    names = set(words(pair.source))
    found = enumerate(words(pair.target))
    return [
        i for i, word in found if i and word[0].isupper() and word not in names and not POLITE_PRONOUN.fullmatch(word)
    ]


def words_before(pair: Pair, position: int) -> list[str]:
    """The words before a noun, nearest first, past one adjective."""
    before = [word.lower() for word in reversed(words(pair.target)[:position])]
    is_adjective = re.search("e[nrs]?$", before[0]) and not (
        DETERMINER.fullmatch(before[0]) or before[0] in TELLING_ARTICLES
    )
    return [*before[1 if is_adjective else 0 :], "", ""]


def learn_genders(pairs: Iterable[Pair]) -> dict[str, str]:
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        for position in noun_positions(pair):
            if gender := TELLING_ARTICLES.get(words_before(pair, position)[0]):
                votes[words(pair.target)[position]][gender] += 1
    best = {noun: counts.most_common(1)[0] for noun, counts in votes.items()}
    return {noun: gender for noun, (gender, count) in best.items() if count >= 0.8 * votes[noun].total()}


def antecedent(pair: Pair) -> str | None:
    """The sentence's one noun that has a determiner and is not a person, a time or the object of a preposition."""
    german = words(pair.target)
    if len(german) > 12 or re.search(r"\bit\b|[.!?] ", pair.source, re.I):
        return None
    free = [
        position
        for position in noun_positions(pair)
        if not NO_ANTECEDENT.fullmatch(german[position].lower())
        and not any(map(PREPOSITION.fullmatch, words_before(pair, position)[:2]))
    ]
    return german[free[0]] if len(free) == 1 and DETERMINER.fullmatch(words_before(pair, free[0])[0]) else None


def variants(example: ContrastiveExample) -> dict[str, str] | None:
    """A short sentence's translation by gender, if its one "it" must refer to something outside it."""
    if example.category == "es" or [word.lower() for word in words(example.source)].count("it") != 1:
        return None
    texts = [example.correct, *example.incorrect]
    split = [words(text.lower()) for text in texts]
    if len(split[0]) > 9 or noun_positions(Pair(example.source, example.correct)):
        return None
    differing = [column for column in zip(*split, strict=False) if len(set(column)) > 1]
    found = {PRONOUNS.get(word, ""): text for word, text in zip(differing[0], texts, strict=True)} if differing else {}
    if len(differing) != 1 or set(found) != set(GENDERS):
        return None
    # "sie" hides its case, so ContraPro's "er" for it is trusted only where "It" is plainly the subject.
    trusted = example.category == "er" or "ihn" in differing[0] or words(example.source)[0] == "It"
    return found if trusted else None


def recombine(pairs: list[Pair], examples: Iterable[ContrastiveExample], count: int) -> Iterator[dict[str, Any]]:
    rng, genders = random.Random(0), learn_genders(pairs)
    openings: dict[str, dict[str, list[Pair]]] = {gender: defaultdict(list) for gender in GENDERS}
    for pair in pairs:
        if (noun := antecedent(pair)) in genders:
            openings[genders[noun]][noun].append(pair)
    followers = [(example.source, found) for example in examples if (found := variants(example))]
    asides = [
        p
        for p in pairs
        if len(words(p.source)) <= 4 and not noun_positions(p) and not re.search(r"\bit\b", p.source, re.I)
    ]

    def opening(gender: str) -> Pair:  # by noun, so that frequent nouns do not crowd out the rest
        return rng.choice(rng.choice(list(openings[gender].values())))

    def follower(gender: str) -> Pair:
        source, found = rng.choice(followers)
        return Pair(source, found[gender])

    for index in range(count):
        gender, other = GENDERS[index % 3], rng.choice(GENDERS)
        before = rng.choice(
            [[], [opening(other)], [opening(other), follower(other)], [opening(other), follower(other)]]
        )
        after = rng.choices([[], [rng.choice(asides)], [follower(gender)]], weights=[7, 2, 1])[0]
        context = [*before, opening(gender), *after][-3:]
        source, found = rng.choice(followers)
        yield {
            "source_context": [pair.source for pair in context],
            "source": source,
            "target_context": [pair.target for pair in context],
            "correct": found[gender],
            "incorrect": [text for name, text in found.items() if name != gender],
            "category": gender,
        }


def main(data: Path, output: Path) -> None:
    corpora = [Corpus(data / name / "train.en-de.jsonl.gz", "en", "de") for name in CORPORA]
    pairs = list(dict.fromkeys(pair for corpus in corpora for document in corpus.documents() for pair in document))
    examples = Corpus(data / "contrapro/contrastive_train.en-de.jsonl.gz", "en", "de").contrastive_examples()
    rows = recombine(pairs, examples, EXAMPLES)
    write_file(output, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
