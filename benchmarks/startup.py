"""The command's start-up and peak memory, once the model is cached. Seconds are the processor's, on one thread.

python benchmarks/startup.py [MODEL] [DOCUMENT]
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

SENTENCE = "The garden is small but sunny."
IMPORTS = "import torch; from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, T5ForConditionalGeneration"
# A child's peak memory starts at its parent's, so a small process stands between the caller and the command.
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def usage(*arguments, text=""):
    command = [sys.executable, "-c", WATCHER, sys.executable, *arguments]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}  # pip compiles a package
    done = subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, env=environment, check=True)
    seconds, peak = done.stdout.split()
    return Usage(float(seconds), int(peak))


def import_baseline():
    return usage("-c", IMPORTS)


def translation(model_name="bundled:en-de", text=SENTENCE):
    return usage("-m", "hf_mhnmt", "translate", "--to", "de", "--model", model_name, text=text)


def measure(model_name="bundled:en-de", text=None, rounds=3):
    """The seconds that one sentence takes beyond the imports, and the peak bytes for `text`, or else that sentence."""
    translation(model_name)  # fills the caches
    runs = [(translation(model_name), import_baseline()) for _ in range(rounds)]
    extra = median(ours.seconds - imports.seconds for ours, imports in runs)
    return extra, translation(model_name, text).peak_bytes if text else max(ours.peak_bytes for ours, _ in runs)


if __name__ == "__main__":
    document = Path(sys.argv[2]).read_text(encoding="utf-8") if sys.argv[2:] else None
    extra, peak = measure(*sys.argv[1:2], text=document)
    print(f"Start-up beyond the imports: {extra:.2f} s\nPeak memory: {peak / 1e9:.2f} GB")
