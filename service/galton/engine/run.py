"""The chunked run: pure chunks of work, spread over threads or a cluster, and handed back in order.

How work is cut up depends on the request alone and results merge in chunk order, so the same request
gives the same bytes on any number of threads or machines.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import islice

from galton.engine.job import Job, Workers, current_job

_POLL_SECONDS = 0.05
_IN_FLIGHT_PER_WORKER = 2
_CELLS_WORTH_A_THREAD = 2**17
_CHUNKS_PER_CLUSTER_TASK = 64


def run[C, T](work: Callable[[C], T], chunks: Sequence[C], *, portable: bool = False, bulk: int = 1) -> Generator[T]:
    """Yield `work(chunk)` for each chunk, in order. Leaving the loop early drops the rest.

    A chunk should take about 1 to 50 ms. `portable` work can be pickled, shares no memory with its caller
    and has small results, so a long run of it may go to the cluster. Results of `bulk` times 100 KB or so
    travel in smaller batches.
    """
    job = current_job()
    if portable and job.cluster and len(chunks) > 2 * _CHUNKS_PER_CLUSTER_TASK:
        batches = (chunks[part] for part in slices(len(chunks), max(_CHUNKS_PER_CLUSTER_TASK // bulk, 1)))
        for results in _in_order(job, job.cluster(), partial(_run_batch, work), batches):
            yield from results
    elif job.threads and len(chunks) > 1:
        # A run inside a chunk stays in its thread: waiting for the pool from inside it could deadlock.
        alone = _ChunkJob(job)
        yield from _in_order(job, job.threads, partial(alone.perform, work), iter(chunks))
    else:
        for chunk in chunks:
            job.check()
            yield work(chunk)


def run_each[C, T](work: Callable[[C], T], items: Sequence[C], cells: int) -> list[T]:
    """`work` for each item of so many `cells`, such as a column. Small ones share a chunk."""
    parts = slices(len(items), 1 + _CELLS_WORTH_A_THREAD // max(cells, 1))
    return [result for some in run(lambda part: list(map(work, items[part])), parts) for result in some]


def slices(n: int, size: int) -> list[slice]:
    """`range(n)` cut into parts of `size`."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


class _ChunkJob(Job):
    """A job as its chunks see it: the same deadline, cancellation and memory, but no threads or watcher."""

    def __init__(self, whole: Job) -> None:
        super().__init__(whole.time_limit, whole.arrived, reserve=whole.reserve)
        self._whole = whole

    def check(self) -> None:
        self._whole.check()


def _run_batch[C, T](work: Callable[[C], T], chunks: Sequence[C]) -> list[T]:
    return Job().perform(lambda: [work(chunk) for chunk in chunks])


def _in_order[C, T](job: Job, workers: Workers, work: Callable[[C], T], chunks: Iterator[C]) -> Iterator[T]:
    submitted = (workers.executor.submit(work, chunk) for chunk in chunks)
    in_flight = deque(islice(submitted, _IN_FLIGHT_PER_WORKER * workers.count))
    try:
        while in_flight:
            result = _wait_for(in_flight[0], job)
            in_flight.popleft()
            in_flight.extend(islice(submitted, 1))
            yield result
    finally:
        for future in in_flight:
            future.cancel()


def _wait_for[T](future: Future[T], job: Job) -> T:
    while True:
        job.check()
        with suppress(TimeoutError):
            return future.result(_POLL_SECONDS)
