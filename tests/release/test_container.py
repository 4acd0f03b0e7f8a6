"""The Dockerfile's own steps, replayed in a folder: no container engine is needed."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import ROOT, dist, server

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
USER = int(re.search(r"^USER (\d+)", DOCKERFILE, re.MULTILINE)[1])


def steps(instruction):
    return re.findall(rf"^{instruction} (.*)", DOCKERFILE, re.MULTILINE)


@pytest.fixture(scope="module")
def image():
    if os.geteuid() != 0:
        pytest.skip("serving as another user takes root")
    python = Path(sys.executable).resolve()
    if not all(folder.stat().st_mode & stat.S_IXOTH for folder in python.parents):
        pytest.skip(f"another user cannot reach {python}")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        (root / "source").mkdir()
        for name in ("pyproject.toml", "requirements.txt", "README.md"):
            shutil.copy(ROOT / name, root / "source")
        shutil.copytree(ROOT / "service", root / "source/service", ignore=shutil.ignore_patterns("__pycache__"))
        for step in steps("RUN"):
            command = re.sub(r"/(opt|var|source)/", rf"{root}/\1/", step).replace("python -m", f"{python} -m")
            subprocess.run(command, shell=True, check=True, cwd=root / "source", stdout=subprocess.DEVNULL)
        shutil.rmtree(root / "source")
        subprocess.run(["chown", "-R", f"{USER}:0", root / "var/cache/galton"], check=True)
        yield root


def test_the_wheel_serves_read_only_as_another_user(image):
    cache = image / "var/cache/galton"
    compiled = sorted(cache.rglob("*"))
    options = {"user": USER, "group": USER, "extra_groups": [], "cwd": "/", "env": {"NUMBA_CACHE_DIR": str(cache)}}
    with server(command=[image / "opt/galton/bin/galton", "serve"], popen=options) as api:
        check = json.loads(steps("HEALTHCHECK")[0].partition("CMD")[2])
        script = check[-1].replace("8000", str(api.http.base_url.port))
        assert subprocess.run([image / "opt/galton/bin/python", "-c", script], **options).returncode == 0
        body = {"inputs": {"x": dist("normal", mean=0, sd=1)}, "outputs": {"y": "x"}}
        assert api.http.post("/montecarlo/simulate?format=png", json=body).content.startswith(b"\x89PNG")
        assert api.result(api.upload("/distributions/summarize", b"1\n2\n6\n"))["mean"]["estimate"] == 3
        assert all(api.http.get(page).status_code == 200 for page in ("/", "/docs", "/assets/swagger-ui.css"))
    assert compiled
    assert sorted(cache.rglob("*")) == compiled


def test_an_install_from_git_works_outside_the_checkout(image):
    environment = image / "opt/galton/bin"
    install = ["install", "--quiet", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}"]
    subprocess.run([environment / "pip", *install], check=True)
    options = {"cwd": "/", "env": {"NUMBA_CACHE_DIR": str(image / "var/cache/galton")}}
    with server(command=[environment / "galton", "serve"], popen=options) as api:
        assert api.post("/montecarlo/pi", n=10**6)["pi"]["estimate"] == pytest.approx(3.14159, abs=0.01)
