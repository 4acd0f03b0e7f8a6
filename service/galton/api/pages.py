"""The workbench and the API reference. Every file that they load comes from this service."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import orjson
from fastapi import APIRouter, Request
from starlette.responses import FileResponse, Response

from galton.api.replies.renderer import RENDERER
from galton.engine.errors import Refusal, quoted

router = APIRouter(include_in_schema=False)

_WEB = Path(str(files("galton") / "web"))
_SWAGGER = Path(str(files("fastapi_swagger") / "resources"))
_ASSETS = {path.name: path for path in [*_WEB.iterdir(), *_SWAGGER.glob("swagger-ui*")] if path.is_file()}
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


@router.get("/")
async def workbench() -> Response:
    return await asset("index.html")


@router.get("/docs")
async def reference() -> Response:
    return await asset("docs.html")


@router.get("/openapi.json")
def description(request: Request) -> Response:
    return Response(orjson.dumps(request.app.openapi()), media_type="application/json")


@router.get("/assets/vega.js")
def chart_library() -> Response:
    return Response(_vega(), media_type="text/javascript", headers=_HEADERS | {"cache-control": "max-age=86400"})


@router.get("/assets/{name}")
async def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise Refusal(f"There is no file {quoted(name)}.", "not_found")
    return FileResponse(_ASSETS[name], headers=_HEADERS)


@cache
def _vega() -> bytes:
    return RENDERER.make("javascript")
