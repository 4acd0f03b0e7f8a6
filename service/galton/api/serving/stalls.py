"""Ending uploads that have stalled. One sweep serves them all: a timer each would cost a tenth of a small request."""

import asyncio
import time
from typing import Any

from starlette.types import Message, Receive

_SECONDS_BETWEEN_SWEEPS = 0.1


class Stalls:
    def __init__(self) -> None:
        self._deadlines: dict[asyncio.Task[Any] | None, float] = {}

    async def receive(self, receive: Receive, patience: float) -> Message:
        """Raises `TimeoutError` if nothing comes for so many seconds."""
        task = asyncio.current_task()
        self._deadlines[task] = time.monotonic() + patience
        try:
            return await receive()
        except asyncio.CancelledError:
            if task is None or task in self._deadlines:  # not by the sweep
                raise
            task.uncancel()
            raise TimeoutError from None
        finally:
            self._deadlines.pop(task, None)

    async def sweep(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_SWEEPS)
            for task, deadline in list(self._deadlines.items()):
                if task and deadline < time.monotonic():
                    del self._deadlines[task]
                    task.cancel()
