"""Schemathesis against the live OpenAPI document. `SCHEMATHESIS_EXAMPLES=2000` makes a long run of it."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import server

# Many requests that fit the schema still cannot be answered, so a refusal is no failure.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_server_error_and_no_reply_off_its_schema(tmp_path):
    with server(time_limit=0.5, memory_bytes=2**30) as api:
        options = {
            "--checks": CHECKS,
            "--phases": "examples,fuzzing",
            "--max-examples": os.environ.get("SCHEMATHESIS_EXAMPLES", "15"),
            "--seed": os.environ.get("SCHEMATHESIS_SEED", "1"),
            "--request-timeout": "20",
            "--suppress-health-check": "all",
            "--generation-database": "none",
        }
        command = [Path(sys.executable).parent / "schemathesis", "run", str(api.http.base_url.join("/openapi.json"))]
        done = subprocess.run([*command, *map("=".join, options.items())], cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout[-2000:])
    assert done.returncode == 0, done.stdout[-8000:]
