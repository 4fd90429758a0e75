"""The server's throughput with one client and with many, and its memory. Each request is one new sentence.

    python benchmarks/server.py --model bundled:en-de-small --requests 48 96
    python benchmarks/server.py --model bundled:en-de-small --echo --clients 16 --requests 500 --rounds 5

`--echo` replaces the search with a copy of its input, which leaves the cost of everything around the model.
"""

import argparse
import itertools
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
from libretranslatepy import LibreTranslateAPI
from scale import WHAT, WHEN, WHO


def serve(arguments):
    from hf_mhnmt.cli import main, serve

    if arguments.echo:
        from hf_mhnmt.portable.sentence_decoder import Hypothesis, SentenceDecoder

        class Echo(SentenceDecoder):
            def __call__(self, examples, advance):
                texts = (self.codec.decode(each["input_ids"]).removeprefix(self.codec.prefix) for each in examples)
                return [[Hypothesis(text.translate(str.maketrans("aeio", "eioa")), [], False)] for text in texts]

        real = serve.open_translator
        serve.open_translator = lambda options: replace(real(options), decoder_class=Echo)
    return main(["serve", "--model", arguments.model, "--to", "de", "--port", "0"])


def sentences():
    chance = random.Random(0)
    for number in itertools.count(2):
        yield f"{' '.join(map(chance.choice, (WHO, WHAT, WHEN)))} in room {number}."


def measure(client, server, texts, clients):
    wall, processor = time.perf_counter(), sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(clients) as pool:
        assert all(pool.map(lambda text: client.translate(text, "en", "de"), texts))
    wall, processor = time.perf_counter() - wall, sum(server.cpu_times()[:2]) - processor
    return (
        f"{clients:2} clients, {len(texts)} requests: {len(texts) / wall:.1f} a second, "
        f"{len(texts) / processor:.1f} a processor second, {server.memory_info().rss / 10**6:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", required=True)
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--requests", type=int, nargs="+", default=[48, 96], help="for each number of clients")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--echo", action="store_true")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        sys.exit(serve(arguments))
    with psutil.Popen([sys.executable, *sys.argv, "--serve"], stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr:
                print(line, end="", file=sys.stderr)
                if address := re.search(r"Serving .* at (\S+)", line):
                    break
            client, texts = LibreTranslateAPI(address[1]), sentences()
            client.translate(next(texts), "en", "de")
            for clients, count in list(zip(arguments.clients, arguments.requests, strict=True)) * arguments.rounds:
                print(measure(client, server, list(itertools.islice(texts, count)), clients), flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
