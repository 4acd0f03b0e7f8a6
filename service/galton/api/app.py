"""The application: routers, middleware and start-up."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from threadpoolctl import threadpool_limits

from galton.api import distributions, montecarlo, openapi, pages, problems, regression, service
from galton.api.replies.encoder import encode
from galton.api.replies.renderer import RENDERER
from galton.api.route import ComputeRoute
from galton.api.serving.capacity import Capacity
from galton.api.serving.observing import Observing
from galton.api.settings import Settings
from galton.engine.errors import Refusal
from galton.engine.job import Job

ROUTERS: list[APIRouter] = [
    *distributions.ROUTERS,
    *montecarlo.ROUTERS,
    *regression.ROUTERS,
    service.router,
    pages.router,
]
ROUTES = [route for router in ROUTERS for route in router.routes]
OPERATIONS = [route.operation for route in ROUTES if isinstance(route, ComputeRoute)]


def create_app() -> FastAPI:
    settings = Settings()
    app = FastAPI(
        title="Galton",
        version=version("galton"),
        summary="Distributions, Monte Carlo and regression, with honest intervals.",
        routes=list(ROUTES),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=partial(_lifespan, settings),
        exception_handlers={HTTPException: _as_problem, Refusal: _as_problem},
    )
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["authorization", "x-request-id"],
            expose_headers=["galton-warnings", "galton-seed", "retry-after", "server-timing", "x-request-id"],
        )
    app.add_middleware(Observing)
    app.openapi = cache(partial(openapi.describe, app, OPERATIONS))  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(settings: Settings, app: FastAPI) -> AsyncIterator[None]:
    app.state.capacity = Capacity(settings)
    for operation in OPERATIONS:
        encode(Job().perform(operation.answer, operation.request_type.model_validate(operation.example())))
    threadpool_limits(1)  # BLAS threads would multiply with ours, and change the order of sums
    sys.setswitchinterval(0.001)  # the event loop gets the GIL back sooner from a working thread
    gc.freeze()
    yield
    app.state.capacity.close()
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
