"""A received Body as a validated request."""

from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel, ValidationError

from galton.api.bodies.json_arrays import LONG, parse_json, plain_numbers
from galton.api.bodies.receiving import Body
from galton.api.fields import FileOptions, Request
from galton.api.problems import InvalidFields
from galton.engine.errors import Refusal, within
from galton.engine.job import on_first_use
from galton.engine.table import Table

_TABLE_FIELDS = ("data", "predict")
_POINT_FIELDS = ("x", "p")
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


def decode[Q: Request](body: Body, request_type: type[Q]) -> Q:
    fields = _fields_of(body.request)
    if body.file is not None and isinstance(fields, dict):
        if fields.get("data") is not None:
            raise Refusal("The data came twice: as a file, and inside the request.", pointer="#/data")
        fields["data"] = _read_upload(body.file, fields)
    return _validated(request_type, fields)


def _fields_of(request: memoryview) -> Any:
    if len(request) < LONG:
        return parse_json(request)
    return {name: _field(name, raw) for name, raw in parse_json(request, _FIELDS).items()}


def _field(name: str, raw: msgspec.Raw) -> Any:
    """Long tables and long arrays of points are read a slice at a time. A table is left to its validator."""
    if len(raw) >= LONG:
        if name in _TABLE_FIELDS:
            return raw
        if name in _POINT_FIELDS and (numbers := plain_numbers(raw)) is not None and np.isfinite(numbers).all():
            return numbers
    return parse_json(raw)


def _read_upload(file: memoryview, fields: dict[str, Any]) -> Table:
    options = _validated(FileOptions, {name: fields.get(name) for name in FileOptions.model_fields})
    texts = [value for value in fields.values() if isinstance(value, str)]
    with within("data"):
        return on_first_use("galton.api.bodies.files").read_file(file, options, mentioned=" ".join(texts))


def _validated[M: BaseModel](model: type[M], fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InvalidFields(error, fields, model.model_fields) from None
