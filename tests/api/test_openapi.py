import json
from typing import get_args

import jsonschema_rs
import pytest

from galton.api.app import OPERATIONS
from galton.engine.errors import ErrorCode
from galton.engine.results import WarningCode
from tests.support import ROOT

DOCUMENT = json.loads((ROOT / "openapi/openapi.json").read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]


def test_the_stored_document_is_current(api):
    assert api.http.get("/openapi.json").json() == DOCUMENT, "run `make openapi`"


@pytest.mark.parametrize("path", [operation.path for operation in OPERATIONS])
def test_the_example_is_answered_as_described(api, path):
    operation = DOCUMENT["paths"][path]["post"]
    request, reply = (
        part["content"]["application/json"] for part in (operation["requestBody"], operation["responses"]["200"])
    )
    assert operation["summary"]
    jsonschema_rs.validate(DOCUMENT | request["schema"], request["example"])
    jsonschema_rs.validate(DOCUMENT | reply["schema"], api.post(path, **request["example"]))
    for table in ("csv", "arrow"):
        assert api.http.post(f"{path}?format={table}", json=request["example"]).status_code == 200


def test_every_field_is_described():
    fields = [(name, *field) for name, schema in SCHEMAS.items() for field in schema.get("properties", {}).items()]
    assert [(schema, name) for schema, name, field in fields if "description" not in field] == []


def test_one_schema_for_each_type():
    assert [name for name in SCHEMAS if not name.isalnum()] == []


def test_every_code_and_limit_is_in_the_manual(api):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    names = [*get_args(ErrorCode), *get_args(WarningCode), *api.http.get("/limits").json()]
    assert [name for name in names if f"`{name}`" not in manual] == []
