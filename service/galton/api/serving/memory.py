"""The memory that running requests may use together. Each claims its part before allocating it."""

import threading

from galton.engine.errors import Refusal

_FREE_BYTES = 2**20  # so that small requests still pass when large ones hold everything


class Memory:
    def __init__(self, total: int) -> None:
        self.total = total
        self.in_use = self.peak = 0
        self.lock = threading.Lock()

    def take_peak(self) -> int:
        """The most in use since the last call."""
        with self.lock:
            peak, self.peak = self.peak, self.in_use
        return peak


class Claim:
    """One request's part."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._size = 0
        self._released = False

    def grow(self, size: int, purpose: str) -> None:
        memory = self._memory
        with memory.lock:
            if self._released:
                return
            needed = self._size + size
            if needed > memory.total:
                raise Refusal(
                    f"With {purpose}, this request needs {_megabytes(needed)} of memory; the limit is "
                    f"{_megabytes(memory.total)}. Send or ask for less.",
                    "limit",
                )
            if needed > _FREE_BYTES and memory.in_use + size > memory.total:
                raise Refusal("Other requests hold the memory that this one needs. Try again shortly.", "busy")
            self._size = needed
            memory.in_use += size
            memory.peak = max(memory.peak, memory.in_use)

    def release(self) -> None:
        with self._memory.lock:
            self._memory.in_use -= self._size
            self._size, self._released = 0, True


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"
