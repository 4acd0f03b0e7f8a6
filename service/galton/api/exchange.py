"""One request from its first byte to its last: read, validate, run and reply."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable

from starlette.types import Receive, Scope, Send

from galton.api.bodies.decoding import decode
from galton.api.bodies.receiving import receive_body
from galton.api.capacity import Capacity
from galton.api.fields import Request
from galton.api.operation import Operation
from galton.api.replies.encoder import Piece
from galton.api.replies.formats import JSON, negotiate
from galton.api.replies.sending import send_problem, send_reply
from galton.engine.errors import Cancelled, Refusal
from galton.engine.job import Job

_LARGEST_INLINE_BODY = 16 * 1024


class Exchange:
    def __init__(self, operation: Operation, scope: Scope, receive: Receive, send: Send) -> None:
        self.operation, self.scope, self.receive, self.send = operation, scope, receive, send
        self.headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        self.capacity: Capacity = scope["app"].state.capacity
        self.job = Job(self.capacity.settings.time_limit)

    async def carry_out(self) -> None:
        try:
            await self._reply()
        except Refusal as refusal:
            await send_problem(self.send, refusal)
        except Cancelled:
            pass

    async def _reply(self) -> None:
        operation, query = self.operation, self.scope["query_string"].decode("latin-1")
        representation = negotiate(self.headers.get(b"accept", ""), query, operation.result_type)
        body = await receive_body(self.headers.get(b"content-type", ""), self._chunks())

        def answer(request: Request | None) -> list[Piece]:
            return representation.write(operation.answer(request or decode(body, operation.request_type)))

        small = body.file is None and len(body.request) <= _LARGEST_INLINE_BODY
        request = decode(body, operation.request_type) if small else None
        if request and representation.format is JSON and operation.is_quick(request):
            pieces = self.job.perform(answer, request)
        else:
            pieces = await self._in_thread(lambda: answer(request))
        timing = b"total;dur=%.3f" % (1000 * (time.monotonic() - self.job.arrived))
        await send_reply(self.send, 200, representation.format.media_type, pieces, [(b"server-timing", timing)])

    async def _chunks(self) -> AsyncIterator[bytes]:
        limit, size = self.capacity.settings.max_body_bytes, 0
        while True:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise Cancelled
            if (size := size + len(message["body"])) > limit:
                raise Refusal(f"The body is larger than the limit of {limit:,} bytes.", "too_large")
            yield message["body"]
            if not message.get("more_body"):
                return

    async def _in_thread(self, work: Callable[[], list[Piece]]) -> list[Piece]:
        self.job.threads = self.capacity.threads
        leaving = asyncio.ensure_future(self.receive())
        leaving.add_done_callback(lambda _: setattr(self.job, "cancelled", True))
        try:
            return await asyncio.wrap_future(self.capacity.requests.submit(self.job.perform, work))
        finally:
            leaving.cancel()
