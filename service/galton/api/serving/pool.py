"""The threads that do chunks of work. A run that has had few chunks goes ahead of those that have had many."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from itertools import count
from queue import PriorityQueue
from typing import Any

_LONG_RUN_CHUNKS = 256  # past this, runs take turns


class Pool:
    def __init__(self, threads: int) -> None:
        self._waiting: PriorityQueue[tuple[int, int, Future[Any], Callable[[], Any]]] = PriorityQueue()
        self._order = count()
        for number in range(threads):
            threading.Thread(target=self._serve, name=f"chunk-{number}", daemon=True).start()

    def submit[T](self, rank: int, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._waiting.put((rank, next(self._order), future, work))
        return future

    def _serve(self) -> None:
        while True:
            _settle(*self._waiting.get()[2:])


def _settle[T](future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
            del future  # or it and the error's frames would keep each other


class Share(Executor):
    """The pool as one request uses it."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._submitted = 0

    def submit[T](self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        self._submitted += 1
        return self._pool.submit(min(self._submitted, _LONG_RUN_CHUNKS), partial(work, *arguments, **options))
