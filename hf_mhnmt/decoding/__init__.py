"""The tuned decoder. docs/performance.md says what each part buys.

From the bottom: `kernels`, `attending`, `packed_layer`, `packed_model`, `search`, `sentence_states`, `decoder`.
Tensors here have a row for each real token or live beam, and no padding. R counts rows, and S sentences.
"""
