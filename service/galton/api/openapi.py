"""The OpenAPI document, from the request models and the engine's dataclasses."""

import ast
import inspect
import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, TypeAliasType

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from galton.api import problems
from galton.api.operation import Operation
from galton.api.replies.formats import FORMATS, JSON, options_for
from galton.engine.groups import Groups

Json = dict[str, Any]

_PROBLEM_STATUSES = (400, 401, 406, 413, 415, 422, 503)
# openapi-python-client writes ill-typed code for a schema that has a field of its own name.
_RENAMED = {"Estimate": "EstimateWithInterval", "Integral": "Integration", "Pi": "PiExperiment"}
_UPLOAD = {
    "type": "object",
    "required": ["data"],
    "properties": {
        "data": {"type": "string", "format": "binary", "description": "A CSV, TSV, XLSX, Parquet or Arrow file."},
        "request": {"type": "string", "description": "The rest of the request, as JSON."},
    },
}


class _Schemas(GenerateJsonSchema):
    """Describes dataclasses as the encoder writes them, under names that suit generated clients."""

    def dataclass_args_schema(self, schema: core_schema.DataclassArgsSchema) -> JsonSchemaValue:
        described = super().dataclass_args_schema(schema)
        left_out_if_none = {one["name"] for one in schema["fields"] if one["schema"].get("default", ...) is None}
        for name, field in described["properties"].items():
            field.pop("default", None)
            if name in left_out_if_none and len(forms := field.get("anyOf", ())) == 2 and "items" in forms[0]:
                field |= field.pop("anyOf")[0]
        described["required"] = [name for name in described["properties"] if name not in left_out_if_none]
        return described

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
        return _with_descriptions(super().dataclass_schema(schema), schema["cls"])

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return _with_descriptions(super().model_schema(schema), schema["cls"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(re.sub(r"(\w+)\[(.*)\]", r"\1Of\2", _RENAMED.get(name, name)))


def _with_descriptions(schema: JsonSchemaValue, kind: type) -> JsonSchemaValue:
    """Pydantic can read the docstrings under fields too, but only at import, and not inherited ones."""
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("galton."):
            for name, description in _docstrings_of_fields(base.__module__).get(base.__name__, {}).items():
                schema["properties"].get(name, {})["description"] = description
    return schema


@cache
def _docstrings_of_fields(module: str) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    for kind in (one for one in statements if isinstance(one, ast.ClassDef)):
        for pair in pairwise(kind.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found.setdefault(kind.name, {})[name] = " ".join(text.split())
    return found


def describe(app: FastAPI, operations: Sequence[Operation]) -> Json:
    document = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
    plain_routes = [route for route in app.routes if isinstance(route, APIRoute) and route.include_in_schema]
    replies = [problems.Problem, *map(_reply_type, operations), *(route.response_model for route in plain_routes)]
    schemas, definitions = TypeAdapter.json_schemas(
        [(one.request_type, "validation", TypeAdapter(one.request_type)) for one in operations]
        + [(kind, "serialization", TypeAdapter(kind)) for kind in replies if kind],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )
    schema_of = {kind: schema for (kind, _), schema in schemas.items()}
    for name, schema in definitions["$defs"].items():
        schema["title"] = name
    document["components"] = {
        "schemas": definitions["$defs"] | {"Upload": _UPLOAD},
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer", "description": "Where keys are set."}},
    }
    document["security"] = [{}, {"key": []}]
    document["paths"]["/metrics"]["get"]["responses"] |= _problems([401], schema_of)
    document["paths"] = {one.path: {"post": _operation(one, schema_of)} for one in operations} | document["paths"]
    return document


def _operation(operation: Operation, schema_of: Mapping[Any, Json]) -> Json:
    summary, _, description = (inspect.getdoc(operation.endpoint) or "").partition("\n\n")
    bodies = {JSON.media_type: {"schema": schema_of[operation.request_type], "example": operation.example()}}
    if operation.takes_file:
        bodies["multipart/form-data"] = {"schema": {"$ref": "#/components/schemas/Upload"}}
    results: Json = {one.media_type.partition(";")[0]: {} for one in FORMATS.values()}
    results[JSON.media_type] = {"schema": schema_of[_reply_type(operation)]}
    return {
        "operationId": operation.endpoint.__name__,
        "tags": [operation.path.split("/")[1]],
        "summary": summary.removesuffix("."),
        "description": description or summary,
        "parameters": [
            {"name": name, "in": "query", "description": option.meaning, "schema": _one_of(option.choices)}
            for name, option in options_for(operation.result_type).items()
        ],
        "requestBody": {"required": True, "content": bodies},
        "responses": {"200": {"description": "The result", "content": results}}
        | _problems(_PROBLEM_STATUSES, schema_of),
    }


def _one_of(choices: Sequence[str] | None) -> Json:
    return {"type": "string", "enum": list(choices)} if choices else {"type": "string"}


def _problems(statuses: Sequence[int], schema_of: Mapping[Any, Json]) -> Json:
    content = {problems.MEDIA_TYPE: {"schema": schema_of[problems.Problem]}}
    return {str(status): {"description": problems.TITLES[status], "content": content} for status in statuses}


def _reply_type(operation: Operation) -> Any:
    result_type: type = operation.result_type
    return _or_groups(result_type) if operation.takes_groups else result_type


@cache
def _or_groups(result_type: Any) -> Any:
    return TypeAliasType(f"{result_type.__name__}OrGroups", result_type | Groups[result_type])
