"""Clients made by the usual generators type-check, and can call each router."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

DOCUMENT = ROOT / "openapi/openapi.json"
BIN = Path(sys.executable).parent
EXPECTED = {
    "cdf": 0.5,
    "mean": pytest.approx(3, abs=0.03),
    "slope": pytest.approx(1.1),
    "prediction": pytest.approx(11),
}


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "tests/release/clients", tmp_path, dirs_exist_ok=True)

    def in_folder(*command):
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
        return done.stdout

    return in_folder


def test_typescript(api, run):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    # The generator brings an older TypeScript of its own, so it is kept out of the client's packages.
    run("npx", "--yes", "openapi-typescript@7.13.0", DOCUMENT, "--default-non-nullable=false", "--output", "galton.ts")
    run("npm", "install", "--no-audit", "--no-fund")
    run("npx", "tsc", "--strict", "--module", "nodenext", "--types", "node", "--noEmit", "call.ts")
    assert json.loads(run("node", "call.ts", api.http.base_url)) == EXPECTED


def test_python(api, run, tmp_path):
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = ["--meta", "none", "--output-path", "galton_client", "--config", "config.json"]
    assert "WARNING" not in run(
        BIN / "openapi-python-client", "generate", "--path", DOCUMENT, *options, "--fail-on-warning"
    )
    run(BIN / "mypy", "call.py")
    assert json.loads(run(sys.executable, "call.py", api.http.base_url)) == EXPECTED
