"""The `galton` command."""

import argparse
import json
from pathlib import Path

import uvicorn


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
    uvicorn.run(
        "galton.api.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
    )


def _write_openapi(path: Path) -> None:
    from galton.api.app import create_app  # loading the kernels takes time that `--help` should not

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(create_app().openapi(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
