"""A request id, one log line and the metrics for each request. None of them holds anything that users sent."""

import os
import random
import re
import time
import traceback
from contextlib import suppress
from functools import cache
from typing import Any

import orjson
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from galton.api.replies.sending import INTERNAL_ERROR, send_problem

_STANDARD_OUTPUT = 1
_CLIENT_LEFT = 499  # as nginx logs it
_METHODS = {"GET", "HEAD", "POST", "OPTIONS"}
_PLAIN_ID = re.compile(rb"[\w.-]{1,64}")

_REGISTRY = CollectorRegistry()
_REQUESTS = Counter("galton_requests", "Requests finished.", ["route", "status"], registry=_REGISTRY)
_SECONDS = Histogram(
    "galton_request_duration_seconds",
    "Time from a request's arrival to its last byte.",
    ["route"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600),
    registry=_REGISTRY,
)
_RUNNING = Gauge("galton_requests_in_progress", "Requests under way.", registry=_REGISTRY, multiprocess_mode="livesum")


def metrics_text() -> bytes:
    """Summed over all worker processes."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def note_fault(scope: Scope, error: Exception) -> None:
    """For the log: where a bug struck, without its message, which may quote the data."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    places = [f"{os.path.basename(frame.filename)}:{frame.lineno} {frame.name}" for frame in frames]
    scope["state"]["log"] |= {"fault": type(error).__name__, "at": places}


class Observing:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, request_id, status = time.perf_counter(), _request_id(scope), _CLIENT_LEFT
        scope.setdefault("state", {})["log"] = {}

        async def send_and_note(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        _RUNNING.inc()
        try:
            await self.app(scope, receive, send_and_note)
        except Exception as error:
            note_fault(scope, error)
            if status == _CLIENT_LEFT:
                await send_problem(send_and_note, INTERNAL_ERROR)
        finally:
            _RUNNING.dec()
            _record(scope, request_id, status, time.perf_counter() - started)


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _PLAIN_ID.fullmatch(value):
            return value
    return b"%016x" % random.getrandbits(64)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _SECONDS.labels(route)


def _record(scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")
    requests, durations = _series(route, status)
    requests.inc()
    durations.observe(seconds)
    line: dict[str, Any] = {
        "time": round(time.time(), 3),
        "id": request_id.decode(),
        "method": scope["method"] if scope["method"] in _METHODS else "other",
        "route": route,
        "status": status,
        "ms": round(1000 * seconds, 2),
    }
    with suppress(OSError):  # a closed log must not fail requests
        os.write(_STANDARD_OUTPUT, orjson.dumps(line | scope["state"]["log"]) + b"\n")
