"""A Dask cluster as the executor of long Monte Carlo runs."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

from galton.engine.errors import Refusal
from galton.engine.job import Workers

_CONNECT_SECONDS = 2


def _unavailable(why: str) -> Refusal:
    return Refusal(f"The Dask cluster {why}. Try again shortly.", "cluster_unavailable")


class Cluster:
    """Connects when first needed, and again after losing the scheduler."""

    def __init__(self, address: str) -> None:
        from distributed import Client  # an extra; a missing one stops the start, not a request

        self._connect = partial(Client, address, timeout=_CONNECT_SECONDS, set_as_default=False)
        self._client: Any = None
        self._lock = threading.Lock()

    def workers(self) -> Workers:
        if not self._lock.acquire(timeout=_CONNECT_SECONDS):
            raise _unavailable("cannot be reached")
        try:
            if self._client is None or self._client.status != "running":
                self.close()
                self._client = self._connect()
            threads = sum(self._client.nthreads(callback_timeout=_CONNECT_SECONDS).values())
        except OSError, RuntimeError:
            raise _unavailable("cannot be reached") from None
        finally:
            self._lock.release()
        if not threads:
            raise _unavailable("has no workers")
        return Workers(_Tasks(self._client), threads)

    def close(self) -> None:
        if self._client is not None:
            with suppress(OSError, RuntimeError):
                self._client.close(timeout=_CONNECT_SECONDS)
        self._client = None


class _Tasks(Executor):
    def __init__(self, client: Any) -> None:
        self._client = client

    def submit[T](self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        try:
            return _Task(self._client.submit(work, *arguments, pure=False, **options))
        except Exception:  # Dask reports a closed client with several unrelated types
            if self._client.status == "running":
                raise
            raise _unavailable("was lost during the run") from None


class _Task(Future[Any]):
    """Dask's future, with every way of losing the cluster as one refusal."""

    def __init__(self, remote: Any) -> None:
        super().__init__()
        self._remote = remote

    def result(self, timeout: float | None = None) -> Any:
        from distributed import KilledWorker

        try:
            return self._remote.result(timeout)
        except KilledWorker:
            raise _unavailable("lost one worker after another") from None
        except Exception:
            if self._remote.client.status == "running" and not self._remote.cancelled():
                raise
            raise _unavailable("was lost during the run") from None

    def cancel(self) -> bool:
        self._remote.release()
        return True
