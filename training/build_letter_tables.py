"""Build the spelling tables in hf_mhnmt/prose/tables/ from corpora whose terms let them ship.

python training/build_letter_tables.py $MHNMT_DATA
"""

import argparse
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from hf_mhnmt.atomic import write_file
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.prose.letter_repair import LIGATURES
from hf_mhnmt.prose.spelling import Spelling
from hf_mhnmt.prose.tables.spelling_tables import TABLES

CORPORA = {
    "de": ["bcontrast", "contrapro", "europarl", "msctd", "tatoeba"],
    "es": ["tatoeba"],
    "fr": ["diabla", "europarl", "scat", "tatoeba"],
    "nl": ["tatoeba"],
    "ro": ["tatoeba"],
}
# Control characters and Ã before a symbol are the marks of text that was once read in the wrong encoding.
DAMAGED = re.compile(r"[\x80-\x9f\ufffd]|[ÃÂ][\xa0-\xbf]")
WORD = re.compile(r"\w+")


def training_text(data: Path, language: str) -> list[str]:
    corpora = (Corpus(data / name / f"train.en-{language}.jsonl.gz", "en", language) for name in CORPORA[language])
    targets: Iterator[str] = (pair.target for corpus in corpora for document in corpus.documents() for pair in document)
    if (wikipedia := data / "mt_geneval" / f"contrastive_validation.en-{language}.jsonl.gz").exists():
        targets = chain(targets, (e.correct for e in Corpus(wikipedia, "en", language).contrastive_examples()))
    return [unicodedata.normalize("NFC", text) for text in dict.fromkeys(targets) if not DAMAGED.search(text)]


def with_ligatures(sentences: list[str], ligatures: dict[str, str]) -> list[str]:
    """Writers often type the two letters. Join them in each word of which a tenth or more of the uses are joined."""
    counts = Counter(word for sentence in sentences for word in WORD.findall(sentence.lower()))

    def respell(match: re.Match[str]) -> str:
        joined = match[0]
        for pair, ligature in ligatures.items():
            joined = joined.replace(pair, ligature)
        return joined if 9 * counts[joined.lower()] >= counts[match[0].lower()] else match[0]

    return [WORD.sub(respell, sentence) for sentence in sentences]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    data = parser.parse_args().data
    for language in CORPORA:
        sentences = with_ligatures(training_text(data, language), LIGATURES.get(language, {}))
        table = Spelling.learn(sentences).to_bytes()
        write_file(TABLES / f"{language}.json.xz", table)
        print(f"{language}: {len(sentences):,} sentences, {len(table):,} bytes")


if __name__ == "__main__":
    main()
