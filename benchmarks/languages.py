"""How often English is taken for another language, and how much of the target language is recognised.

    python benchmarks/languages.py --to de

It reads each distinct segment of the validation corpora under $MHNMT_DATA as a document of its own. No model runs.
"""

import argparse
import os
from pathlib import Path

from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.documents.files import text_segment
from hf_mhnmt.documents.identification import require_language
from hf_mhnmt.documents.parts import Conversion
from hf_mhnmt.documents.splicing import Sentence, Splitter, splice_all
from hf_mhnmt.errors import InputError
from hf_mhnmt.translation.wishes.language import Foreign, LanguageAdvisor, LeftAlone

SHORT = 5  # words


def verdicts(text: str, target: str) -> tuple[bool, bool, bool]:
    """Whether a sentence of it is left alone, whether one is warned of, and whether a third target refuses it."""
    file = text_segment("", text, None, split_sentences=True)
    found = splice_all(file.parts(Conversion("en", None)), Splitter("en")).sentences
    document = [(each, None) for each in found if isinstance(each, Sentence)]
    kinds = set(map(type, LanguageAdvisor("en", target, warns=True)(document, goes_on=False)))
    try:
        require_language(file, "en", None)
    except InputError:
        return LeftAlone in kinds, Foreign in kinds, True
    return LeftAlone in kinds, Foreign in kinds, False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", dest="target", required=True)
    target = parser.parse_args().target
    paths = Path(os.environ["MHNMT_DATA"]).glob(f"*/validation.en-{target}.jsonl.gz")
    pairs = [pair for path in paths for document in Corpus(path, "en", target).documents() for pair in document]
    for language, texts in (("en", {pair.source for pair in pairs}), (target, {pair.target for pair in pairs})):
        for is_short in (True, False):
            found = [verdicts(text, target) for text in texts if (len(text.split()) <= SHORT) == is_short]
            left, warned, refused = map(sum, zip(*found, strict=True))
            size = f"{'up to' if is_short else 'over'} {SHORT} words"
            print(f"{language}, {size}: of {len(found)}, {left} left alone, {warned} warned of, {refused} refused")


if __name__ == "__main__":
    main()
