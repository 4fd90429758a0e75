"""Our decoder and its peers on the same weights, sentences, beams and threads, in turn in one run.

    python benchmarks/speed.py [--corpora ted/test ntrex/test] [--systems ...] [--sentences N] [--small]

Each system has a process of its own, which loads the model and warms up before the clock starts. Tokenising and
detokenising are timed. The corpora are read from $MHNMT_DATA.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

BUNDLED = {"google-t5/t5-base": "en-de", "google-t5/t5-small": "en-de-small"}
PREFIX = "translate English to German: "
PEER_BATCH = 32

# By name: what runs, its options, and the system that its speed is compared with.
SYSTEMS = {
    "ct2-int8": ("ctranslate2", {"compute_type": "int8"}, None),
    "int8": ("ours", {"precision": "int8"}, "ct2-int8"),
    "multihop-int8": ("ours", {"precision": "int8", "context": True}, "ct2-int8"),
    "pipeline": ("ours", {"precision": "int8", "checked": True}, "ct2-int8"),
    "multihop-pipeline": ("ours", {"precision": "int8", "context": True, "checked": True}, "ct2-int8"),
    "ct2-int8-greedy": ("ctranslate2", {"compute_type": "int8", "beams": 1}, None),
    "int8-greedy": ("ours", {"precision": "int8", "num_beams": 1}, "ct2-int8-greedy"),
    "generate": ("transformers", {}, None),
    "ct2-fp32": ("ctranslate2", {"compute_type": "float32"}, "generate"),
    "fp32": ("ours", {"precision": "fp32"}, "generate"),
    "int8-all-beams": ("ours", {"precision": "int8", "approximate": False}, "ct2-int8"),
    "multihop-fp32": ("ours", {"precision": "fp32", "context": True}, "ct2-int8"),
}


def ours(backbone, folder, threads, context=False, checked=False, **options):
    """`checked` is the whole pipeline, which also splits the text, masks literals, checks and retries."""
    import torch
    from transformers import pipeline

    import hf_mhnmt
    from hf_mhnmt.portable.two_pass import Observer, two_passes
    from hf_mhnmt.translation.job import CHUNK_SENTENCES

    torch.set_num_threads(threads)
    model = hf_mhnmt.bundled_model(BUNDLED[backbone]) if context else backbone
    pipe = pipeline("translation_en_to_de", model=model, device="cpu", context=context, **options)

    def translate(documents):
        if checked:
            found = pipe.translator.translate(documents, pipe.options)
            return [result.texts[0] for document in found for result in document]
        decoder, chunks = pipe.translator.decoder(pipe.options), [[]]
        for document in documents:  # as the pipeline does, so that the states of a chunk stay in memory
            if sum(map(len, chunks[-1])) + len(document) > CHUNK_SENTENCES:
                chunks.append([])
            chunks[-1].append(document)
        found = (document for chunk in chunks for document in two_passes(decoder, chunk, context, Observer()))
        return [passes.final[0].text for document in found for passes in document]

    return translate


def ctranslate2(backbone, folder, threads, compute_type, beams=4):
    import ctranslate2
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    translator = ctranslate2.Translator(folder, compute_type=compute_type, intra_threads=threads)

    def translate(documents):
        sources = tokenizer.encode_batch([PREFIX + sentence for document in documents for sentence in document])
        found = translator.translate_batch([s.tokens for s in sources], beam_size=beams, max_batch_size=PEER_BATCH)
        return tokenizer.decode_batch([list(map(tokenizer.token_to_id, each.hypotheses[0])) for each in found])

    return translate


def transformers(backbone, folder, threads):
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    torch.set_num_threads(threads)
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(backbone), AutoTokenizer.from_pretrained(backbone)

    def translate(documents):
        sentences, found = [sentence for document in documents for sentence in document], {}
        ordered = sorted(sentences, key=len)
        for batch in (ordered[start : start + PEER_BATCH] for start in range(0, len(ordered), PEER_BATCH)):
            inputs = tokenizer([PREFIX + sentence for sentence in batch], padding=True, return_tensors="pt")
            limit = 3 * inputs["input_ids"].shape[1] + 10
            ids = model.generate(**inputs, num_beams=4, early_stopping=True, max_new_tokens=limit)
            found.update(zip(batch, tokenizer.decode(ids, skip_special_tokens=True), strict=True))
        return [found[sentence] for sentence in sentences]

    return translate


def convert(backbone, folder):
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(backbone, copy_files=["tokenizer.json"]).convert(folder, force=True)


def measure(name, backbone, folder, threads, documents):
    kind, options, _ = SYSTEMS[name]
    translate = globals()[kind](backbone, folder, threads, **options)
    translate([["This warms the system up.", "It takes a moment."]])
    start = time.perf_counter()
    translations = translate(documents)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (10**6 if sys.platform == "darwin" else 10**3), translations


def apart(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def first_documents(corpus, sentences):
    from hf_mhnmt.corpora.corpus import Corpus

    documents = []
    for pairs in Corpus(Path(os.environ["MHNMT_DATA"], f"{corpus}.en-de.jsonl.gz"), "en", "de").documents():
        documents.append(list(islice(pairs, sentences - sum(map(len, documents)))))
    return [document for document in documents if document]


def main():
    from sacrebleu import corpus_bleu
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["ted/test", "ntrex/test"])
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--sentences", type=int, default=sys.maxsize)
    parser.add_argument("--rounds", type=int, default=1, help="the quickest counts")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--small", action="store_true", help="t5-small and the small tier, in place of t5-base")
    arguments = parser.parse_args()
    backbone = "google-t5/t5-small" if arguments.small else "google-t5/t5-base"
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        apart(convert, backbone, folder)
        tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        for corpus in arguments.corpora:
            documents, seconds = first_documents(corpus, arguments.sentences), {}
            sources = [[pair.source for pair in document] for document in documents]
            references = [pair.target for document in documents for pair in document]
            print(f"{corpus}, {len(references)} sentences\n{'':18}tokens/s    BLEU  peak MB  speed", flush=True)
            for name in arguments.systems * arguments.rounds:
                taken, peak, translations = apart(measure, name, backbone, folder, arguments.threads, sources)
                seconds[name], peer = min(taken, seconds.get(name, taken)), SYSTEMS[name][2]
                tokens = sum(map(len, tokenizer.encode_batch(translations)))
                bleu = corpus_bleu(translations, [references]).score
                ratio = f"{seconds[peer] / seconds[name]:.2f} x {peer}" if peer in seconds else ""
                print(f"{name:18}{tokens / seconds[name]:8.0f}{bleu:8.2f}{peak:9.0f}  {ratio}", flush=True)


if __name__ == "__main__":
    main()
