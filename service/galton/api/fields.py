"""The base of every request, and the fields that several routes share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, WithJsonSchema

from galton.api.bodies.dates import DateOrder
from galton.api.bodies.json_tables import sample_from_json, table_from_json
from galton.engine.estimate import DEFAULT_PROBABILITIES
from galton.engine.limits import LIMITS
from galton.engine.shapes import Record, refusing
from galton.engine.streams import LARGEST_SEED, new_seed
from galton.engine.table import Table


def _whole_if_it_is(value: Any) -> Any:
    """JSON has one kind of number, so 1e6 is an integer."""
    return int(value) if type(value) is float and value.is_integer() else value


def whole(least: int, most: int = LARGEST_SEED) -> Any:
    """For use in `Annotated[int, *whole(1, 10)]`."""
    return Field(ge=least, le=most), BeforeValidator(_whole_if_it_is)


def _table_validator(read: Callable[[object], Table]) -> PlainValidator:
    def validate(given: object, info: ValidationInfo) -> Table:
        return replace(refusing(read)(given), field=info.field_name or "data")

    return PlainValidator(validate)


_CELL: dict[str, Any] = {"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}
_ROW = {"type": "object", "additionalProperties": _CELL}


def _columns_or_array_of(item: dict[str, Any]) -> WithJsonSchema:
    columns = {"type": "object", "additionalProperties": {"type": "array", "items": _CELL}}
    return WithJsonSchema({"anyOf": [columns, {"type": "array", "items": item}]})


_VALUE_OR_ROW = {"anyOf": [{"type": "number"}, {"type": "null"}, _ROW]}
type TableForms = Annotated[Table, _table_validator(table_from_json), _columns_or_array_of(_ROW)]
type SampleForms = Annotated[Table, _table_validator(sample_from_json), _columns_or_array_of(_VALUE_OR_ROW)]
Data = Annotated[TableForms, Field(description="An object of columns, or an array of rows. `null` is missing.")]
Sample = Annotated[SampleForms, Field(description="An array of numbers, which is column `x`, or a table.")]
Probability = Annotated[float, Field(gt=0, lt=1)]
Confidence = Annotated[float, Field(ge=1e-6, lt=1, description="The level of every interval.")]
Probabilities = Annotated[
    list[Probability],
    Field(
        default_factory=lambda: [*DEFAULT_PROBABILITIES],
        max_length=LIMITS.probabilities,
        description=f"The quantiles wanted. By default {[*DEFAULT_PROBABILITIES]}.",
    ),
]
Bins = Annotated[
    Annotated[int, *whole(1, LIMITS.bins)] | None,
    Field(description="Bins in the histogram. By default they are chosen from the values, at most 200."),
]
Seed = Annotated[
    int,
    *whole(0),
    Field(default_factory=new_seed, description="Fixes every draw. Generated when absent, and always echoed."),
]


class Request(Record):
    def is_quick(self) -> bool:
        """Whether the answer should take a millisecond or so, and may be made on the event loop.

        If it takes much longer, its next `checkpoint` moves it to a thread, where it begins again.
        """
        return False

    def for_plot(self, plot: str | None) -> Self:
        """The request with whatever else this picture needs computed."""
        return self


class FileOptions(Record):
    sheet: str | None = None
    """The sheet of an uploaded workbook. Needed when several hold data."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of an uploaded file. Needed when no cell shows it, as with only `1,200` and `3,450`."""
    date_order: DateOrder | None = None
    """How an uploaded file writes `03/04/2026`. Needed when no day in the column is past 12."""


class TableRequest(FileOptions, Request):
    """A request whose `data` may also come as a file."""

    data: Data


class GroupedRequest(TableRequest):
    """A request that the route wrapper answers once for each group."""

    by: str | None = None
    """A column: do the job for each of its levels. The result is then `{groups, warnings}`."""
