"""Server-sent events: progress, then one result or one error."""

import math
import time
from collections.abc import Callable, Sequence

from starlette.types import Send

from galton.api.replies.encoder import Piece, encode
from galton.api.replies.sending import send_pieces, start_reply
from galton.engine.job import Progress

MEDIA_TYPE = "text/event-stream"

_SECONDS_BETWEEN_EVENTS = 0.1
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 15


def event(name: str, data: Sequence[Piece]) -> list[Piece]:
    return [f"event: {name}\ndata: ".encode(), *data, b"\n\n"]


class EventStream:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._unsent: list[Progress] = []
        self._done = 0
        self._watched_at = self._sent_at = -math.inf

    def watch(self, progress: Callable[[], Progress]) -> None:
        """Called from the working thread. A later stage that counts from zero again is not shown."""
        if time.monotonic() - self._watched_at >= _SECONDS_BETWEEN_EVENTS:
            self._watched_at = time.monotonic()
            if (latest := progress()).done >= self._done:
                self._done = latest.done
                self._unsent.append(latest)

    async def start(self) -> None:
        headers = [(b"cache-control", b"no-store"), (b"x-accel-buffering", b"no")]
        await start_reply(self._send, 200, MEDIA_TYPE, headers)
        self._sent_at = time.monotonic()

    async def flush(self) -> None:
        while self._unsent:
            await self._write(event("progress", encode(self._unsent.pop(0))))
        if time.monotonic() - self._sent_at > _SECONDS_BETWEEN_SIGNS_OF_LIFE:
            await self._write([b":\n\n"])  # or proxies hang up

    async def end(self, last_events: Sequence[Piece]) -> None:
        await self.flush()
        await send_pieces(self._send, last_events)

    async def _write(self, pieces: Sequence[Piece]) -> None:
        self._sent_at = time.monotonic()
        await send_pieces(self._send, [b"".join(pieces)], more=True)
