"""What context does to real text and to contrastive scores, on whole test sets or on even samples of them.

    python benchmarks/quality.py --to de [--model M] [--guidance W] [--most N] [--changes FILE] ted/test ntrex/test ...

Each name is a corpus under $MHNMT_DATA. Parallel text is translated once, and its drafts are the baseline.
"""

import argparse
import json
import os
import re
from pathlib import Path

from hf_mhnmt.atomic import write_file
from hf_mhnmt.cli.model_options import add_model_options, open_translator, options_of
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.evaluation.contrastive import accuracy_scores, contrastive_outcomes
from hf_mhnmt.evaluation.parallel import paired_p_values, parallel_scores
from hf_mhnmt.portable.two_pass import Observer

PASSAGE = 12  # segments


def sample(items: list, most: int | None) -> list:
    """Evenly spread."""
    return items if not most or most >= len(items) else [items[index * len(items) // most] for index in range(most)]


def sampled_passages(documents, size: int, most: int) -> list:
    """Passages of `size` segments, with `most` segments in all."""
    passages = [pairs[start : start + size] for pairs in documents for start in range(0, len(pairs), size)]
    return sample([passage for passage in passages if len(passage) == size], most // size)


def straightened(documents: list[list[str]]) -> list[list[str]]:
    """Corpora differ in their quotation marks, and BLEU counts each as a word."""
    return [[re.sub("[„“”«»]", '"', text) for text in document] for document in documents]


def parallel(translator, options, corpus: Corpus, most: int | None, changes: list[dict]) -> str:
    documents = list(corpus.documents())
    if most:
        documents = sampled_passages(documents, PASSAGE, most)
    results = translator.translate([[pair.source for pair in pairs] for pairs in documents], options)
    finals = [[result.texts[0] for result in document] for document in results]
    drafts, changed = [], 0
    for document in results:
        drafts.append([])
        earlier = []
        for result in document:
            text = result.texts[0]
            for sentence in result.sentences:
                # A retry is no work of context, so the baseline keeps it.
                if sentence.modelled and sentence.modelled[1] != sentence.modelled[2]:
                    text, changed = text.replace(sentence.translation, sentence.draft, 1), changed + 1
                    changes.append({"earlier": earlier[-2:], **sentence._asdict()})
                earlier.append([sentence.source, sentence.translation])
            drafts[-1].append(text)
    references, language = [[pair.target for pair in pairs] for pairs in documents], corpus.languages[1]
    before, after = (parallel_scores(each, references, language) for each in (drafts, finals))
    straight = parallel_scores(straightened(finals), straightened(references), language)["bleu"]
    p_value = paired_p_values(finals, drafts, references, language)["bleu"]
    return (
        f"{after['segments']} segments, BLEU {before['bleu']:.2f} -> {after['bleu']:.2f} (p = {p_value:.2f}), "
        f"chrF {before['chrf']:.2f} -> {after['chrf']:.2f}, {changed} sentences changed, "
        f"BLEU {straight:.2f} with straight quotation marks on both sides"
    )


def contrastive(translator, options, corpus: Corpus, most: int | None) -> str:
    examples = sample(list(corpus.contrastive_examples()), most)
    outcomes = contrastive_outcomes(translator.decoder(options), examples, options.context, Observer())
    scores = accuracy_scores(outcomes, examples)
    control = f", {scores['wrong_context_accuracy']:.1%} with wrong context" if outcomes[1] else ""
    return f"{len(examples)} examples, {scores['accuracy']:.1%}{control}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    add_model_options(parser)
    parser.add_argument("--most", type=int, help=f"examples, or segments in passages of {PASSAGE}, of each corpus")
    parser.add_argument("--changes", type=Path, help="write the sentences that context changed to this file")
    arguments = parser.parse_args()
    translator, options, changes = open_translator(arguments), options_of(arguments), []
    for name in arguments.corpora:
        corpus = Corpus(
            Path(os.environ["MHNMT_DATA"], f"{name}.en-{arguments.target}.jsonl.gz"), "en", arguments.target
        )
        given = translator, options, corpus, arguments.most
        print(f"{name}: {contrastive(*given) if corpus.is_contrastive() else parallel(*given, changes)}", flush=True)
    if arguments.changes:
        write_file(arguments.changes, "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in changes).encode())


if __name__ == "__main__":
    main()
