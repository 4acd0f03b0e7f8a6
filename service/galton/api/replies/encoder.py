"""The one JSON encoder. No NaN becomes `null` without a warning."""

import math
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from operator import attrgetter
from typing import Any, get_type_hints

import msgspec
import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel

from galton.engine.errors import listed
from galton.engine.estimate import Estimate
from galton.engine.job import checkpoint, reserve
from galton.engine.results import Notice, Records, Result
from galton.engine.run import slices
from galton.engine.shapes import UNSENT, Range

Piece = bytes | memoryview

# orjson holds the GIL, so long arrays are written a slice at a time and spliced in at a mark.
_SLICE = 2**16
_FEW = 16  # so short an array is quicker as a list
_MARK = b"\0"  # JSON escapes this byte, so no text can imitate it
_BYTES_PER_NUMBER = 25
_PLAIN = {str, int, bool, type(None)}


def encode(value: object) -> list[Piece]:
    """The JSON of a result, in pieces."""
    walk = _Walk()
    first, *rest = _dumps(walk.plain(value, ())).split(_MARK)
    pieces: list[Piece] = [first]
    for array, following in zip(walk.long_arrays, rest, strict=True):
        cells = len(array) * len(array.columns) if isinstance(array, Records) else array.size
        reserve(cells * _BYTES_PER_NUMBER, "the reply")
        for part in slices(len(array), max(1, _SLICE * len(array) // cells)):
            checkpoint()
            pieces += [b"," if part.start else b"[", memoryview(_dumps(array[part]))[1:-1]]
        pieces += [b"]", following]
    return pieces


def _dumps(plain: object) -> bytes:
    if isinstance(plain, Records):  # Structs are made and written several times faster than dicts
        columns = [column.tolist() for column in plain.columns.values()]
        return msgspec.json.encode(list(map(_struct(tuple(plain.columns)), *columns, strict=True)))
    return orjson.dumps(plain, option=orjson.OPT_SERIALIZE_NUMPY)


@cache
def _struct(names: tuple[str, ...]) -> type:
    return msgspec.defstruct("Record", names, gc=False)


@cache
def sent_fields(kind: type) -> list[tuple[str, bool]]:
    """The fields of a dataclass or Record that go into JSON, each with whether `None` leaves it out."""
    if issubclass(kind, BaseModel):
        return [(name, kind is not Range and one.default is None) for name, one in kind.model_fields.items()]
    if not is_dataclass(kind):
        raise TypeError(f"{kind} has no JSON form")
    hints = get_type_hints(kind, include_extras=True)
    return [
        (one.name, one.default is None)
        for one in fields(kind)
        if UNSENT not in getattr(hints[one.name], "__metadata__", ()) and one.name != "warnings"
    ]


@cache
def _numbers_of(kind: type) -> Callable[[Any], Iterable[float]] | None:
    """For an Estimate or the like, all of whose fields orjson may write as they are: a getter of its numbers."""
    sent = sent_fields(kind)
    if not issubclass(kind, Estimate) or len(sent) < len(fields(kind)):
        return None
    hints = get_type_hints(kind)
    numbers = [name for name, hint in hints.items() if hint is float]
    return attrgetter(*numbers) if set(hints.values()) <= {float, int, str} else None


class _Walk:
    """Turns a result into what orjson writes, noting the path of every number that will be `null`."""

    def __init__(self) -> None:
        self.long_arrays: list[NDArray[Any] | Records[Any]] = []
        self._nulls: list[tuple[str, ...]] = []

    def plain(self, value: Any, path: tuple[str, ...]) -> Any:
        kind: type = type(value)
        if kind in _PLAIN:
            return value
        if isinstance(value, float):
            if not math.isfinite(value):
                self._nulls.append(path)
            return value
        if kind is np.ndarray:
            return self._array(value, path)
        if kind is list or kind is tuple:
            return value if _PLAIN.issuperset(map(type, value)) else [self.plain(item, path) for item in value]
        if kind is dict:
            return {key: self.plain(item, (*path, key)) for key, item in value.items()}
        if kind is Records:
            return self._records(value, path)
        if isinstance(value, np.generic):
            return value.item()
        if (numbers := _numbers_of(kind)) and math.isfinite(sum(numbers(value))):
            return value
        return self._record(value, path)

    def _array(self, array: NDArray[Any], path: tuple[str, ...]) -> Any:
        if array.dtype.kind not in "fiub":
            return array.tolist()
        if array.ndim == 1 and array.size <= _FEW and math.isfinite(sum(items := array.tolist())):
            return items
        array = np.ascontiguousarray(array)
        # The sum of squares is the quickest test, but may overflow.
        if array.dtype.kind == "f" and not math.isfinite(np.vdot(array, array)) and not np.isfinite(array).all():
            self._nulls.append(path)
        if array.size <= _SLICE:
            return array
        self.long_arrays.append(array)
        return orjson.Fragment(_MARK)

    def _records(self, records: Records[Any], path: tuple[str, ...]) -> Any:
        floats = {name: column for name, column in records.columns.items() if column.dtype.kind == "f"}
        self._nulls += [(*path, name) for name, column in floats.items() if not np.isfinite(column).all()]
        if not records:
            return []
        self.long_arrays.append(records)
        return orjson.Fragment(_MARK)

    def _record(self, record: Any, path: tuple[str, ...]) -> dict[str, Any]:
        earlier_nulls = len(self._nulls)
        written: dict[str, Any] = {}
        for name, optional in sent_fields(record.__class__):
            item = getattr(record, name)
            if item is None and optional:
                continue
            if (kind := type(item)) in _PLAIN or (kind is float and item - item == 0):  # the commonest cases
                written[name] = item
            else:
                written[name] = self.plain(item, (*path, name))
        if isinstance(record, Result):
            own_nulls = [null[len(path) :] for null in self._nulls[earlier_nulls:]]
            del self._nulls[earlier_nulls:]
            written["warnings"] = [self._record(one, path) for one in _explaining(own_nulls, record.warnings)]
        return written


def _explaining(nulls: list[tuple[str, ...]], warnings: list[Notice]) -> list[Notice]:
    """The warnings, and one more if some `null` has none."""
    if not nulls:
        return warnings
    explained = {name for warning in warnings for name in warning.nulls}
    if left := dict.fromkeys(".".join(path) for path in nulls if explained.isdisjoint(path)):
        return [
            *warnings,
            Notice("undefined", f"Undefined or infinite for this input, and so null: {listed(left)}."),
        ]
    return warnings
