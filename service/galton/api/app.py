"""The application: routers, middleware and start-up."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from galton.api import distributions, montecarlo, openapi, pages, problems, regression, service
from galton.api.replies.encoder import encode
from galton.api.replies.renderer import RENDERER
from galton.api.route import ComputeFirst, ComputeRoute
from galton.api.serving.allocator import manage_allocator
from galton.api.serving.capacity import Capacity
from galton.api.serving.machine import tune_process
from galton.api.serving.observing import Observing
from galton.api.settings import Settings
from galton.engine.errors import Refusal
from galton.engine.job import Job

_ALLOCATIONS_BETWEEN_COLLECTIONS = 2000

ROUTERS: list[APIRouter] = [
    *distributions.ROUTERS,
    *montecarlo.ROUTERS,
    *regression.ROUTERS,
    service.router,
    pages.router,
]
ROUTES = [route for router in ROUTERS for route in router.routes]
OPERATIONS = [route.operation for route in ROUTES if isinstance(route, ComputeRoute)]


def create_app() -> ASGIApp:
    settings = Settings()
    api = create_api()
    api.state.capacity = Capacity(settings)
    app: ASGIApp = ComputeFirst(api, OPERATIONS, api.state.capacity)
    if settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["authorization", "x-request-id"],
            expose_headers=["galton-warnings", "galton-seed", "retry-after", "server-timing", "x-request-id"],
        )
    return Observing(app)


def create_api() -> FastAPI:
    api = FastAPI(
        title="Galton",
        version=version("galton"),
        summary="Distributions, Monte Carlo and regression, with honest intervals.",
        routes=list(ROUTES),
        openapi_url=None,  # FastAPI's own route would build the document on the event loop
        redirect_slashes=False,
        lifespan=_lifespan,
        exception_handlers={HTTPException: _as_problem, Refusal: _as_problem},
    )
    api.openapi = cache(partial(openapi.describe, api, OPERATIONS))  # type: ignore[method-assign]
    return api


@asynccontextmanager
async def _lifespan(api: FastAPI) -> AsyncIterator[None]:
    tune_process()
    for operation in OPERATIONS:  # so that no first request waits for an import or a schema
        encode(Job().perform(operation.answer, operation.request_type.model_validate(operation.example())))
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    capacity: Capacity = api.state.capacity
    chores = [asyncio.create_task(chore) for chore in (capacity.stalls.sweep(), manage_allocator(capacity.memory))]
    yield
    for chore in chores:
        chore.cancel()
    capacity.close()
    RENDERER.stop()


async def _as_problem(request: Request, error: Exception) -> Response:
    headers = getattr(error, "headers", None) or {}
    if isinstance(error, Refusal):
        refusal = error
    elif getattr(error, "status_code", None) == 405:
        refusal = Refusal(f"This route takes {headers.get('Allow', 'GET')}.", "method_not_allowed")
    else:
        refusal = Refusal("There is no such route. `/docs` lists them.", "not_found")
    problem = problems.problem_of(refusal)
    headers = {**problems.HEADERS_OF_STATUS.get(problem.status, {}), **headers}
    return Response(b"".join(encode(problem)), problem.status, headers, problems.MEDIA_TYPE)
