"""Translate a document sentence by sentence and then in context, into German and French, and show what changed."""

import sys
from pathlib import Path

from transformers import logging, pipeline

import hf_mhnmt


def main() -> None:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("context.txt")
    document = path.read_text(encoding="utf-8")

    logging.set_verbosity_error()
    for pair in ("en-de", "en-fr"):
        translate = pipeline("translation", model=hf_mhnmt.bundled_model(pair))
        texts = [translate(document, context=context)[0]["translation_text"] for context in (False, True)]
        for english, before, after in zip(*(text.strip().split("\n\n") for text in (document, *texts)), strict=True):
            print(f"\nEnglish:          {english}\nwithout context:  {before}")
            print(f"with context:     {after if after != before else '(the same)'}")


if __name__ == "__main__":
    main()
