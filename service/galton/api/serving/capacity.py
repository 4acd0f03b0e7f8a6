"""What all requests share, and the lanes that keep long ones from crowding out the rest.

Quick requests run on the event loop. Any other takes a place in the short lane; if it is still running after
a moment it moves to the long lane and frees that place, or is turned away when the long lane is full.

Each has a head start on the next. Work of a few milliseconds is mostly Python, and threads that pass the GIL back
and forth would take half as long again.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from galton.api.serving.cluster import Cluster
from galton.api.serving.memory import Memory
from galton.api.serving.pool import Pool, Share
from galton.api.serving.stalls import Stalls
from galton.api.serving.turns import Turns
from galton.api.settings import Settings
from galton.engine.errors import Refusal
from galton.engine.job import Job, Workers

HEAD_START_SECONDS = 0.003
SHORT_SECONDS = 0.25
MOST_WAITING = 256


class Capacity:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.memory = Memory(settings.memory_bytes)
        self.stalls = Stalls()
        self.turns = Turns()
        self.cluster = Cluster(settings.dask_scheduler) if settings.dask_scheduler else None
        self.short_places = settings.threads + 2
        self.long_places = max(32, 2 * settings.threads)
        self.short_lane = asyncio.Semaphore(self.short_places)
        self.head_start = asyncio.Lock()
        self.waiting = self.long_running = 0
        self.requests = ThreadPoolExecutor(2 * self.short_places + self.long_places, "request")
        self._pool = Pool(settings.threads)

    def equip(self, job: Job) -> None:
        job.threads = Workers(Share(self._pool), self.settings.threads)
        job.cluster = self.cluster.workers if self.cluster else None

    def close(self) -> None:
        self.requests.shutdown(wait=False, cancel_futures=True)
        if self.cluster:
            self.cluster.close()


class Place:
    """One request's place in the lanes."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._lane: str | None = None

    async def enter(self, patience: float) -> None:
        capacity = self._capacity
        if capacity.waiting >= MOST_WAITING:
            raise _busy("Too many requests are waiting")
        capacity.waiting += 1
        try:
            async with asyncio.timeout(patience if capacity.short_lane.locked() else None):
                await capacity.short_lane.acquire()
        except TimeoutError:
            raise _busy("The request waited too long for its turn") from None
        finally:
            capacity.waiting -= 1
        self._lane = "short"

    def move_to_long_lane(self) -> None:
        if self._lane == "short":
            if self._capacity.long_running >= self._capacity.long_places:
                raise _busy("Too many long requests are running")
            self.leave()
            self._capacity.long_running += 1
            self._lane = "long"

    def leave(self) -> None:
        if self._lane == "short":
            self._capacity.short_lane.release()
        elif self._lane == "long":
            self._capacity.long_running -= 1
        self._lane = None


def _busy(why: str) -> Refusal:
    return Refusal(f"{why}. Try again shortly.", "busy")
