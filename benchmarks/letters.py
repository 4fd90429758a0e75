"""How often the repair restores what t5-small's tokenizer loses from reference translations.

python benchmarks/letters.py $MHNMT_DATA
"""

import argparse
import re
import time
import unicodedata
from collections import Counter
from pathlib import Path

from transformers import AutoTokenizer, PreTrainedConfig

from hf_mhnmt.backbones.codec import Codec
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.portable.unknown_token import marked_text
from hf_mhnmt.prose.spelling import UNKNOWN, fold, shipped_spelling

# News, which no table was learnt from, where there is any.
TESTS = {
    "de": ["wmt_news", "ntrex"],
    "fr": ["wmt_news", "ntrex"],
    "ro": ["wmt_news", "ntrex"],
    "es": ["tatoeba"],
    "nl": ["tatoeba"],
}
COMMA_BELOW = str.maketrans("ŞşŢţ", "ȘșȚț")
WORD_WITH_OE = re.compile(r"\w*(oe|œ)\w*")


def measure(codec: Codec, references: list[str]) -> dict[str, Counter[str]]:
    """Outcomes for each damaged word, by whether it lost the language's own characters or others."""
    spelling = shipped_spelling(codec.tgt_lang)
    results: dict[str, Counter[str]] = {"own": Counter(), "other": Counter(), "oe": Counter()}
    for reference, ids in zip(references, codec.encode_targets(references), strict=True):
        texts = (unicodedata.normalize("NFKC", reference), marked_text(codec.tokenizer, ids), codec.decode(ids))
        if len({len(text.split()) for text in texts}) > 1:
            continue
        for word, damaged, repaired in zip(*(text.split() for text in texts), strict=True):
            if UNKNOWN in damaged:
                kind = "own" if spelling.is_native("".join(set(word) - set(damaged))) else "other"
                same = repaired.translate(COMMA_BELOW) == word.translate(COMMA_BELOW)
                results[kind]["right" if same else "marked" if UNKNOWN in repaired else "wrong"] += 1
            elif codec.tgt_lang == "fr" and (found := WORD_WITH_OE.search(fold(repaired))):
                results["oe"][f"{'joined' if repaired != damaged else 'kept'} {found[0]}"] += 1
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    data = parser.parse_args().data
    tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
    for language, names in TESTS.items():
        corpora = (Corpus(data / name / f"test.en-{language}.jsonl.gz", "en", language) for name in names)
        references = [pair.target for corpus in corpora for document in corpus.documents() for pair in document]
        start = time.perf_counter()
        shipped_spelling(language)
        print(f"{language}: {len(references):,} sentences, table read in {time.perf_counter() - start:.3f} s")
        for kind, outcomes in measure(Codec(PreTrainedConfig(), tokenizer, "en", language), references).items():
            if outcomes:
                print(f"  {kind}: {', '.join(f'{outcome} {count}' for outcome, count in sorted(outcomes.items()))}")


if __name__ == "__main__":
    main()
