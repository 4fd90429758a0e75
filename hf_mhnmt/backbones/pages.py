"""Loaded weights are a mapping of their file, and each page that is read stays in the process until it is let go."""

import ctypes
import mmap
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from torch import Tensor

LEAST_BYTES = 1 << 18
# The top three bits of an entry in /proc/self/pagemap: in memory, in swap, and a file's own.
_UNREAD, _AS_IN_FILE = 0b000, 0b101


def release(weight: Tensor) -> None:
    """On Linux, let go of the memory of a weight that is still as its file has it. It comes back when it is read.

    A weight that was made, converted or changed in memory is left as it is.
    """
    if sys.platform != "linux" or weight.nbytes < LEAST_BYTES or not weight.is_cpu or not weight.is_contiguous():
        return
    first, end = -(-weight.data_ptr() // mmap.PAGESIZE), (weight.data_ptr() + weight.nbytes) // mmap.PAGESIZE
    with suppress(OSError), Path("/proc/self/pagemap").open("rb", buffering=0) as pagemap:
        pagemap.seek(8 * first)
        kinds = np.frombuffer(pagemap.read(8 * (end - first)), np.uint64) >> 61
        in_file = kinds == _AS_IN_FILE
        if in_file.any() and (in_file | (kinds == _UNREAD)).all():
            start, size = ctypes.c_void_p(first * mmap.PAGESIZE), ctypes.c_size_t(len(kinds) * mmap.PAGESIZE)
            ctypes.CDLL(None).madvise(start, size, mmap.MADV_DONTNEED)


def one_at_a_time(weights: Iterable[Tensor]) -> Iterator[Tensor]:
    """Each weight is released when the next is asked for."""
    for weight in weights:
        yield weight
        release(weight)
