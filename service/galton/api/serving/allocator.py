"""How long freed memory is kept. By default glibc hands each large block back to the kernel at once, and page faults
then take a third of a large request's time. So blocks are kept for the next request, and handed back in a lull.
"""

import asyncio
import ctypes
import os
import platform
from itertools import count

from galton.api.serving.memory import Memory

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8
_ROOMY = 2**32  # under a tighter limit, the holes that large blocks leave in the heap would count
_WHEN_ROOMY = {_TRIM_THRESHOLD: 2**29, _MMAP_MAX: 0, _ARENA_MAX: 1}
_WHEN_TIGHT = {_TRIM_THRESHOLD: 2**26, _MMAP_THRESHOLD: 2**24, _ARENA_MAX: 4}
_LARGE = 2**24
_MOST_SECONDS_KEPT = 10
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_blocks(*, large_ones_too: bool) -> None:
    if _LIBC:
        for option, value in (_WHEN_ROOMY if large_ones_too else _WHEN_TIGHT).items():
            _LIBC.mallopt(option, value)


async def manage_allocator(memory: Memory) -> None:
    if not _LIBC:
        return
    keep_freed_blocks(large_ones_too=memory.total >= _ROOMY)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own would keep 100 MB more
    was_large = False
    for second in count():
        await asyncio.sleep(1)
        peak = memory.take_peak()
        if was_large and (peak < _LARGE or peak > memory.total / 4 or second % _MOST_SECONDS_KEPT == 0):
            await asyncio.to_thread(_LIBC.malloc_trim, 0)
        was_large = peak >= _LARGE
