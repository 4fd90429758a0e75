"""Put the weights that a bundled recipe trained into the package, in fp16, which halves their size.

python training/install_bundled.py en-de
"""

import sys
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save

from hf_mhnmt.atomic import write_file

BUNDLED = Path(__file__).parent.parent / "hf_mhnmt" / "bundled"


def main(pair: str) -> None:
    trained = Path("runs", f"bundled-{pair}", "context.safetensors")
    with safe_open(trained, "pt") as file:
        header = file.metadata()
    weights = {name: weight.half() for name, weight in load_file(trained).items()}
    write_file(BUNDLED / f"{pair}.safetensors", save(weights, header))


if __name__ == "__main__":
    main(*sys.argv[1:])
