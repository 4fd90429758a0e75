"""Which stand-ins for a literal does a model copy, and what do they cost the rest of the sentence?

    python benchmarks/placeholders.py $MHNMT_DATA/wmt_news/validation.en-de.jsonl.gz --to de

Names and numbers that a sentence shares with its reference are replaced, translated greedily, and put back.
"""

import argparse
import re
from itertools import islice

from sacrebleu import corpus_chrf
from transformers import pipeline

from hf_mhnmt.corpora.corpus import Corpus

SHAPES = {
    "none": None,
    "X1": ["X1", "X2", "X3"],
    "ZXA": ["ZXA", "ZXB", "ZXC"],
    "101": ["101", "102", "103"],
    "[1]": ["[1]", "[2]", "[3]"],
    "#1": ["#1", "#2", "#3"],
    "<extra_id_0>": ["<extra_id_0>", "<extra_id_1>", "<extra_id_2>"],
}


def replace_words(text, replacements):
    pattern = "|".join(rf"(?<!\w){re.escape(word)}(?!\w)" for word in replacements)
    return re.sub(pattern, lambda match: replacements[match[0]], text)


def shared_words(source, reference):
    found = re.findall(r"(?<= )(?:[A-Z][a-z]{2,}|\d+)(?=[ ,.])", source)
    return [word for word in found if source.count(word) == reference.count(word) == 1][:3]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--to", required=True)
    parser.add_argument("--model")
    parser.add_argument("--sentences", type=int, default=200)
    arguments = parser.parse_args()

    pairs = (pair for document in Corpus(arguments.corpus, "en", arguments.to).documents() for pair in document)
    usable = ((s, r, words) for s, r in pairs if len(s) < 100 and (words := shared_words(s, r)))
    cases = list(islice(usable, arguments.sentences))
    pipe = pipeline(f"translation_en_to_{arguments.to}", model=arguments.model)
    decoder = pipe.translator.decoder(pipe.options_with(num_beams=1))
    for name, shape in SHAPES.items():
        tables = [dict(zip(words, shape or words, strict=False)) for _, _, words in cases]
        masked = [replace_words(source, table) for (source, _, _), table in zip(cases, tables, strict=True)]
        drafts = decoder.draft(masked)
        copied, restored = 0, []
        for sentence, table in zip(masked, tables, strict=True):
            copied += all(drafts[sentence].count(stand_in) == 1 for stand_in in table.values())
            restored.append(replace_words(drafts[sentence], {new: old for old, new in table.items()}))
        score = corpus_chrf(restored, [[reference for _, reference, _ in cases]]).score
        print(f"{name:14} all copied once in {copied} of {len(cases)} sentences, chrF {score:.1f}", flush=True)


if __name__ == "__main__":
    main()
