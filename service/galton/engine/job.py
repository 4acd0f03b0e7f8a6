"""The request being worked on: its deadline, its memory, its threads and whoever watches its progress.

Engine code reaches the job through the functions here. Outside a request they find a job with no limits.
"""

import importlib
import math
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import ModuleType

import numpy as np

from galton.engine.errors import Cancelled, Outgrown, Refusal
from galton.engine.estimate import Estimate
from galton.engine.results import Described

_MOST_BYTES_INLINE = 2**23


@dataclass(frozen=True)
class Progress(Described):
    """How far a long computation has come."""

    done: int
    """Draws, resamples, trees or iterations finished."""
    total: int
    """The most that there will be."""
    estimate: Estimate | None = None
    """The running estimate, where there is one."""


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int


@dataclass
class Job:
    time_limit: float = math.inf
    arrived: float = field(default_factory=time.monotonic)
    threads: Workers | None = None
    cluster: Callable[[], Workers] | None = None
    reserve: Callable[[int, str], None] | None = None
    watcher: Callable[[Callable[[], Progress]], None] | None = None
    max_body_bytes: float = math.inf
    """What a returned Model must fit, to be posted back."""
    cancelled: bool = False
    bytes_in_use: int = 0
    bytes_claimed: int = 0
    quick_until: float = math.inf
    """When work on the event loop must leave it."""

    @property
    def seconds_left(self) -> float:
        return self.arrived + self.time_limit - time.monotonic()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled
        if time.monotonic() > self.quick_until:
            raise Outgrown
        if self.seconds_left < 0:
            raise Refusal(
                f"The work did not finish within the time limit of {self.time_limit:g} s. "
                "Ask for less, or for `text/event-stream`, which has a limit of its own.",
                "time_limit",
            )

    @contextmanager
    def current(self) -> Iterator[None]:
        """What this thread or task does inside the block is part of this job."""
        token = _current.set(self)
        try:
            # Infinities and NaN are ordinary steps here; what reaches a result is checked there.
            with np.errstate(all="ignore"):
                yield
        finally:
            _current.reset(token)

    def perform[T](self, work: Callable[..., T], *arguments: object) -> T:
        with self.current():
            return work(*arguments)


_current: ContextVar[Job] = ContextVar("job")
_UNLIMITED = Job()


def current_job() -> Job:
    return _current.get(_UNLIMITED)


def checkpoint() -> None:
    """Stop if the client has left or time is up. Any loop that can outlast 100 ms calls this."""
    current_job().check()


def leave_event_loop() -> None:
    """Call before a step that cannot be interrupted, and may take long."""
    if current_job().quick_until < math.inf:
        raise Outgrown


def on_first_use(module: str) -> ModuleType:
    """A module whose libraries cost too much time and memory to load at start-up, or on the event loop."""
    if module not in sys.modules:
        leave_event_loop()
    return importlib.import_module(module)


def reserve(size: float, purpose: str) -> None:
    """Claim `size` bytes until the request ends, before allocating them. `purpose` is a noun phrase."""
    job = current_job()
    if size > _MOST_BYTES_INLINE:
        leave_event_loop()
    if job.reserve:
        job.bytes_in_use += int(size)
        if (more := job.bytes_in_use - job.bytes_claimed) > 0:
            job.reserve(more, purpose)
            job.bytes_claimed += more


@contextmanager
def scratch() -> Iterator[None]:
    """What is reserved inside the block is freed at its end, so later work may use the same claim again."""
    job = current_job()
    before = job.bytes_in_use
    try:
        yield
    finally:
        job.bytes_in_use = before


def report(done: int, total: int, estimate: Callable[[], Estimate | None] = lambda: None) -> None:
    """Offer progress to a streaming client. `estimate` is only called when an event is due."""
    if watcher := current_job().watcher:
        watcher(lambda: Progress(done, total, estimate()))
