"""Does the translation that a user reads agree with itself? It scores the model-labelled sets in context_sets/.

python benchmarks/real_output.py --to de [--model M] [--no-context] [--split validation] [--show] [--scores FILE]
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of

SETS = Path(__file__).parent / "context_sets"
PRONOUNS = {
    ("de", "subject"): {"er": "m", "ihn": "m", "sie": "f", "es": "n"},
    ("de", "object"): {"er": "wrong case", "ihn": "m", "sie": "f", "es": "n"},
    ("fr", "subject"): {"il": "m", "elle": "f"},
    ("fr", "object"): {"le": "m", "la": "f"},
}
# What looks like one of those pronouns and is none: the polite Sie within a sentence, and fixed phrases.
LOOKALIKES = {"de": r"(?<=[\w,] )Sie\b", "fr": r"(?i)\bil (y a|faut|(vous|te) plaît)"}
ADDRESS = {
    "de": {
        "familiar": r"(?i)\b(du|dich|dir|dein\w*)\b",
        "polite": r"\b(Sie|Ihnen|Ihre?[mnrs]?)\b",
        "plural": r"\beu(ch|er|re)",
    },
    "fr": {"familiar": r"(?i)\b(tu|te|toi|ton|ta|tes)\b|\bt['’]", "polite": r"(?i)\b(vous|votre|vos|vôtre)\b"},
}


def written_noun(sentence: str, nouns: list[str], language: str) -> str | None:
    """The longest of `nouns` in the sentence. In German it may be declined, or end a compound."""
    pattern = r"{}(e?[sn])?\b" if language == "de" else r"\b{}\b"
    found = [noun for noun in nouns if re.search(pattern.format(re.escape(noun)), sentence.replace("’", "'"), re.I)]
    return max(found, key=len, default=None)


def pronoun_is_right(item: dict, translation: list[str], language: str) -> bool | None:
    """None if the model's noun is not a labelled one, or an elided l' hides the gender. No pronoun is wrong."""
    noun = written_noun(translation[item["noun_in"]], list(item[language]), language)
    forms, last = PRONOUNS[language, item["role"]], re.sub(LOOKALIKES[language], "", translation[-1])
    genders = {forms[word] for word in re.findall(r"\w+", last.lower()) if word in forms}
    is_elided = (language, item["role"]) == ("fr", "object") and not genders and re.search(r"\bl['’]", last, re.I)
    return None if noun is None or is_elided else genders == {item[language][noun]}


def address_is_kept(item: dict, translation: list[str], language: str) -> bool | None:
    used = [form for line in translation for form, pattern in ADDRESS[language].items() if re.search(pattern, line)]
    return len(set(used)) == 1 if len(used) > 1 else None


def term_is_kept(item: dict, translation: list[str], language: str) -> bool | None:
    """None if no sentence has any of the labelled translations."""
    used = {written_noun(sentence, item[language], language) for sentence in translation}
    return None if used == {None} else len(used) == 1


def word_is_right(item: dict, translation: list[str], language: str) -> bool | None:
    """For a sense or a gender that only an earlier sentence tells. None if no labelled word is there."""
    right, wrong = (
        any(re.search(pattern, translation[-1].replace("’", "'"), re.I) for pattern in item[language][side])
        for side in ("right", "wrong")
    )
    return (right and not wrong) if right or wrong else None


JUDGES = {
    "pronouns": pronoun_is_right,
    "address": address_is_kept,
    "terms": term_is_kept,
    "senses": word_is_right,
    "genders": word_is_right,
}


def summary(verdicts: list[bool | None]) -> str:
    counts = Counter(verdicts)
    judged = counts[True] + counts[False]
    return f"{counts[True]} of {judged} ({counts[True] / max(1, judged):.1%}), and {counts[None]} not judged"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_options(parser)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--show", action="store_true", help="print the translations that are not right")
    parser.add_argument("--scores", type=Path, help="write each document's verdict to this file")
    arguments = parser.parse_args()
    translator, options, scores = open_translator(arguments), options_of(arguments), {}
    for path in sorted(SETS.glob(f"*.{arguments.split}.jsonl")):
        name = path.name.partition(".")[0]
        items = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        results = translator.translate([item["sentences"] for item in items], options)
        translations = [[result.texts[0] for result in document] for document in results]
        verdicts = scores[name] = [
            JUDGES[name](*pair, arguments.target) for pair in zip(items, translations, strict=True)
        ]
        for verdict, translation in zip(verdicts, translations, strict=True):
            if arguments.show and not verdict:
                print("  wrong:" if verdict is False else "  not judged:", *translation)
        print(f"{name}: {summary(verdicts)}")
        groups: dict[str, list[bool | None]] = {}
        for item, verdict in zip(items, verdicts, strict=True):
            for group in (
                (item["role"], f"{len(item['sentences']) - 1 - item['noun_in']} back") if "role" in item else ()
            ):
                groups.setdefault(group, []).append(verdict)
        for group in sorted(groups):
            print(f"  {group}: {summary(groups[group])}")
    if arguments.scores:
        write_file(arguments.scores, json.dumps(scores, separators=(",", ":")).encode())


if __name__ == "__main__":
    main()
