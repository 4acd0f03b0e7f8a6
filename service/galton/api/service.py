"""Routes about the service itself."""

from dataclasses import asdict, dataclass
from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from galton.api.replies.sending import STALL_SECONDS
from galton.api.serving.capacity import MOST_WAITING, Capacity
from galton.api.serving.keys import require_key
from galton.api.serving.observing import metrics_text
from galton.engine.limits import LIMITS, Limits
from galton.engine.results import Described

router = APIRouter(tags=["service"])


@dataclass(frozen=True)
class Health(Described):
    status: Literal["ok"]
    """Always `ok`: a service that is not ready does not answer."""


@dataclass(frozen=True, kw_only=True)
class LimitsInForce(Limits):
    max_body_bytes: int
    """Bytes in a request's body."""
    time_limit: float
    """Seconds from a request's arrival to its result."""
    stream_time_limit: float
    """The same for server-sent events."""
    stall_seconds: float
    """Seconds for which a client may neither send nor take a byte."""
    memory_bytes: int
    """Bytes that the running requests of one worker process may use together."""
    threads: int
    """Threads of one worker process."""
    long_requests: int
    """Long requests that one worker process runs at once."""
    waiting_requests: int
    """Requests that may wait for their turn in one worker process."""


@router.get("/health", operation_id="health", summary="Check that the service is up")
async def health() -> Health:
    return Health("ok")


@router.get("/limits", operation_id="limits", summary="List the limits in force")
async def limits(request: Request) -> LimitsInForce:
    capacity: Capacity = request.app.state.capacity
    settings = capacity.settings
    return LimitsInForce(
        **asdict(LIMITS),
        max_body_bytes=settings.max_body_bytes,
        time_limit=settings.time_limit,
        stream_time_limit=settings.stream_time_limit,
        stall_seconds=STALL_SECONDS,
        memory_bytes=settings.memory_bytes,
        threads=settings.threads,
        long_requests=capacity.long_places,
        waiting_requests=MOST_WAITING,
    )


@router.get(
    "/metrics",
    operation_id="metrics",
    summary="Read the Prometheus metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def metrics(request: Request) -> Response:
    require_key(request.headers.get("authorization", ""), request.app.state.capacity.settings.api_keys)
    return Response(metrics_text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
