"""Runs the examples in the README and the docs.

An example is an `sh` block that calls curl. A `json` block after it shows a part of its reply, with numbers
rounded; an array there may be cut short. The examples of a page share a folder, and run in order.
"""

import json
import re
import subprocess
from decimal import Decimal

import pytest

from tests.support import ROOT

EXAMPLE = re.compile(r"```sh\n((?:(?!```).)*?curl .*?)```(?:(?:(?!```|\n#).)*```json\n(.*?)```)?", re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if EXAMPLE.search(page.read_text())]


def assert_shows(shown, actual, path=""):
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_shows(value, actual[name], f"{path}/{name}")
    elif isinstance(shown, list):
        assert len(shown) <= len(actual), path
        assert bool(shown) == bool(actual), path
        for index, value in enumerate(shown):
            assert_shows(value, actual[index], f"{path}/{index}")
    elif isinstance(shown, Decimal):
        assert actual == pytest.approx(float(shown), abs=0.51 * 10.0 ** shown.as_tuple().exponent), path
    else:
        assert actual == shown, path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(api, page, tmp_path):
    for script, shown in EXAMPLE.findall(page.read_text()):
        local = script.replace("localhost:8000", api.http.base_url.netloc.decode())
        strict = 'curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n' + local
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", strict], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, (script, done.stdout[:800], done.stderr[:800])
        if shown:
            assert_shows(json.loads(shown, parse_float=Decimal), json.loads(done.stdout))
