"""The whole pipeline, from text in to text out, beside CTranslate2 in int8 on the same backbone.

    python benchmarks/speed.py [--tiers default small] [--rows sentences documents ...] [--sentences N]

Both have the same sentences, calls, beams and threads, and take turns in one process. They are loaded and warm before
the clock starts. The text is the start of ted/validation in $MHNMT_DATA. The converted peers are kept in the cache.
"""

import argparse
import io
import logging
import os
import platform
import re
import tempfile
import time
from contextlib import redirect_stderr
from functools import cached_property, partial
from itertools import chain, groupby
from pathlib import Path
from unittest.mock import patch

import ctranslate2
import startup
import torch
from sacrebleu import corpus_bleu
from tokenizers import Tokenizer
from transformers import pipeline

import hf_mhnmt
from hf_mhnmt import cli
from hf_mhnmt.atomic import new_folder
from hf_mhnmt.cli.model_options import hide_weight_bars
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.user_cache import cache_folder

TIERS = {"default": ("en-de", "google-t5/t5-base"), "small": ("en-de-small", "google-t5/t5-small")}
ROWS = ("sentences", "documents", "warm", "bleu", "files", "startup")
PREFIX = "translate English to German: "
BEAMS = 4
CALL_SENTENCES = 150
WARMING_SENTENCES = 4


class Peer:
    """CTranslate2, which sorts each call by length. `workers` share the threads, and each takes batches of its own."""

    def __init__(self, backbone, threads, workers, batch_size):
        folder = cache_folder("ctranslate2") / backbone
        if not folder.exists():
            converter = ctranslate2.converters.TransformersConverter(backbone, copy_files=["tokenizer.json"])
            with new_folder(folder) as scratch:
                converter.convert(str(scratch), quantization="int8", force=True)
        self.tokenizer, self.batch_size = Tokenizer.from_file(str(folder / "tokenizer.json")), batch_size
        self.translator = ctranslate2.Translator(
            str(folder), compute_type="int8", inter_threads=workers, intra_threads=threads // workers
        )

    def __call__(self, documents):
        sources = self.tokenizer.encode_batch([PREFIX + sentence for sentence in chain(*documents)])
        found = self.translator.translate_batch(
            [source.tokens for source in sources],
            beam_size=BEAMS,
            max_batch_size=self.batch_size,
            length_penalty=0,  # it then stops as we do, when the best beam is finished
            max_decoding_length=3 * max(map(len, sources)) + 10,
        )
        return self.tokenizer.decode_batch([list(map(self.tokenizer.token_to_id, f.hypotheses[0])) for f in found])


def as_sentences(pipe, documents):
    return [each["translation_text"] for each in pipe(list(chain(*documents)), context=False)]


def as_documents(pipe, documents):
    return list(chain(*pipe.translate_documents(documents)))


class Tier:
    """Each of `ROWS` is a method that gives lines of the table: what is measured, the result, and what it rests on."""

    def __init__(self, name, arguments, pairs):
        (self.model, self.backbone), self.arguments, self.pairs = TIERS[name], arguments, pairs
        self.clock = time.process_time if arguments.processor_time else time.perf_counter

    def sentences(self):
        yield self._beside_peer("Sentences with no context", "sentences")

    def documents(self):
        yield self._beside_peer("Documents with context, beside its sentences", "documents")

    def warm(self):
        sources = [pair.source for _, pair in self.pairs[: self.arguments.warm_sentences]]
        systems = {"ours": partial(as_documents, self._pipe), "peer": self._peer(workers=1)}
        seconds, _ = self._in_turns(systems, [[[source]] for source in sources])
        ours, peer = (1000 * seconds[name] / len(sources) for name in systems)
        yield "One sentence, warm", f"{peer / ours:.2f}x", f"{ours:.0f} against {peer:.0f} ms, mean of {len(sources)}"

    def bleu(self):
        count = min(self.arguments.exact_sentences or self.arguments.sentences, self.arguments.sentences)
        exact_pipe, calls = self._load(precision="fp32", approximate=False), self._calls(count)
        exact = [text for call in calls for text in as_documents(exact_pipe, call)]
        if "documents" in self.arguments.rows:
            ours = self._race[1]["documents"][:count]
        else:
            ours = [text for call in calls for text in as_documents(self._pipe, call)]
        scores, same = (self._bleu(ours), self._bleu(exact)), sum(map(str.__eq__, ours, exact))
        basis = f"{scores[0]:.2f} against {scores[1]:.2f}; {same} of {len(exact)} sentences are the same"
        yield "BLEU against our fp32 search with no shortcuts", f"{scores[0] - scores[1]:+.2f}", basis

    def files(self):
        """A sentence that is alone has no context, so the one file is denied it too."""
        sources = [pair.source for _, pair in self.pairs[: self.arguments.files]]
        with tempfile.TemporaryDirectory() as name:
            many, one = Path(name, "many"), Path(name, "one.txt")
            many.mkdir()
            for index, source in enumerate(sources):
                (many / f"{index:05}.txt").write_text(source, encoding="utf-8")
            one.write_text("\n\n".join(sources), encoding="utf-8")
            systems = {"many": partial(self._command, many), "one": partial(self._command, one, "--no-context")}
            as_documents(self._pipe, self._warming)
            many_seconds, one_seconds = (self._timed(run)[0] for run in systems.values())
        basis = f"{many_seconds:.2f} against {one_seconds:.2f} s"
        yield f"{len(sources)} one-sentence files, against one file", f"{many_seconds / one_seconds:.2f}x", basis

    def startup(self):
        seconds, peak = startup.measure(f"bundled:{self.model}")
        yield "Start-up beyond importing torch and transformers", f"{seconds:.2f} s", "benchmarks/startup.py"
        yield "Peak memory of the command", f"{peak / 1e9:.2f} GB", "benchmarks/startup.py"

    def _load(self, **options):
        model = hf_mhnmt.bundled_model(self.model)
        return pipeline("translation_en_to_de", model=model, device="cpu", num_beams=BEAMS, **options)

    @cached_property
    def _pipe(self):
        return self._load()

    def _peer(self, workers):
        return Peer(self.backbone, self.arguments.threads, workers, self.arguments.peer_batch)

    @property
    def _warming(self):
        return [[pair.source for _, pair in self.pairs[-WARMING_SENTENCES:]]]

    def _calls(self, count):
        pairs = self.pairs[:count]
        calls = (pairs[start : start + CALL_SENTENCES] for start in range(0, len(pairs), CALL_SENTENCES))
        return [[[pair.source for _, pair in own] for _, own in groupby(call, lambda p: p[0])] for call in calls]

    @cached_property
    def _race(self):
        ways = {"sentences": as_sentences, "documents": as_documents}
        systems = {row: partial(way, self._pipe) for row, way in ways.items() if row in self.arguments.rows}
        systems |= {workers: self._peer(workers) for workers in self._workers}
        return self._in_turns(systems, self._calls(self.arguments.sentences))

    @property
    def _workers(self):
        return self.arguments.peer_workers or {1, self.arguments.threads}

    def _beside_peer(self, title, row):
        seconds, texts = self._race
        best = min(self._workers, key=seconds.get)
        speeds = " against ".join(f"{len(texts[name]) / seconds[name]:.1f}" for name in (row, best))
        scores = " against ".join(f"{self._bleu(texts[name]):.2f}" for name in (row, best))
        basis = f"{speeds} sentences/s, BLEU {scores}; {len(texts[row])} sentences, peer's workers: {best}"
        return title, f"{seconds[best] / seconds[row]:.2f}x", basis

    def _in_turns(self, systems, calls):
        """The seconds and the translations, by system."""
        seconds, texts = dict.fromkeys(systems, 0.0), {name: [] for name in systems}
        for translate in systems.values():
            translate(self._warming)
        for call in calls:
            for name, translate in systems.items():
                taken, found = self._timed(partial(translate, call))
                seconds[name] += taken
                texts[name] += found
        return seconds, texts

    def _timed(self, function):
        rounds = []
        for _ in range(self.arguments.rounds):
            start, result = self.clock(), function()
            rounds.append(self.clock() - start)
        return min(rounds), result

    def _command(self, source, *options):
        """`mhnmt translate`, with the model already loaded."""
        loaded = patch("hf_mhnmt.cli.translate.open_translator", return_value=self._pipe.translator)
        with loaded, redirect_stderr(io.StringIO()) as messages:
            status = cli.main(["translate", str(source), "--to", "de", "-o", f"{source}.de", "--overwrite", *options])
        if status:
            raise SystemExit(messages.getvalue())

    def _bleu(self, texts):
        """With straight quotation marks on both sides, since the peer sets none."""
        references = [pair.target for _, pair in self.pairs[: len(texts)]]
        texts, references = ([re.sub("[„“”]", '"', text) for text in side] for side in (texts, references))
        return corpus_bleu(texts, [references]).score


def hardware(arguments):
    details, clock = Path("/proc/cpuinfo"), "processor" if arguments.processor_time else "wall"
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return (
        f"{named[1] if named else platform.processor()} ({torch.backends.cpu.get_cpu_capability()}), "
        f"threads: {arguments.threads} of {os.cpu_count()}. "
        f"PyTorch {torch.__version__}, CTranslate2 {ctranslate2.__version__}. "
        f"{BEAMS} beams, calls of up to {CALL_SENTENCES} sentences, {clock} time."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--tiers", nargs="+", choices=TIERS, default=list(TIERS))
    add("--rows", nargs="+", choices=ROWS, default=ROWS)
    add("--small-rows", nargs="+", choices=ROWS, help="for the small tier, if they differ")
    add("--sentences", type=int, default=2 * CALL_SENTENCES)
    add("--exact-sentences", type=int, help="fewer for the BLEU row, whose fp32 search is slow")
    add("--warm-sentences", type=int, default=10)
    add("--files", type=int, default=60)
    add("--rounds", type=int, default=1, help="of each call; the quickest counts")
    add("--threads", type=int, default=2)
    add("--peer-workers", type=int, nargs="+", help="the quickest counts (default: one, and one for each thread)")
    add("--peer-batch", type=int, default=32, help="sentences")
    add("--processor-time", action="store_true", help="for a busy machine, with --threads 1")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    hide_weight_bars()
    logging.getLogger("hf_mhnmt").setLevel(logging.ERROR)
    corpus = Corpus(Path(os.environ["MHNMT_DATA"], "ted/validation.en-de.jsonl.gz"), "en", "de")
    pairs = [(number, pair) for number, document in enumerate(corpus.documents()) for pair in document]

    print(f"{hardware(arguments)}\n\n| Backbone | Measure | Result | From |\n|---|---|---|---|")
    for name in arguments.tiers:
        rows = (name == "small" and arguments.small_rows) or arguments.rows
        tier = Tier(name, argparse.Namespace(**vars(arguments) | {"rows": rows}), pairs)
        for line in chain.from_iterable(getattr(tier, row)() for row in rows):
            print("|", " | ".join([tier.backbone.rpartition("/")[2], *line]), "|", flush=True)


if __name__ == "__main__":
    main()
