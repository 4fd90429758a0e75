"""One short sentence as a whole process, with the models already downloaded: ours against a minimal script.

python benchmarks/startup.py
"""

import subprocess
import sys
import time
from statistics import median

SENTENCE = "The garden is small but sunny."
MINIMAL = f"""
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
inputs = tokenizer("translate English to German: {SENTENCE}", return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs, num_beams=4, max_new_tokens=40)[0], skip_special_tokens=True))
"""
OURS = ["-m", "hf_mhnmt", "translate", "--to", "de"]
COMMANDS = {
    "minimal script": ["-c", MINIMAL],
    "bundled model": OURS,
    "t5-small": [*OURS, "--model", "google-t5/t5-small"],
}


def seconds(arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], input=SENTENCE, text=True, capture_output=True, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    rounds = [list(map(seconds, COMMANDS.values())) for _ in range(4)][1:]  # the first warms the caches
    times = list(map(median, zip(*rounds, strict=True)))
    for name, taken in zip(COMMANDS, times, strict=True):
        print(f"{name:16}{taken:5.2f} s, {taken / times[0]:.2f} times")
