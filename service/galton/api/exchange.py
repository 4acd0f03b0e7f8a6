"""One request from its first byte to its last: read, validate, admit, run and reply."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from starlette.types import Receive, Scope, Send

from galton.api.bodies.decoding import decode
from galton.api.bodies.receiving import Body, reader_for
from galton.api.fields import Request
from galton.api.operation import Operation
from galton.api.problems import problem_of
from galton.api.replies.encoder import Piece, encode
from galton.api.replies.events import EventStream, event
from galton.api.replies.formats import EVENTS, Representation, negotiate
from galton.api.replies.sending import INTERNAL_ERROR, STALL_SECONDS, Header, send_problem, send_reply
from galton.api.serving.capacity import HEAD_START_SECONDS, SHORT_SECONDS, Capacity, Place
from galton.api.serving.keys import require_key
from galton.api.serving.memory import Claim
from galton.api.serving.observing import note_fault
from galton.engine.errors import Cancelled, Outgrown, Refusal
from galton.engine.job import Job
from galton.engine.results import Result

Computed = tuple[list[Piece], list[Header]]

_LONGEST_INLINE_SECONDS = 0.005
_LARGEST_INLINE_BODY = 48 * 1024
_TICK_SECONDS = 0.05


class Exchange:
    def __init__(self, operation: Operation, capacity: Capacity, scope: Scope, receive: Receive, send: Send) -> None:
        self.operation, self.scope, self.receive, self.send = operation, scope, receive, send
        self.headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        self.capacity, self.claim, self.place = capacity, Claim(capacity.memory), Place(capacity)
        settings = capacity.settings
        self.job = Job(settings.time_limit, reserve=self.claim.grow, max_body_bytes=settings.max_body_bytes)
        self.request: Request | None = None
        self.events: EventStream | None = None
        self.working: Future[Any] | None = None
        self.listening: asyncio.Future[Any] | None = None

    async def carry_out(self) -> None:
        try:
            await self._answer()
        except Cancelled as cancelled:
            _drop_frames(cancelled)
        except Refusal as refusal:
            _drop_frames(refusal)
            await self._refuse(refusal)
        except asyncio.CancelledError:  # the grace period of a shutdown is over
            await self._refuse(Refusal("The service is shutting down. Send the request again.", "busy"))
        except Exception as error:
            note_fault(self.scope, error)
            await self._refuse(INTERNAL_ERROR)
        finally:
            self._let_go()

    async def _answer(self) -> None:
        operation, settings = self.operation, self.capacity.settings
        require_key(self.headers.get(b"authorization", ""), settings.api_keys)
        query = self.scope["query_string"].decode("latin-1")
        representation = negotiate(self.headers.get(b"accept", ""), query, operation.result_type)
        if representation.format is EVENTS:
            self.job.time_limit = settings.stream_time_limit
        body = await self._receive_body()

        if body.size <= _LARGEST_INLINE_BODY and (computed := await self._try_inline(body, representation)):
            await self._reply(representation, *computed)
            return

        await self.place.enter(patience=self.job.seconds_left / 2)
        self.capacity.equip(self.job)
        if representation.format is EVENTS:
            await self._stream(self.request or await self._in_thread(lambda: self._decoded(body)), representation)
        else:
            computed = await self._in_thread(lambda: self._compute(self._decoded(body), representation))
            self.place.leave()
            await self._reply(representation, *computed)

    def _decoded(self, body: Body) -> Request:
        self.request = self.request or decode(body, self.operation.request_type)
        return self.request

    def _compute(self, request: Request, representation: Representation) -> Computed:
        return _written(self._result(request, representation), request, representation)

    def _result(self, request: Request, representation: Representation) -> Result:
        return self.operation.answer(request.for_plot(representation.options.plot))

    async def _try_inline(self, body: Body, representation: Representation) -> Computed | None:
        """The answer, if it is quick enough for the event loop."""
        try:
            async with self.capacity.turns:
                with self.job.current():
                    request = await self._in_turn(self._decoded, body)
                    if not (representation.format.is_quick and await self._in_turn(self.operation.is_quick, request)):
                        return None
                    result = await self._in_turn(self._result, request, representation)
                    return await self._in_turn(_written, result, request, representation)
        except Outgrown:
            return None
        finally:
            self.job.quick_until = math.inf

    async def _in_turn[T](self, step: Callable[..., T], *arguments: object) -> T:
        self.job.quick_until = time.monotonic() + _LONGEST_INLINE_SECONDS
        outcome = step(*arguments)
        await self.capacity.turns
        return outcome

    async def _reply(self, representation: Representation, pieces: list[Piece], headers: list[Header]) -> None:
        headers.append((b"server-timing", b"total;dur=%.3f" % (1000 * (time.monotonic() - self.job.arrived))))
        await send_reply(self.send, 200, representation.format.media_type, pieces, headers)

    async def _stream(self, request: Request, representation: Representation) -> None:
        self.events = EventStream(self.send)
        self.job.watcher = self.events.watch
        await self.events.start()
        pieces, _ = await self._in_thread(lambda: self._compute(request, representation))
        self.place.leave()
        await self.events.end(pieces)

    async def _refuse(self, refusal: Refusal) -> None:
        self.job.cancelled = True
        self.scope["state"]["log"]["code"] = refusal.code
        with suppress(Cancelled):
            if self.events:
                await self.events.end(event("error", encode(problem_of(refusal))))
            else:
                await send_problem(self.send, refusal)

    def _let_go(self) -> None:
        self.job.cancelled = True
        self.place.leave()
        if self.listening:
            self.listening.cancel()
        if self.working:  # it holds its memory until it notices
            self.working.add_done_callback(lambda _: self.claim.release())
            self.working = None
        else:
            self.claim.release()

    async def _receive_body(self) -> Body:
        declared = int(self.headers.get(b"content-length", 0))
        self._make_room(declared, declared)
        reader = reader_for(self.headers.get(b"content-type", ""), declared, self.operation.takes_file)
        size, more = 0, True
        while more:
            if size:
                self.job.check()
            try:
                message = await self.capacity.stalls.receive(self.receive, min(STALL_SECONDS, self.job.seconds_left))
            except TimeoutError:
                raise Refusal(f"The upload stalled or ran out of time after {size:,} bytes.", "time_limit") from None
            if message["type"] == "http.disconnect":
                raise Cancelled
            chunk, more = message.get("body", b""), message.get("more_body", False)
            if (size := size + len(chunk)) > declared:
                self._make_room(size, 3 * len(chunk))  # a buffer of unknown size doubles as it grows
            reader.write(chunk)
        return reader.body()

    def _make_room(self, body_size: int, more: int) -> None:
        if body_size > (limit := self.capacity.settings.max_body_bytes):
            raise Refusal(f"The body is larger than the limit of {limit:,} bytes.", "too_large")
        self.claim.grow(more, "its body")

    async def _in_thread[T](self, work: Callable[[], T]) -> T:
        """Meanwhile this watches the client and the clock, so that no long call in `work` can delay the reply."""
        outcome: asyncio.Future[T] = asyncio.Future()  # until the work starts
        try:
            async with self.capacity.head_start:
                started = time.monotonic()
                self.working = self.capacity.requests.submit(self.job.perform, work)
                await asyncio.wait([outcome := asyncio.wrap_future(self.working)], timeout=HEAD_START_SECONDS)
            while not outcome.done() and (await asyncio.wait([outcome], timeout=_TICK_SECONDS))[1]:
                self.listening = self.listening or asyncio.ensure_future(self.receive())
                self.job.cancelled = self.listening.done()
                self.job.check()
                if time.monotonic() - started > SHORT_SECONDS:
                    self.place.move_to_long_lane()
                if self.events:
                    await self.events.flush()
            return outcome.result()
        finally:
            outcome.cancel()


def _written(result: Result, request: Request, representation: Representation) -> Computed:
    return representation.write(result, vars(request).get("confidence", 0.95)), representation.headers(result)


def _drop_frames(error: Exception) -> None:
    """They and the error's future refer to each other, and would keep the request's data until the next collection."""
    error.__traceback__ = error.__context__ = None
