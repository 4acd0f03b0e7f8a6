"""The `galton` command."""

import argparse
import gc
import json
import os
import signal
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from pydantic import ValidationError

from galton.api.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(prog="galton", description="A statistics service.")
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="serve the API; settings come from GALTON_* variables")
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument("--workers", type=int, default=1, help="processes, which divide the threads and memory")
    openapi = commands.add_parser("openapi", help="write the OpenAPI document")
    openapi.add_argument("path", type=Path, nargs="?", default=Path("openapi/openapi.json"))
    arguments = parser.parse_args()
    if arguments.command == "serve":
        _serve(arguments.host, arguments.port, arguments.workers)
    else:
        _write_openapi(arguments.path)


def _serve(host: str, port: int, workers: int) -> None:
    try:
        settings = Settings()
    except ValidationError as error:
        faults = [f"GALTON_{str(one['loc'][0]).upper()}: {one['msg']}" for one in error.errors()]
        raise SystemExit("\n".join(faults)) from None
    if workers < 1:
        raise SystemExit("--workers must be at least 1")
    if settings.dask_scheduler and find_spec("distributed") is None:
        raise SystemExit("GALTON_DASK_SCHEDULER needs the extra `galton[cluster]`")
    gc.set_threshold(100_000)  # until it is ready: what start-up makes is no garbage
    with ExitStack() as stack:
        if workers > 1:
            os.environ |= settings.environment_for(workers)
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="galton-"))
        # Uvicorn raises SIGTERM again once it has shut down, which must end in a clean exit.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.run(
            "galton.api.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            timeout_graceful_shutdown=settings.grace_period,
            timeout_worker_healthcheck=600,  # a first start compiles the kernels
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
        )


def _write_openapi(path: Path) -> None:
    from galton.api.app import create_api  # loading the kernels takes time that `--help` should not

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(create_api().openapi(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
