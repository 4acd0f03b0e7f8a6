"""The building blocks of requests, results and stored models, and how they appear in a schema."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, model_validator
from pydantic.json_schema import JsonSchemaValue, SkipJsonSchema
from pydantic_core import CoreSchema, core_schema

from galton.engine.errors import Refusal

T = TypeVar("T")


@dataclass(frozen=True)
class _JsonArray:
    """Reads a JSON array of finite numbers as a NumPy array, and describes it in a schema."""

    dtype: type[np.generic]
    dimensions: int = 1

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        listed: CoreSchema = (
            core_schema.float_schema(strict=True, allow_inf_nan=False)
            if self.dtype is np.float64
            else core_schema.int_schema(strict=True, ge=-(2**63), le=2**63 - 1)
        )
        for _ in range(self.dimensions):
            listed = core_schema.list_schema(listed, fail_fast=True)
        return core_schema.no_info_wrap_validator_function(self._validate, listed)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: Any) -> JsonSchemaValue:
        whole = self.dtype is not np.float64
        nullable = handler.mode == "serialization" and not whole
        described: JsonSchemaValue = {"type": "integer" if whole else "number"}
        if nullable:
            described = {"anyOf": [described, {"type": "null"}]}
        for _ in range(self.dimensions):
            described = {"type": "array", "items": described}
        return described

    def _validate(self, value: object, validate_list: core_schema.ValidatorFunctionWrapHandler) -> object:
        if isinstance(value, np.ndarray):
            return value
        rows = validate_list(value)
        if self.dimensions == 2 and len(set(map(len, rows))) > 1:
            raise ValueError("every row must be of the same length")
        return np.array(rows, self.dtype, ndmin=self.dimensions)


class _Opaque:
    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.any_schema()


class _NullInReplies:
    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: Any) -> JsonSchemaValue:
        return {"anyOf": [handler(schema), {"type": "null"}]}


UNSENT = _Opaque()

Floats = Annotated[NDArray[np.float64], _JsonArray(np.float64)]
Matrix = Annotated[NDArray[np.float64], _JsonArray(np.float64, 2)]
Ints = Annotated[NDArray[np.int64], _JsonArray(np.int64)]
Mask = NDArray[np.bool_]

Number = Annotated[float, _NullInReplies()]
"""A result that may be NaN or infinite in the engine, and is then `null` in the reply."""

Unsent = Annotated[T, UNSENT, SkipJsonSchema()]
"""A field of a result that its pictures need and its JSON leaves out."""


def refusing[T](read: Callable[[Any], T]) -> Callable[[Any], T]:
    """`read` as a field's validator, so that its refusals are placed under that field."""

    def validate(given: Any) -> T:
        try:
            return read(given)
        except Refusal as refusal:
            raise ValueError(refusal) from None

    return validate


class Record(BaseModel):
    """Anything that users send: strict, finite, closed to unknown fields, and `null` means absent."""

    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        json_schema_mode_override="validation",  # one schema, whether sent or echoed
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        if type(given) is not dict:
            return given
        known = cls.__pydantic_fields__
        return {name: value for name, value in given.items() if value is not None or name not in known}


class Range(Record):
    """An interval. An end that is `null` or absent is unbounded."""

    low: float | None = None
    """The lower end."""
    high: float | None = None
    """The upper end."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError(f"low ({self.low:g}) must not be above high ({self.high:g})")
        return self

    @classmethod
    def between(cls, low: float, high: float) -> Self:
        return cls(low=float(low) if math.isfinite(low) else None, high=float(high) if math.isfinite(high) else None)

    @property
    def ends(self) -> tuple[float, float]:
        return (-np.inf if self.low is None else self.low, np.inf if self.high is None else self.high)
