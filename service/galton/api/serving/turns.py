"""Quick requests that come together take each step in turn, while its code is still in the processor's cache.

That saves a fifth of their time (cohort scheduling: Larus and Parkes, 2002).
"""

import asyncio
from collections.abc import Generator
from typing import Any

_LONE_REQUESTS_BETWEEN_LOOKS = 8


class Turns:
    def __init__(self) -> None:
        self._present = self._lone_in_a_row = 0

    async def __aenter__(self) -> None:
        """Others only show up if this one waits for them, which is lost time when none come."""
        self._present += 1
        if self._lone_in_a_row % _LONE_REQUESTS_BETWEEN_LOOKS == 0:
            await asyncio.sleep(0)
        self._lone_in_a_row = 0 if self._present > 1 else self._lone_in_a_row + 1

    async def __aexit__(self, *_: object) -> None:
        self._present -= 1

    def __await__(self) -> Generator[Any]:
        """Let the others catch up."""
        if self._present > 1:
            yield
