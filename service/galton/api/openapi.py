"""The OpenAPI document, from the request models and the engine's dataclasses."""

import inspect
from collections.abc import Sequence
from functools import cache
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode
from typing_extensions import TypeAliasType

from galton.api import problems
from galton.api.fields import GroupedRequest
from galton.api.operation import Operation
from galton.engine.groups import Groups

_PROBLEM_STATUSES = (400, 401, 406, 413, 415, 422, 503)


def describe(app: FastAPI, operations: Sequence[Operation]) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
    wanted: list[tuple[Any, JsonSchemaMode]] = [(problems.Problem, "serialization")]
    for operation in operations:
        wanted += [(operation.request_type, "validation"), (_reply_type(operation), "serialization")]
    schemas, definitions = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in wanted],
        ref_template="#/components/schemas/{model}",
    )
    document.setdefault("components", {}).setdefault("schemas", {}).update(definitions["$defs"])
    problem = {problems.MEDIA_TYPE: {"schema": schemas[problems.Problem, "serialization"]}}
    for operation in operations:
        summary, _, description = (inspect.getdoc(operation.endpoint) or "").partition("\n\n")
        request = {"schema": schemas[operation.request_type, "validation"], "example": operation.example()}
        result = {"schema": schemas[_reply_type(operation), "serialization"]}
        document["paths"][operation.path] = {
            "post": {
                "operationId": operation.endpoint.__name__,
                "tags": [operation.path.split("/")[1]],
                "summary": summary.removesuffix("."),
                "description": description,
                "requestBody": {"required": True, "content": {"application/json": request}},
                "responses": {
                    "200": {"description": "The result", "content": {"application/json": result}},
                    **{
                        str(status): {"description": HTTPStatus(status).phrase, "content": problem}
                        for status in _PROBLEM_STATUSES
                    },
                },
            }
        }
    return document


def _reply_type(operation: Operation) -> Any:
    grouped = issubclass(operation.request_type, GroupedRequest)
    result_type: type = operation.result_type
    return _or_groups(result_type) if grouped else result_type


@cache
def _or_groups(result_type: Any) -> Any:
    return TypeAliasType(f"{result_type.__name__}OrGroups", result_type | Groups[result_type])
