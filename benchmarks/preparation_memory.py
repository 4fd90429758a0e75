"""Peak memory of `mhnmt train` from a raw corpus to its first steps, at two corpus sizes. Linux only.

python benchmarks/preparation_memory.py
"""

import os
import random
import string
import sys
import tempfile
from pathlib import Path

RECIPE = Path(__file__).parent.parent / "training/recipes/smoke/transformer.yaml"


def write_corpus(path: Path, pairs: int) -> None:
    """Documents of 20 sentences, each of 5 to 20 made-up words."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(3000)]
    with path.open("w") as file:
        file.write("doc_id\ten\tde\n")
        for index in range(pairs):
            source, target = (" ".join(rng.choices(words, k=rng.randint(5, 20))) for _ in range(2))
            file.write(f"{index // 20}\t{source}.\t{target}.\n")


def peak_megabytes(pairs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder, "corpus.tsv"), pairs)
        command = [sys.executable, "-m", "hf_mhnmt", "train", str(RECIPE), f"output_dir={folder}/run"]
        command += [f"data.train={folder}/corpus.tsv", f"data.cache_dir={folder}/cache", "data.validation=[]"]
        command += ["model.vocab_size=4000", "training.max_steps=2"]
        _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        if status:
            raise SystemExit("The run failed.")
        return usage.ru_maxrss / 1024


if __name__ == "__main__":
    for size in (100_000, 1_000_000):
        print(f"{size:>9,} pairs  {peak_megabytes(size):6.0f} MB", flush=True)
