"""Exact matches on interface strings, for the bare backbone and for the product.

    python benchmarks/labels.py --to de [--model M] [--most N] [--format po] godot/validation ui_labels/validation

Each name is a corpus under $MHNMT_DATA, and each string is a document of its own. The bare backbone searches
alone, with no adapters, stand-ins, examples or checks.
"""

import argparse
import io
import os
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po
from quality import sample
from sacrebleu import corpus_chrf

from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.portable.two_pass import Observer


def corpus_path(name: str, language: str) -> Path:
    return Path(os.environ["MHNMT_DATA"], f"{name}.en-{language}.jsonl.gz")


def scores(found: list[str], references: list[str]) -> str:
    exact = sum(map(str.__eq__, found, references))
    return f"{exact} exact, chrF {corpus_chrf(found, [references]).score:.1f}"


def bare(translator, options, sources: list[str]) -> list[str]:
    decoder = translator.decoder(options)
    return [best.text for best, *_ in decoder(decoder.codec.source_inputs(sources), Observer().advance)]


def as_strings(translator, options, sources: list[str]) -> list[str]:
    return [result.texts[0] for (result,) in translator.translate([[source] for source in sources], options)]


def as_catalogue(translator, options, sources: list[str]) -> list[str]:
    catalogue, file = Catalog(), io.BytesIO()
    for source in sources:
        catalogue.add(source)
    write_po(file, catalogue, omit_header=True)
    ((result,),) = translator.translate([[file.getvalue().decode()]], options.updated(format="po"))
    filled = read_po(io.StringIO(result.texts[0]))
    return [filled[source].string for source in sources]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    add_model_options(parser)
    parser.add_argument("--backbone", default="google-t5/t5-base", help="the model to compare with")
    parser.add_argument("--most", type=int, help="strings of each corpus")
    parser.add_argument("--format", choices=["text", "po"], default="text", help="give strings, or one catalogue")
    arguments = parser.parse_args()
    translator, options = open_translator(arguments), options_of(arguments)
    backbone = open_translator(arguments, arguments.backbone)
    for name in arguments.corpora:
        corpus = Corpus(corpus_path(name, arguments.target), "en", arguments.target)
        pairs = sample([pair for document in corpus.documents() for pair in document], arguments.most)
        sources, references = map(list, zip(*pairs, strict=True))
        product = as_catalogue if arguments.format == "po" else as_strings
        before = scores(bare(backbone, options, sources), references)
        after = scores(product(translator, options, sources), references)
        print(f"{name}: {len(pairs)} strings, bare backbone {before}, product {after}", flush=True)


if __name__ == "__main__":
    main()
