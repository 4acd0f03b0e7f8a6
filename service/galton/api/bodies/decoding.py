"""A received Body as a validated request."""

from typing import TypeVar

import msgspec
from pydantic import ValidationError

from galton.api.bodies.receiving import Body
from galton.api.fields import Request
from galton.api.problems import InvalidFields
from galton.engine.errors import Refusal

Q = TypeVar("Q", bound=Request)


def decode(body: Body, request_type: type[Q]) -> Q:
    try:
        fields = msgspec.json.decode(body.request)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(f"The body is not valid JSON: {error}.", "malformed") from None
    try:
        return request_type.model_validate(fields)
    except ValidationError as error:
        raise InvalidFields(error, fields, request_type.model_fields) from None
