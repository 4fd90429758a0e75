"""How fast this machine multiplies matrices of t5-small's size, which bounds any decoder.

python benchmarks/product_rate.py
"""

from timeit import repeat

import torch

from hf_mhnmt.decoding.kernels import product, quantised

ROWS, INPUTS, OUTPUTS = 256, 512, 2048

if __name__ == "__main__":
    weight, states = torch.randn(OUTPUTS, INPUTS), torch.randn(ROWS, INPUTS)
    routes = {
        "torch.nn.functional.linear": (lambda rows: torch.nn.functional.linear(rows, weight), states),
        "our fp32": (product(weight), states),
        "our int8": (product(weight, int8=True), quantised(states)),
    }
    for name, (multiply, rows) in routes.items():
        seconds = min(repeat(lambda: multiply(rows), number=20, repeat=20)) / 20  # noqa: B023
        print(f"{name:28}{2 * ROWS * INPUTS * OUTPUTS / seconds / 1e9:6.0f} billion operations a second")
