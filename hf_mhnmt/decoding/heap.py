"""glibc keeps freed memory that lies between blocks in use. Batches of changing shapes leave hundreds of megabytes."""

import ctypes
import mmap
import platform
from pathlib import Path

SLACK_BYTES = 64 * 2**20  # memory that is given back takes time to get again

_SIZES = Path("/proc/self/statm")
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" and _SIZES.exists() else None
_least = 0  # that the process has held since it last gave any back


def return_freed_memory() -> None:
    """Give it to the system if the process has grown. Otherwise this takes microseconds."""
    global _least
    if _LIBC is None:
        return
    if (held := _held_bytes()) > _least + SLACK_BYTES:
        _LIBC.malloc_trim(0)
        _least = _held_bytes()
    else:
        _least = min(_least, held)


def _held_bytes() -> int:
    _, resident, of_files, *_ = map(int, _SIZES.read_bytes().split())
    return (resident - of_files) * mmap.PAGESIZE
