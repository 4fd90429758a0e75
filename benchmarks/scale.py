"""Time and peak memory of translating a file, at several lengths. Each length runs in a process of its own.

    python benchmarks/scale.py --model FOLDER [--sentences 1000 10000] [--format lines]

`--echo` replaces the search with a copy of its input, which leaves the cost of everything around the model.
"""

import argparse
import logging
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

WHO = ["The baker", "My sister", "An old sailor", "The new teacher", "Our neighbour", "The doctor"]
WHAT = ["bought a lamp", "painted the door", "found 12 keys", "read the letter twice", "wrote to post@example.org"]
WHEN = ["yesterday", "on Monday", "before the rain began", "in the spring of 1998", "after a long day at work"]
LAYOUTS = {
    "lines": "{sentence}\n",
    "text": "{sentence} ",
    "markdown": "- {sentence}\n",
    "html": "<p>{sentence}</p>\n",
    "srt": "{number}\n00:00:01,000 --> 00:00:02,000\n{sentence}\n\n",
}


def write_document(path, sentences, layout):
    """One document, so that every sentence has context."""
    chance = random.Random(0)
    with path.open("w") as file:
        for number in range(1, sentences + 1):
            sentence = " ".join(map(chance.choice, (WHO, WHAT, WHEN))) + "."
            file.write(layout.format(number=number, sentence=sentence))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)


def measure(arguments, sentences):
    from transformers import pipeline

    from hf_mhnmt.cli.model_options import hide_weight_bars
    from hf_mhnmt.portable.sentence_decoder import Hypothesis, SentenceDecoder

    class Echo(SentenceDecoder):
        def __call__(self, examples, advance):
            texts = (self.codec.decode(example["input_ids"]).removeprefix(self.codec.prefix) for example in examples)
            # With other vowels it passes for a translation.
            return [[Hypothesis(text.translate(str.maketrans("aeio", "eioa")), [], False)] for text in texts]

    hide_weight_bars()
    logging.getLogger("hf_mhnmt").setLevel(logging.ERROR)
    pipe = pipeline(f"translation_en_to_{arguments.to}", model=arguments.model, num_beams=arguments.beams)
    if arguments.echo:
        pipe.translator = replace(pipe.translator, decoder_class=Echo)
    pipe("This warms the model up. It takes a moment.")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        write_document(source, sentences, LAYOUTS[arguments.format])
        loaded, wall, processor = peak_megabytes(), time.perf_counter(), time.process_time()
        warnings = pipe.translate_file(source, Path(folder, "output"), format=arguments.format)
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
    return (
        f"{sentences:7,} sentences: {wall:.1f} s ({processor:.1f} s of processor), peak {peak_megabytes():.0f} MB "
        f"({loaded:.0f} MB before), {len(warnings)} warnings"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--to", default="de")
    parser.add_argument("--sentences", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--format", choices=LAYOUTS, default="lines")
    parser.add_argument("--beams", type=int)
    parser.add_argument("--echo", action="store_true")
    arguments = parser.parse_args()
    for sentences in arguments.sentences:
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
            print(process.submit(measure, arguments, sentences).result(), flush=True)


if __name__ == "__main__":
    main()
