"""The application: routers, error replies and start-up."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from threadpoolctl import threadpool_limits

from galton.api import distributions, montecarlo, openapi, problems, regression, service
from galton.api.capacity import Capacity
from galton.api.replies.encoder import encode
from galton.api.route import ComputeRoute
from galton.api.settings import Settings
from galton.engine.errors import Refusal
from galton.engine.job import Job

ROUTERS: list[APIRouter] = [*distributions.ROUTERS, *montecarlo.ROUTERS, *regression.ROUTERS, service.router]
ROUTES = [route for router in ROUTERS for route in router.routes]
OPERATIONS = [route.operation for route in ROUTES if isinstance(route, ComputeRoute)]


def create_app(settings: Settings | None = None) -> FastAPI:
    app = FastAPI(
        title="Galton",
        version=version("galton"),
        summary="Distributions, Monte Carlo and regression, with honest intervals.",
        routes=list(ROUTES),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        exception_handlers={HTTPException: _no_such_route},
    )
    app.state.capacity = Capacity(settings or Settings())
    app.openapi = cache(partial(openapi.describe, app, OPERATIONS))  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # BLAS threads would multiply with ours, and change the order of sums.
    threadpool_limits(1)
    for operation in OPERATIONS:
        encode(Job().perform(operation.answer, operation.request_type.model_validate(operation.example())))
    gc.freeze()
    yield


async def _no_such_route(request: Request, error: Exception) -> Response:
    headers = getattr(error, "headers", None) or {}
    refusal = Refusal("There is no such route. `/docs` lists them.", "not_found")
    if allowed := headers.get("Allow"):
        refusal = Refusal(f"This route takes {allowed}.", "method_not_allowed")
    problem = problems.problem_of(refusal)
    return Response(b"".join(encode(problem)), problem.status, headers, problems.MEDIA_TYPE)
