"""A client for the API, and small helpers that many tests share."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parent.parent
PITFALLS = json.loads((ROOT / "tests/pitfalls.json").read_text())


class Api:
    def __init__(self, http, process=None):
        self.http, self.process = http, process

    def post(self, route, **body):
        return self.result(self.http.post(route, json=body))

    def refused(self, route, **body):
        return self.problem(self.http.post(route, json=body))

    def upload(self, route, content, **body):
        return self.http.post(route, files={"data": ("data", content)}, data={"request": json.dumps(body)})

    @staticmethod
    def result(reply):
        assert reply.status_code == 200, reply.text[:800]
        return reply.json()

    @staticmethod
    def problem(reply, status=422):
        assert reply.status_code == status, reply.text[:800]
        assert reply.headers["content-type"] == "application/problem+json"
        assert len(reply.content) <= 8192
        return reply.json()


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def server(*arguments, command=(sys.executable, "-m", "galton", "serve"), popen=None, **settings):
    """A real server on loopback. `threads=1` sets GALTON_THREADS=1."""
    port = free_port()
    environment = os.environ | {f"GALTON_{name.upper()}": str(value) for name, value in settings.items()}
    options = {"env": environment, "stdout": subprocess.DEVNULL} | (popen or {})
    process = subprocess.Popen([*command, "--port", str(port), *arguments], **options)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as http:
            _wait_until_up(http, process)
            yield Api(http, process)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.kill()
        process.wait()


def _wait_until_up(http, process):
    give_up = time.monotonic() + 600  # a cold start compiles every kernel
    while process.poll() is None and time.monotonic() < give_up:
        with suppress(httpx.TransportError):
            return http.get("/health")
        time.sleep(0.02)
    raise RuntimeError("the server did not start")


def pitfall(name):
    return PITFALLS[name]["input"], PITFALLS[name]["right"]


def dist(family, **parameters):
    return {"family": family, "parameters": parameters}


def by_term(fit, field="estimate"):
    return {row["term"]: row[field] for row in fit["coefficients"]}


def interval(estimate):
    return [estimate["conf_low"], estimate["conf_high"]]


def warned(result):
    return {warning["code"] for warning in result["warnings"]}


def close(expected, relative=1e-12):
    return pytest.approx(expected, rel=relative, abs=0)


def events(reply):
    """The name and data of each server-sent event."""
    for line in reply.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))
