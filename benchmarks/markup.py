"""Does every inline tag of an XLIFF file survive, and does each pair land on the right words?

    python benchmarks/markup.py $MHNMT_DATA/markup/validation.en-de.jsonl.gz --to de

It samples the rows of five words or more that have a pair of tags around words. The words inside each pair are scored
against those inside the reference's. A pair around the whole row is easy, so the others are also scored alone.
"""

import argparse
import gzip
import json
import random
import re

from lxml import etree
from sacrebleu import corpus_chrf
from transformers import pipeline

from hf_mhnmt.prose.spans import has_words


def rows_of(path, language):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [(row["en"], row[language]) for row in (json.loads(line)["translation"] for line in lines)]


def as_xliff(sources):
    units = "".join(f'<trans-unit id="{n}"><source>{source}</source></trans-unit>' for n, source in enumerate(sources))
    return f'<xliff version="1.2"><file source-language="en"><body>{units}</body></file></xliff>'


def targets_of(xliff):
    etree.fromstring(xliff)
    return re.findall(r"(?s)<target[^>]*>(.*?)</target>", xliff)


def tags_of(row):
    return sorted(re.findall(r"<[^>]*>", row))


def texts_of(row):
    """The text inside each pair by its id, and the whole text under None."""
    root = etree.fromstring(f"<g>{row}</g>")
    return {pair.get("id"): " ".join("".join(pair.itertext()).split()) for pair in root.iter("g")}


def pairs_of(row):
    """The ids of the pairs around words, each with whether it leaves some of the row's words outside."""
    texts = texts_of(row)
    return {key: has_words(texts[None].replace(text, "", 1)) for key, text in texts.items() if key and has_words(text)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--to", required=True)
    parser.add_argument("--model")
    parser.add_argument("--rows", type=int, default=50)
    parser.add_argument("--partial", action="store_true", help="only rows with a pair around a part of the words")
    arguments = parser.parse_args()

    rows = [row for row in rows_of(arguments.corpus, arguments.to) if len(texts_of(row[0])[None].split()) >= 5]
    rows = [row for row in rows if (any(pairs_of(row[0]).values()) if arguments.partial else pairs_of(row[0]))]
    rows = random.Random(0).sample(rows, min(arguments.rows, len(rows)))
    pipe = pipeline(f"translation_en_to_{arguments.to}", model=arguments.model)
    (result,) = pipe(as_xliff(source for source, _ in rows), format="xliff", context=False)
    outputs = targets_of(result["translation_text"])

    whole = sum(tags_of(output) == tags_of(source) for output, (source, _) in zip(outputs, rows, strict=True))
    print(f"every tag survives in {whole} of {len(rows)} rows")
    scored = {"whole rows": [], "all pairs": [], "pairs around a part": []}
    for output, (source, reference) in zip(outputs, rows, strict=True):
        ours, theirs = texts_of(output), texts_of(reference)
        scored["whole rows"].append((ours[None], theirs[None]))
        for key, is_partial in pairs_of(source).items():
            for name in ["all pairs", "pairs around a part"][: 1 + is_partial]:
                scored[name].append((ours[key], theirs[key]))
    for name, pairs in scored.items():
        score = corpus_chrf([ours for ours, _ in pairs], [[theirs for _, theirs in pairs]]).score
        print(f"{name:20} chrF {score:.1f} over {len(pairs)}")


if __name__ == "__main__":
    main()
