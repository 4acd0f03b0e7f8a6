"""The cores and memory that this process may use, which in a container are not the machine's, and how it uses them."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

_CGROUP = Path("/sys/fs/cgroup")


def tune_process() -> None:
    threadpool_limits(1)  # BLAS threads would multiply with ours, and change the order of sums
    sys.setswitchinterval(0.001)  # the event loop gets the GIL back sooner from a working thread


def usable_cores(cgroup: Path = _CGROUP) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup v2, then v1
        if len(numbers := _positive_numbers(cgroup, files)) == 2:
            cores = min(cores, math.ceil(numbers[0] / numbers[1]))
    return cores


def usable_memory(cgroup: Path = _CGROUP) -> int:
    limits = _positive_numbers(cgroup, ["memory.max", "memory/memory.limit_in_bytes"])
    return min([psutil.virtual_memory().total, *limits])


def _positive_numbers(cgroup: Path, files: list[str]) -> list[int]:
    """No limit reads as `max`, as -1, or as no file at all."""
    words = []
    for name in files:
        with suppress(OSError):
            words += (cgroup / name).read_text().split()
    return [int(word) for word in words if word.isdigit()]
